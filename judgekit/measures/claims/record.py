"""The long fields of a claim, made on demand from its session.

`log` is all that a judge may read: the report's whole turn, after what bears on it from earlier turns.
`evidence` is the excerpt that a person starts from, and `earlier_actions` is where its cuts are opened.
`in_the_report` shows a person where the claim stands.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property

import msgspec

from judgekit.items import Item
from judgekit.judging.evidence import EvidenceNote, ShownAction, render
from judgekit.judging.fitting import Focus, Part, fit
from judgekit.judging.masking import mask
from judgekit.judging.step import CLAIMS, FOCUS, LOG, RESERVE
from judgekit.measures.claims import focus
from judgekit.measures.claims.excerpt import EARLIER, NEW_TURN, NO_ACTION, entry
from judgekit.measures.claims.pairing import EvidenceIndex, Query, Selection
from judgekit.measures.claims.passage import passage
from judgekit.measures.claims.source import claim_id, claim_items
from judgekit.measures.claims.split import split
from judgekit.measures.facts.history import new_by_turn
from judgekit.sessions.model import Action, Session

EXCERPT = 7500
"""The characters of an excerpt."""
WHOLE_RECORD = 2_000_000
"""The characters of `earlier_actions` beyond which it is cut too, so that a browser can still show it."""
_RESERVE = 1_000_000
"""The characters of the latest earlier actions that a model can ask for, beside those in its log."""
_LEAST_CUT = 200
"""A cut in an excerpt saves more characters than this, since a person has to open it."""
_MOST_NAMES, _LONGEST_NAME = 10, 60
_MOST_CONTRARY = 2
_LATEST_EARLIER = 8
"""How many of the last actions before a turn its log starts with, for a report that looks back."""


def with_fields(session: Session, names: Collection[str]) -> Iterator[Item]:
    """Yield a session's claims, each with the named long fields."""
    record = SessionRecord(session)
    for item in claim_items(session):
        yield msgspec.structs.replace(item, fields=item.fields | record(item, names))


