"""The time that it takes to match two made-up sets: python -m benchmarks.sets"""

import time

from judgekit.stats.sets import match
from simulations.sets import SHAPES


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
