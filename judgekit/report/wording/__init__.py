"""The sentence for each `Message`. The code `holds.skips` is the name `skips` in the module `holds`.

A name holds a function of the message's values, or a template for `str.format` with these additions:

    {n:#label}              1 label, 2 labels
    {limit:percent}         5%, 2.5%
    {names:list}            a, b and c
    {names:quoted}          "a", "b" and "c"
    {reasons:join}          a; b; c
    {--scale:ordinal}       --scale ordinal         in Python, scale="ordinal"
    {judgekit judge}        judgekit judge          in Python, study.judge()
    {judgekit sample:any}   judgekit sample         in Python, sample(), of a study or of a table
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from string import Formatter
from typing import Any

from judgekit.messages import command, option
from judgekit.words import count, listed


class _Option(str):
    def __format__(self, value: str) -> str:
        return option(str(self), value or None)


class _Formatter(Formatter):
    def get_value(self, key: int | str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> object:
        name = str(key)
        if name.startswith("--"):
            return _Option(name[2:].replace("-", "_"))
        return command(*name.split()[1:]) if name.startswith("judgekit ") else kwargs[name]

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return count(value, format_spec[1:])
        if format_spec == "any":
            return str(value).removeprefix("study.")
        if format_spec == "percent":
            return f"{value * 100:g}%"
        if format_spec == "quoted":
            return listed([f'"{one}"' for one in value])
        if format_spec == "list":
            return listed(value)
        return "; ".join(value) if format_spec == "join" else format(value, format_spec)


fill = _Formatter().format


@cache
def lookup(code: str) -> Any:
    """Return the template or function that words this code."""
    return resolve_name(f"{__name__}.{code.replace('.', ':')}")


def sentence(code: str, values: Mapping[str, object]) -> str:
    """Word a message's values by the template or function of its code."""
    wording = lookup(code)
    return str(wording(**values)) if callable(wording) else fill(wording, **values)
