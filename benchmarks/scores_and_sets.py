"""Coverage for scores and extracted sets, on simulated tables: python -m benchmarks.scores_and_sets [RUNS]"""

import sys

from simulations.scores_and_sets import scores, sets

if __name__ == "__main__":
    for function, sizes, levels in ((sets, (20, 100), (0.7, 0.95)), (scores, (50, 200), (0.5, 0.9))):
        for size in sizes:
            for level in levels:
                found = function(size, level, int(sys.argv[1]) if sys.argv[1:] else 500)
                print(
                    function.__name__,
                    size,
                    level,
                    {name: f"{share:.1%}" for name, share in found.items()},
                    flush=True,
                )
