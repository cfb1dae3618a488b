"""Check with the resolver that the pinned versions install from wheels alone on each supported platform.

python -m benchmarks.wheels [PYTHON_VERSION ...]
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = {
    "macOS 13, Apple silicon": "aarch64-apple-darwin",
    "macOS 13, Intel": "x86_64-apple-darwin",
    "Windows, x86-64": "x86_64-pc-windows-msvc",
    "Linux, x86-64": "x86_64-manylinux_2_28",
    "Linux, Arm": "aarch64-manylinux_2_28",
}
PYTHONS = ["3.11", "3.13"]


def obstacle(platform: str, python: str) -> str:
    """Return why the pins do not resolve to wheels there, or "" if they do."""
    project = ["pyproject.toml", "--extra", "dask", "--group", "dev", "-c", "constraints.txt"]
    target = ["--only-binary", ":all:", "--python-platform", platform, "--python-version", python]
    done = subprocess.run(
        [find_uv_bin(), "pip", "compile", "-q", *project, *target],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"},
        capture_output=True,
        encoding="utf-8",
    )
    return done.stderr.strip() or "uv failed" if done.returncode else ""


def main(pythons: list[str]) -> int:
    failed = False
    for (name, platform), python in product(PLATFORMS.items(), pythons):
        found = obstacle(platform, python)
        print(f"{name}, Python {python}: {found or 'wheels'}", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or PYTHONS))
