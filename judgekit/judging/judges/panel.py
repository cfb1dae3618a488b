"""Several judges that vote as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from judgekit.items import Item, digest
from judgekit.judging.judges.base import Ask, Judge
from judgekit.judging.step import Step, Verdict

if TYPE_CHECKING:
    from judgekit.judging.model_calls import RunContext


@dataclass
class Panel(Judge):
    """Judges of any kinds, whose verdicts are combined by `vote`."""

    voters: Sequence[Judge] = ()

    def __post_init__(self) -> None:
        self.reads_items = all(voter.reads_items for voter in self.voters)

    @property
    def members(self) -> Sequence[Judge]:
        return self.voters

    def fingerprint(self, source_version: int) -> str:
        identities = [voter.identity for voter in self.voters]
        return digest(self.step.items, source_version, identities, self.step.merge)

    def start(self, run: "RunContext") -> Ask:
        import asyncio
        from inspect import iscoroutinefunction

        asks: list[Any] = [voter.start(run) for voter in self.voters]
        immediate = [ask for ask in asks if not iscoroutinefunction(ask)]
        awaited = [ask for ask in asks if iscoroutinefunction(ask)]

        async def gather(item: Item, votes: list[Verdict]) -> Verdict:
            # Every member's call is seen to its end, so that a reply that is paid for reaches the cache.
            for outcome in await asyncio.gather(*(ask(item) for ask in awaited), return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
                votes.append(outcome)
            return vote(self.step, votes)

        def ask_all(item: Item) -> Any:
            votes = [ask(item) for ask in immediate]
            if None in votes:
                return None
            return gather(item, votes) if awaited else vote(self.step, votes)

        return ask_all


def vote(step: Step, verdicts: list[Verdict]) -> Verdict:
    """Combine the members' verdicts. Unless more than half of all members answered, the panel abstains."""
    given = [verdict.answer for verdict in verdicts if verdict.answer is not None]
    answer = step.answer_type.vote(given, len(verdicts)) if len(given) > len(verdicts) / 2 else None
    failure = next((verdict.failure for verdict in verdicts if verdict.failure), "abstained")
    agreeing = [verdict for verdict in verdicts if answer is not None and verdict.answer == answer]
    return Verdict(
        answer,
        "\n".join(f"{each.model}: {each.answer or each.failure}. {each.reason}".strip() for each in verdicts),
        sorted({cite for verdict in agreeing for cite in verdict.cites}),
        failure if answer is None else "",
        " + ".join(verdict.model for verdict in verdicts) if all(each.model for each in verdicts) else "",
        max(verdict.cut for verdict in verdicts),
    )
