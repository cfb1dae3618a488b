"""The time that it takes to match two made-up sets: python -m benchmarks.sets"""

import time
from itertools import product
from string import ascii_lowercase

from judgekit.stats.sets import match

WORDS = ["".join(letters) + "x" for letters in product(ascii_lowercase[1:], repeat=3)]
SHAPES = {
    "numbered": lambda at, side: f"edit the parser module part {2 * at + side * (at % 2)}",
    "named files": lambda at, side: f"edit the parser module in {WORDS[2 * at + side * (at % 2)]}.py",
    "all similar": lambda at, side: f"edit the parser module {WORDS[2 * at + side]}" if at else WORDS[side],
    "one shared word": lambda at, side: f"fix {WORDS[2 * at + side]}",
    "opposed": lambda at, side: f"{('add', 'remove')[side]} the parser module {WORDS[at]}",
    "a chain": lambda at, side: " ".join(WORDS[2 * at + side : 2 * at + side + 3]),
}


def seconds(shape, size):
    """Return the CPU time of one matching, once the texts have been read."""
    left, right = ([shape(at, side) for at in range(size)] for side in (0, 1))
    match(left, left + right[:1])
    match(right[:1], right)
    repeats, start = max(1, 1000 // size), time.process_time()
    for _ in range(repeats):
        match(left, right)
    return (time.process_time() - start) / repeats


if __name__ == "__main__":
    sizes = (5, 20, 200, 2000)
    print("| elements |", " | ".join(f"{size:,}" for size in sizes), "|\n|---|" + "---|" * len(sizes))
    for name, shape in SHAPES.items():
        cells = (f"{seconds(shape, size) * 1000:,.2f} ms" for size in sizes)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