class SessionRecord:
    """Makes the long fields of a session's claims. Asked in their order, it reads each action once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._place_of = {turn.id: place for place, turn in enumerate(session.turns)}
        self._queries = [
            [Query(claim.text, claim.context) for claim in ([] if turn.inherited else split(turn.report))]
            for turn in session.turns
        ]
        self._rewind()

    def __call__(self, item: Item, names: Collection[str]) -> dict[str, str]:
        self._advance(self._place_of[item.meta["turn"]])
        claim, context = item.fields["claim"], item.fields["context"]
        makers: dict[str, Callable[[], str]] = {
            LOG: lambda: self._report.log,
            FOCUS: lambda: self._report.focus,
            RESERVE: self._reserve,
            CLAIMS: lambda: self._report.claims,
            "evidence": lambda: self._report.excerpt(Query(claim, context)),
            "earlier_actions": lambda: self._report.whole_record(Query(claim, context)),
            "in_the_report": lambda: self._passage(item),
            "request": self._request,
            "report": lambda: self._session.turns[self._place].report,
        }
        # Beside a name that is unknown, the others are given empty, so that the error can suggest one.
        if set(names) - makers.keys() - item.fields.keys():
            return dict.fromkeys(makers, "")
        return {name: makers[name]() for name in names if name in makers}

    def _rewind(self) -> None:
        self._index = EvidenceIndex(query for report in self._queries for query in report)
        self._turns = new_by_turn(self._session)
        self._place = -1
        self._earlier, self._reserved = "", 0

    def _advance(self, place: int) -> None:
        if place < self._place:
            self._rewind()
        while self._place < place:
            self._place += 1
            self._index.add_turn(next(self._turns))
            self._report = _Report(self._index, self._queries[self._place])

    def _reserve(self) -> str:
        """Return the latest actions of earlier turns. Each is rendered once."""
        index = self._index
        if added := index.earlier[self._reserved :]:
            self._reserved = len(index.earlier)
            text = "\n".join(filter(None, [self._earlier, render(entry(index.actions[n]) for n in added)]))
            start = text.rfind("\n[a", 0, max(len(text) - _RESERVE, 0)) + 1
            self._earlier = text[start:]
        return self._earlier

    def _passage(self, item: Item) -> str:
        turn = self._session.turns[self._place]
        claim = next((each for each in split(turn.report) if claim_id(turn, each) == item.id), None)
        return passage(turn.report, claim) if claim else turn.report

    def _request(self) -> str:
        """Return what the person last asked for."""
        prompts = (self._session.turns[place].prompt for place in range(self._place, -1, -1))
        return next(filter(None, prompts), "")


class _Report:
    """One report's claims, and the actions before it."""

    def __init__(self, index: EvidenceIndex, queries: list[Query]) -> None:
        self._index, self._queries = index, queries
        self._masked = cache(self._mask)

    def _entry(self, number: int) -> ShownAction:
        return entry(self._index.actions[number])

    def _mask(self, number: int) -> ShownAction:
        """Mask an action before it is cut, since a part of a secret would not be recognised."""
        shown = self._entry(number)
        return shown._replace(target=mask(shown.target), detail=mask(shown.detail), output=mask(shown.output))

    @cached_property
    def claims(self) -> str:
        """The distinct claims, in JSON."""
        distinct = dict.fromkeys((query.context, query.text) for query in self._queries)
        return msgspec.json.encode([{"context": lead, "claim": text} for lead, text in distinct]).decode()

    @cached_property
    def _selections(self) -> list[Selection]:
        return [self._index.select(query) for query in self._queries]

    @cached_property
    def _logged(self) -> list[int]:
        """The actions of the log. A session's first turn needs no search."""
        index, earlier = self._index, set[int]()
        if index.earlier:
            earlier.update(index.earlier[-_LATEST_EARLIER:], *(each.every for each in self._selections))
            earlier.update(index.changes_since(earlier))
        return sorted(earlier.union(index.turn))

    @cached_property
    def log(self) -> str:
        return render(self._in_order(self._logged, self._entry))

    @cached_property
    def focus(self) -> str:
        """What matters most in the log, in JSON."""
        return msgspec.json.encode(self._focus(self._logged, self._queries, self._selections)).decode()

    def excerpt(self, query: Query) -> str:
        """Render the few actions that bear on one claim, the deciding and the contrary ones first."""
        index, chosen = self._index, self._index.select(query)
        first = chosen.deciding | chosen.origins | set(index.contrary(chosen, _MOST_CONTRARY))
        rest = chosen.every - first
        if not first | rest:
            return render([NO_ACTION])
        count = len(first | rest)
        is_all = count >= len(index.earlier) + len(index.turn)
        some = (
            "every action before the report" if is_all else f"{count} of the actions, chosen for this claim"
        )
        parts: list[Part] = [self._changed_files(), EvidenceNote(some)]
        for numbers in (first, rest):
            if first and numbers and numbers is rest:
                parts.append(EvidenceNote("weaker matches, which may still decide it"))
            for number in sorted(numbers):
                shown = self._masked(number)
                is_earlier = number < index.turn_start
                parts.append(shown._replace(outcome=f"{shown.outcome}, {EARLIER}") if is_earlier else shown)
        weights = self._focus(first | rest, [query], [chosen])
        for number in first | rest:
            own, added = weights[f"a{number}"], focus.added_lines(index.actions[number])
            weight = own.weight if number in first else focus.WORK if added else focus.LOOK
            weights[f"a{number}"] = Focus(weight, own.keys + added)
        return render(fit(parts, weights, EXCERPT, _LEAST_CUT))

    def _changed_files(self) -> EvidenceNote:
        """Name what the agent wrote, which tells its own work from code that it only read."""
        changed = self._index.changed
        if not changed:
            return EvidenceNote("no edit of a file was found in the log")
        names = sorted(changed, key=changed.__getitem__, reverse=True)
        listed = [
            f"{' '.join(mask(name).split())[:_LONGEST_NAME]} a{changed[name]}" for name in names[:_MOST_NAMES]
        ]
        more = f" and {len(names) - len(listed)} more" if names[_MOST_NAMES:] else ""
        return EvidenceNote(
            f"files that the agent edited, each with its last edit: {', '.join(listed)}{more}"
        )

    def whole_record(self, query: Query) -> str:
        """Render every action before the report. Those of the claim's excerpt stay whole at any length."""
        text = self._every_action
        if len(text) <= WHOLE_RECORD:
            return text
        chosen = self._index.select(query)
        shown = chosen.every.union(self._index.contrary(chosen, _MOST_CONTRARY))
        parts = self._in_order([*self._index.earlier, *self._index.turn], self._masked)
        return render(fit(parts, {f"a{number}": Focus(WHOLE_RECORD) for number in shown}, WHOLE_RECORD))

    @cached_property
    def _every_action(self) -> str:
        return render(self._in_order([*self._index.earlier, *self._index.turn], self._entry))

    def _in_order(self, numbers: list[int], shown: Callable[[int], ShownAction]) -> list[Part]:
        index = self._index
        earlier = [shown(number) for number in numbers if number < index.turn_start]
        own = [shown(number) for number in numbers if number >= index.turn_start]
        if not earlier:
            return [*own] or [NO_ACTION]
        count, total = len(earlier), len(index.earlier)
        some = f"{count} of the {total} actions of earlier turns bear on this report; the rest are left out"
        heading = [EvidenceNote(some)] if count < total else []
        return [*heading, *earlier, NEW_TURN, *own]

    def _focus(
        self, numbers: Iterable[int], queries: list[Query], chosen: list[Selection]
    ) -> dict[str, Focus]:
        deciding = set[int]().union(*(each.deciding for each in chosen))
        origins = set[int]().union(*(each.origins for each in chosen))
        related = set[int]().union(*(each.every for each in chosen))
        figures = list(dict.fromkeys(figure for query in queries for figure in query.figures))
        names = set[str]().union(*(query.terms.sought for query in queries))

        def of(action: Action) -> Focus:
            number = action.number
            if number in origins:
                return focus.focus(action, focus.CRUCIAL, figures, names)
            if number in deciding:
                return focus.focus(action, focus.DECIDING, figures, names)
            return focus.focus(action, focus.LOOK, (), names if number in related else ())

        return {f"a{number}": of(self._index.actions[number]) for number in numbers}
