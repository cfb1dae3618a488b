"""CPU time and memory of reading other tools' exports, beside `json.load`: python -m benchmarks.exports [MB…]

Each file is made up, in JSON without indentation, which is where `json.load` has the least to skip.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from simulations import exports

TOOLS = ("promptfoo", "deepeval", "inspect", "pydantic_evals", "phoenix", "mlflow", "ragas")
_MEASURE = """
import json, re, sys, time
import judgekit.tables
def status(key):
    return int(re.search(key + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1000
before, start = status("VmRSS"), time.process_time()
found = judgekit.read(sys.argv[1]) if sys.argv[2] == "read" else json.load(open(sys.argv[1]))
print(json.dumps([time.process_time() - start, status("VmHWM") - before]))
"""


def write(tool: str, megabytes: int, path: Path) -> int:
    """Write an export of about this size, and return its number of items."""
    make, trial = getattr(exports, tool), 500
    size = exports.save(make(_rows(trial)), path).stat().st_size
    exports.save(make(_rows(items := megabytes * 10**6 * trial // size)), path)
    return items


def _rows(n: int) -> list[exports.Row]:
    """Give each answer the length of a short paragraph."""
    return [row._replace(answer=f"{row.answer} " * 25) for row in exports.rows(n, failed=[3])]


def measure(path: Path, how: str) -> list[float]:
    """Return the seconds and the peak megabytes of one reading, in a process of its own."""
    return json.loads(subprocess.check_output([sys.executable, "-c", _MEASURE, path, how]))


def main(sizes: list[int]) -> None:
    print("| tool | MB | items | read, s | `json.load`, s | ratio | read, MB | `json.load`, MB |")
    print("|---|---|---|---|---|---|---|---|")
    for tool in TOOLS:
        for megabytes in sizes:
            with tempfile.TemporaryDirectory() as folder:
                items = write(tool, megabytes, path := Path(folder, "export.json"))
                (ours, held), (theirs, loaded) = measure(path, "read"), measure(path, "load")
            times = f"{ours:.2f} | {theirs:.2f} | {ours / theirs:.1f}"
            print(f"| {tool} | {megabytes} | {items:,} | {times} | {held:,.0f} | {loaded:,.0f} |", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [50, 200])
