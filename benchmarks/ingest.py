"""`ingest` on Claude Code logs: against Inspect Scout's reader, and at the size of a large study.

    python -m benchmarks.ingest LOGS --scout VENV/bin/python    # a venv with inspect-scout
    python -m benchmarks.ingest LOGS --scale                    # writes 5 GB of temporary copies

Times are CPU seconds of the process and its workers, with imports left out. Needs a POSIX system.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from judgekit.sessions.read import find_logs, read_log

SESSIONS, TOOL_CALLS = 5851, 356_000

# A small log is read first, untimed, so that what Scout imports on first use is left out too.
SCOUT = """
import asyncio, json, sys, time
from inspect_scout.sources import claude_code
async def read(folders):
    return sum([1 for folder in folders async for _ in claude_code(folder)])
asyncio.run(read(sys.argv[1:2]))
start = time.process_time()
sessions = asyncio.run(read(sys.argv[2:]))
print(json.dumps({"cpu": time.process_time() - start, "sessions": sessions}))
"""


def cpu() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measure(first: Path, logs: Path) -> None:
    """Runs in a process of its own, so that no cache is warm and the peak of memory is its own."""
    from judgekit import Study

    with tempfile.TemporaryDirectory() as scratch:
        Study.init(Path(scratch, "first")).ingest(first)
        study = Study.init(Path(scratch, "study"))
        start, clock = cpu(), time.perf_counter()
        done = study.ingest(logs)
        spent, wall = cpu() - start, time.perf_counter() - clock
    own, worker = (
        resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    megabytes = (own + worker * len(os.sched_getaffinity(0))) / 1024
    found = {
        "sessions": done.formats.total(),
        "tool_calls": done.tool_calls,
        "claims": done.items["claims"][1],
    }
    print(json.dumps(found | {"cpu": round(spent, 3), "wall": round(wall, 3), "peak_mb": round(megabytes)}))


def run(*command: object) -> dict[str, float]:
    done = subprocess.run([*map(str, command)], stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return json.loads(done.stdout.splitlines()[-1])


def ours(first: Path, logs: Path) -> dict[str, float]:
    return run(sys.executable, "-m", "benchmarks.ingest", logs, "--measure-after", first)


def against_scout(first: Path, root: Path, logs: list[Path], python: str) -> None:
    folders = sorted({log.parent for log in logs})
    rounds = [(ours(first, root), run(python, "-c", SCOUT, first, *folders)) for _ in range(5)]
    size = sum(log.stat().st_size for log in logs) / 1e6
    mine, theirs = (statistics.median(each["cpu"] for each in side) for side in zip(*rounds, strict=True))
    print(f"{size:.1f} MB, median of 5 rounds in turn")
    print(f"judgekit ingest  {mine:.2f} s  {size / mine:.0f} MB/s  {rounds[0][0]}")
    print(f"Scout's reader   {theirs:.2f} s  {size / theirs:.0f} MB/s  {rounds[0][1]}")
    print(f"ratio            {theirs / mine:.1f}")


def at_scale(first: Path, logs: list[Path]) -> None:
    """Copies of the logs under new ids, taken so that the tool calls keep pace with the study's."""
    calls = {log: sum(session.tool_calls for session in read_log(log)) for log in logs}
    pools = [[log for log in logs if (calls[log] > TOOL_CALLS / SESSIONS) == big] for big in (False, True)]
    ids, total = re.compile(rb'("(?:uuid|sessionId)":")'), 0
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(SESSIONS):
            pool = pools[total < TOOL_CALLS / SESSIONS * (number + 1)]
            log = pool[number % len(pool)]
            total += calls[log]
            copy = Path(scratch, str(number % 10), f"{number}.jsonl")
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(ids.sub(rb"\g<1>%d-" % number, log.read_bytes()))
        for folder in (Path(scratch, "0"), Path(scratch)):
            size = sum(file.stat().st_size for file in folder.rglob("*.jsonl")) / 1e6
            print(f"{size:.0f} MB", ours(first, folder), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--scout")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--measure-after", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure_after:
        measure(given.measure_after, given.logs)
        return
    logs = find_logs([given.logs])
    first = min((log for log in logs if read_log(log)[0].tool_calls > 10), key=lambda log: log.stat().st_size)
    if given.scout:
        against_scout(first, given.logs, logs, given.scout)
    if given.scale:
        at_scale(first, logs)


if __name__ == "__main__":
    main()
