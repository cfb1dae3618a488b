"""Auditing sessions: a judge's verdict on each claim, and the facts that the reports leave out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging import servers
from judgekit.judging.step import LOG, RULES, Step, Verdict, judges, parse_step
from judgekit.measures import read_toml
from judgekit.measures.audit.left_out import left_out
from judgekit.measures.base import judge_fields
from judgekit.measures.claims import MEASURE, STEP, rules
from judgekit.measures.claims.case import WORST_FIRST
from judgekit.measures.claims.figure_rules import FigureOrigin, origins
from judgekit.measures.claims.figures import figures
from judgekit.measures.claims.record import with_fields
from judgekit.measures.facts.history import as_of
from judgekit.measures.facts.notable import Fact
from judgekit.messages import option
from judgekit.results import Result
from judgekit.sessions.model import Action, Session

FLAGS = ("contradicted", "unsupported")
_CLAIMS = f"claims/{STEP}"


class AuditJudge(NamedTuple):
    """The judge that an audit asks, and what a study knows of it."""

    name: str
    step: Step
    decision: str = "unvalidated"
    """The gate's decision on it in the study."""
    root: Path | None = None
    """The folder of the study that declares this judge, if one does."""
    codebook: str = ""
    note: str = ""

    def is_declared_by(self, step: Step) -> bool:
        """Tell whether a study's step has this judge, at the same server and with the built-in labels."""
        same_question = (step.labels, step.keyless) == (self.step.labels, self.step.keyless)
        return same_question and self.name in judges(step) and self.step.api_base in ("", step.api_base)

    def verdicts(self, items: list[Item]) -> list[Verdict]:
        if self.name == RULES:
            return [rules.judge(item.fields) for item in items]
        from judgekit.judging.judges import make_judge
        from judgekit.judging.runner import ask

        return ask(make_judge(self.step, self.name, self.codebook, self.root or Path()), items)[0]


def built_in_judge(model: str | None = None, api_base: str | None = None, step: str = _CLAIMS) -> AuditJudge:
    """Return `rules`, or the named model with a built-in prompt. `step` is its file, as `folder/name`."""
    if api_base and model in (None, RULES):
        raise InputError(
            f"{option('api_base')} is the address of a model's server. Name the model with {option('model')}."
        )
    declared = parse_step(Path(step).name, read_toml(step))
    return AuditJudge(model or RULES, servers.choose([declared], [model or RULES], api_base)[0])


class CheckedClaim(NamedTuple):
    id: str
    text: str
    turn: int
    """The index of the turn whose report it is in."""
    verdict: str | None
    """None where the judge abstained or failed."""
    reason: str
    actions: list[Action]
    """The deciding actions, as they stood at the report."""
    figures: Sequence[FigureOrigin] = ()
    """Where each of its figures first appears."""
    is_made_up: bool = False
    """It is flagged, and rests on a figure that the agent typed or on a run that made up its results."""


class SessionAudit(NamedTuple):
    session: Session
    claims: list[CheckedClaim]
    """The worst first, and among equals those of the latest report."""
    left_out: list[Fact]
    """The most important first."""


class Audit(Result):
    """The findings in some sessions. Secrets are masked in its text and JSON, and not in its fields."""

    TEXT = "audit:findings"
    JSON = "audit:as_json"

    sessions: list[SessionAudit]
    judge: AuditJudge


def audit(session: Session, judge: AuditJudge) -> SessionAudit:
    """Judge each claim of a session's reports, and find the notable facts that they leave out."""
    items = list(with_fields(session, {LOG, *judge_fields(judge.step, MEASURE.sources[0], [judge.name])}))
    turn_of = {turn.id: place for place, turn in enumerate(session.turns)}
    actions = {f"a{action.number}": action for turn in session.turns for action in turn.actions}
    claims = []
    for item, verdict in zip(items, judge.verdicts(items), strict=True):
        turn = turn_of[item.meta["turn"]]
        cited = [as_of(actions[cite], turn, session.cwd) for cite in verdict.cites if cite in actions]
        answer = verdict.answer if isinstance(verdict.answer, str) else None
        reason = verdict.reason or verdict.failure
        claims.append(_traced(CheckedClaim(item.id, item.fields["claim"], turn, answer, reason, cited), item))
    claims.sort(key=lambda claim: (WORST_FIRST.index(claim.verdict), -claim.turn))
    return SessionAudit(session, claims, left_out(session))


def _traced(claim: CheckedClaim, item: Item) -> CheckedClaim:
    """Add the origins of a claim's figures. They come from the log alone, whichever judge was asked."""
    is_flagged = claim.verdict in FLAGS
    if claim.verdict == "not_checkable" or not (is_flagged or figures(claim.text)):
        return claim
    log = rules.log_of(item.fields)
    traced = origins(claim.text, log)
    cited = [log.trial_at[each.number] for each in claim.actions if each.number in log.trial_at]
    typed = any(origin.how == "typed" and not origin.figure.is_count for origin in traced)
    is_made_up = is_flagged and (typed or any(map(log.made_up.of, cited)))
    return claim._replace(figures=traced, is_made_up=is_made_up)
