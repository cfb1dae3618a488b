"""The errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage (exit status 2). The message names the place, the cause and the way out."""


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not take."""


class WithheldError(RuntimeError):
    """Verdicts or a figure were asked for that rest on a step which is not admitted.

    Attributes
    ----------
    decision : str
        The step's decision, such as "rejected" or "inconclusive".
    """

    def __init__(self, message: str, decision: str) -> None:
        super().__init__(message)
        self.decision = decision


def exit_status(decision: str | None) -> int:
    """Return 0 for a pass or where nothing was asked, 3 for a failure, and 4 for any other decision."""
    if decision in (None, "admitted", "better", "not_worse", "passed"):
        return 0
    return 3 if decision in ("rejected", "worse", "failed") else 4


def check_version(found: int, known: int, place: object) -> None:
    """Refuse a stored format whose version is later than the one that this release knows."""
    if found > known:
        raise InputError(f"{place}: written by a newer judgekit (format {found}). Upgrade judgekit.")


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a hint for a mistyped name: the nearest known one, or else the choices."""
    choices = list(known)
    if near := get_close_matches(name, choices, n=1):
        return f'Did you mean "{near[0]}"?'
    shown = ", ".join(choices[:20]) + (", …" if len(choices) > 20 else "")
    return f"The choices are: {shown}." if choices else "There are none."
