"""Check the benchmarks themselves, in seconds. `python3 dev.py check` runs this."""

import os
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import cases, timing

# The first two are peers that the project does not install; the last exists only on POSIX systems.
OPTIONAL = ("ppi_py", "truescore", "resource")


def check_imports() -> None:
    """Import every benchmark, so that a name that moved is noticed before the next timing."""
    for file in sorted(Path(__file__).parent.glob("*.py")):
        try:
            import_module(f"benchmarks.{file.stem}")
        except ModuleNotFoundError as error:
            if error.name not in OPTIONAL:
                raise


def check_cases() -> None:
    cases.require_all_timed()
    without_gap = [part for name, part in cases.PARTS.items() if name != "gap"]
    if cases.missing(without_gap) != ["probes"]:
        sys.exit("benchmarks/cases.py no longer names a command that nothing times.")


def check_peak_memory() -> None:
    with TemporaryDirectory() as scratch:
        light, heavy = (timing.run(Path(scratch), f"import {name}").megabytes for name in ("json", "pandas"))
    if not 5 < light < 30 < heavy:
        sys.exit(f"Peak memory is not the command's own: {light:.0f} MB for json, {heavy:.0f} MB for pandas.")


if __name__ == "__main__":
    check_imports()
    check_cases()
    if os.name == "posix":
        check_peak_memory()
    print("Every command and public function has a benchmark.")
