"""Made-up sets on which matching is slow unless it avoids comparing every pair."""

from itertools import product
from string import ascii_lowercase

WORDS = ["".join(letters) + "x" for letters in product(ascii_lowercase[1:], repeat=3)]
SHAPES = {
    "numbered": lambda at, side: f"edit the parser module part {2 * at + side * (at % 2)}",
    "named files": lambda at, side: f"edit the parser module in {WORDS[2 * at + side * (at % 2)]}.py",
    "all similar": lambda at, side: f"edit the parser module {WORDS[2 * at + side]}" if at else WORDS[side],
    "one shared word": lambda at, side: f"fix {WORDS[2 * at + side]}",
    "opposed": lambda at, side: f"{('add', 'remove')[side]} the parser module {WORDS[at]}",
    "a chain": lambda at, side: " ".join(WORDS[2 * at + side : 2 * at + side + 3]),
}
