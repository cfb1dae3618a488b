"""The base of every result: data that finds its views in `report/`."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, ClassVar

import msgspec

from judgekit.messages import Message, command_line


def view(name: str) -> Callable[..., Any]:
    """Import `module:function` from `report/`. Results lie below that layer, so they only name it."""
    found: Callable[..., Any] = resolve_name(f"judgekit.report.{name}")
    return found


class Result(msgspec.Struct, kw_only=True):
    """What a function or a verb returns. Its repr is what the command prints, and `to_dict()` its JSON."""

    TEXT: ClassVar[str] = ""
    HTML: ClassVar[str] = ""
    JSON: ClassVar[str] = ""
    """The views, each as `module:function`. Without one for JSON, the fields are its keys."""

    def __repr__(self) -> str:
        return str(view(self.TEXT)(self)) if self.TEXT else super().__repr__()

    def _repr_html_(self) -> str | None:
        return str(view(self.HTML)(self)) if self.HTML else None

    def to_dict(self) -> dict[str, Any]:
        """Return exactly what the command prints with `--json`. An undefined figure is None."""
        with command_line():
            data = view(self.JSON)(self) if self.JSON else self
            plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(data, enc_hook=_reworded))
        return plain


def _reworded(value: Any) -> Any:
    """Word each message again, for the caller that is current now."""
    if isinstance(value, Message):
        return str(Message(value.code, **{name: _reworded(one) for name, one in value.values.items()}))
    return [*map(_reworded, value)] if isinstance(value, list) else value
