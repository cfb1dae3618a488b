"""Every kind of input just past its limit, or nested deeply, under a cap on memory. Linux only.

python -m benchmarks.limits [PART OF A CASE'S NAME]
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cli.past_limits import CASES, attempt, prepare, study


def main(wanted=""):
    with TemporaryDirectory() as scratch:
        original = study(Path(scratch) / "original")
        for name in (name for name in CASES if wanted in name):
            folder = Path(scratch) / "case"
            status, said, seconds, peak = attempt(prepare(name, original, folder), folder)
            said = said.replace(f"{folder}/", "")
            print(f"{name:34} exit {status}  {seconds:4.1f} s {peak:5.0f} MB  {said[:170]}", flush=True)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
