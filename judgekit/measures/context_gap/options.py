"""The keys of `[options]` that the context gap reads."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from judgekit import strict
from judgekit.measures.base import Options

Count = Annotated[int, msgspec.Meta(ge=1)]
Experiment = Literal["mentions", "details", "natural", "by-category"]


class GapOptions(msgspec.Struct, frozen=True, rename=lambda name: f"gap_{name}"):
    window: Annotated[int, msgspec.Meta(ge=100)] = 100_000
    """The tokens that a context may take."""
    task_share: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0
    """The share of tasks drawn, with all their sessions."""
    checkpoints: Count = 4
    """The checkpoints of a session: the last, and a draw of the others."""
    probes: Annotated[int, msgspec.Meta(ge=6)] = 32
    """The probes of a checkpoint. Six gives every category one."""
    experiments: list[Experiment] = []
    """The experiments to run."""


DEFAULTS = msgspec.to_builtins(GapOptions()) | {"gap_agent_answers": Path("annotation/agent-answers.csv")}


def settings(options: Options) -> GapOptions:
    """Read and check the context gap's keys of `[options]`."""
    return strict.convert(options, GapOptions, "judgekit.toml, [options]", "context-gap")
