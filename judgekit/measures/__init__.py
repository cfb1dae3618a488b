"""What is measured in agent logs: the built-in item sources, steps and metrics."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def read_toml(name: str) -> dict[str, Any]:
    """Read a TOML file that a measure keeps beside its code, such as `audit/parts`."""
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))
