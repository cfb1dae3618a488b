"""The warning that heads every output of a study in which labels other than people's count."""

from collections.abc import Sequence


def caveat(label_sources: Sequence[str]) -> str:
    """Word the warning. It is empty where only people's labels count."""
    others = " and ".join(source for source in label_sources if source != "human")
    return others and f"{others.upper()} LABELS COUNT in this study: it is no check against people."


def top(label_sources: Sequence[str]) -> list[str]:
    """Return the lines that start a text: the warning and a blank line, or none."""
    warning = caveat(label_sources)
    return [warning, ""] if warning else []


def top_json(label_sources: Sequence[str]) -> dict[str, object]:
    """Return the keys that start a JSON object."""
    warning = caveat(label_sources)
    return ({"warning": warning} if warning else {}) | {"label_sources": list(label_sources)}
