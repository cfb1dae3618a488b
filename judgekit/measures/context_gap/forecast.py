"""Stand-ins for items that do not exist yet, so that a whole run can be priced before its first call."""

from collections.abc import Iterable

from judgekit.answers.base import Piece
from judgekit.items import Item
from judgekit.judging.step import Verdict
from judgekit.measures.base import Options
from judgekit.measures.context_gap import SOURCE_OF
from judgekit.measures.context_gap.options import settings
from judgekit.sessions.model import Session


def _filler(words: int) -> str:
    return " ".join(["words"] * words)


def _stand_in(step: str, item: Item, probes: int) -> Verdict:
    """It uses the whole budget: every probe is answered in every view, and lost in the reports."""

    def pieces(count: int, **fields: str) -> Verdict:
        made: list[str | Piece] = [
            {key: text.format(number=number, next=number + 1) for key, text in fields.items()}
            for number in range(1, count + 1)
        ]
        return Verdict(made)

    match step:
        case "gap-atoms":
            return pieces(probes, fact="{number} " + _filler(25), category="fact", importance="2", place="p1")
        case "gap-probes":
            # Each question gives away the next answer, so that a view takes two calls.
            question, reference = "{next} " + _filler(18), "{number} " + _filler(9)
            return pieces(probes, number="{number}", question=question, reference=reference)
        case "gap-additions":
            return pieces(probes // 2, mention=_filler(8), details=_filler(30))
        case "gap-rewrites":
            return pieces(1, text=_filler(int(item.fields["words"])))
        case "gap-answers":
            return pieces(probes, number="{number}", answer=_filler(15))
    return Verdict("partial")


def forecast(step: str, session: Session, options: Options) -> Iterable[Item]:
    judged: dict[str, list[tuple[Item, Verdict]]] = {}
    for name, source in SOURCE_OF.items():
        items = list(source.items(session, judged, options))
        if name == step:
            return items
        judged[name] = [(item, _stand_in(name, item, settings(options).probes)) for item in items]
    return []
