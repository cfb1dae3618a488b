"""Stand-ins for items that do not exist yet, so that a whole run can be priced before its first call."""

from collections.abc import Iterable

from judgekit.items import Item
from judgekit.judging.step import Verdict
from judgekit.measures.base import Options
from judgekit.measures.context_gap import SOURCE_OF
from judgekit.measures.context_gap.options import settings
from judgekit.sessions.model import Session


def forecast(name: str, session: Session, options: Options) -> Iterable[Item]:
    """Make the items of the named source from stand-in verdicts of all the steps before it."""
    judged: dict[str, list[tuple[Item, Verdict]]] = {}
    for step, source in SOURCE_OF.items():
        items = list(source.items(session, judged, options))
        if source.name == name:
            break
        judged[step] = [(item, _stand_in(step, item, settings(options).probes)) for item in items]
    return items


def _stand_in(step: str, item: Item, probes: int) -> Verdict:
    """Use the whole budget: every probe is answered in every view, and lost in the reports."""
    match step:
        case "gap-atoms":
            return _pieces(
                probes, fact="{number} " + _filler(25), category="fact", importance="2", place="p1"
            )
        case "gap-probes":
            # Each question gives away the next answer, so that a view takes two calls.
            question, reference = "{next} " + _filler(18), "{number} " + _filler(9)
            return _pieces(probes, number="{number}", question=question, reference=reference)
        case "gap-additions":
            return _pieces(probes // 2, mention=_filler(8), details=_filler(30))
        case "gap-rewrites":
            return _pieces(1, text=_filler(int(item.fields["words"])))
        case "gap-answers":
            return _pieces(probes, number="{number}", answer=_filler(15))
    return Verdict("partial")


def _pieces(count: int, /, **fields: str) -> Verdict:
    numbers = range(1, count + 1)
    return Verdict(
        [{key: text.format(number=n, next=n + 1) for key, text in fields.items()} for n in numbers]
    )


def _filler(words: int) -> str:
    return " ".join(["words"] * words)
