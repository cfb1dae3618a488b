"""Check LLM judges against people before publishing what they measured."""

from importlib import import_module
from typing import TYPE_CHECKING

from judgekit.errors import InputError, WithheldError

if TYPE_CHECKING:
    from judgekit.analysis.policy import Policy as Policy
    from judgekit.frames.estimation import estimate as estimate
    from judgekit.frames.inference import compare as compare
    from judgekit.frames.inference import correlate as correlate
    from judgekit.frames.inference import regress as regress
    from judgekit.frames.planning import plan as plan
    from judgekit.frames.sampling import sample as sample
    from judgekit.frames.validation import validate as validate
    from judgekit.study.api import metric as metric
    from judgekit.study.api import verdicts as verdicts
    from judgekit.study.verbs import Study as Study

# Each name is imported on first use, so that `judgekit --help` does not wait for pandas.
_HOMES = {
    "Policy": "analysis.policy",
    "Study": "study.verbs",
    "metric": "study.api",
    "verdicts": "study.api",
    "compare": "frames.inference",
    "correlate": "frames.inference",
    "regress": "frames.inference",
    "estimate": "frames.estimation",
    "plan": "frames.planning",
    "sample": "frames.sampling",
    "validate": "frames.validation",
}
__all__ = ["InputError", "WithheldError"]
__all__ += _HOMES


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'judgekit' has no attribute {name!r}")
    import_module("judgekit.report.notebook")  # gives the results their views
    return getattr(import_module(f"judgekit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
