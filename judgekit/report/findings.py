"""All that a report says, whether it is of a study or of a table, before it is given any form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import groupby

import msgspec

from judgekit.analysis.policy import Policy
from judgekit.errors import InputError
from judgekit.frames.results import Check, JudgeResult, Validation
from judgekit.judging.stress.results import JudgeStress
from judgekit.report.study import as_ruled
from judgekit.report.terminal import form, tally
from judgekit.study.decisions import Ruling
from judgekit.study.disagreements import Disagreement, Reading
from judgekit.study.folder import StudyFolder
from judgekit.study.metrics import Release
from judgekit.words import count

Facts = list[tuple[str, str]]

_LOOKS = 10  # the most waves at which the path is recomputed
LISTED = 25  # the most disagreements of each kind
NO_TEXT = "The disagreements are left out (--no-text), so this page holds no item's text."


@dataclass(frozen=True)
class Listing:
    """Disagreements to read."""

    shown: list[Disagreement]
    total: int
    compared: int
    note: str

    @classmethod
    def of(cls, reading: Reading, note: str) -> "Listing":
        """Both kinds get their share, so that many of one cannot hide the other."""
        found = reading.disagreements
        kinds = ([each for each in found if each.lenient == lenient][:LISTED] for lenient in (True, False))
        return cls([each for kind in kinds for each in kind], len(found), reading.compared, note)


@dataclass
class StepFindings:
    """One step of a study, or the judges of one table."""

    name: str
    decision: str
    reasons: list[str]
    then: str
    policy: Policy
    result: Validation | None = None
    judge: str = ""
    """The judge whose decision this is."""
    remarks: list[str] = field(default_factory=list)
    labelled: str = ""
    """Whose labels these are, as a sentence of a methods section."""
    tried: int = 0
    """The other judges that were tried on these labels, beside those of `result`."""
    path: list[tuple[int, JudgeResult]] = field(default_factory=list)
    """The judge's figures after each wave."""
    stress: list[JudgeStress] = field(default_factory=list)
    listing: Listing | None = None
    facts: Facts = field(default_factory=list)
    texts: Facts = field(default_factory=list)
    """The long facts: the prompt and the codebook."""

    @classmethod
    def of(cls, study: StudyFolder, ruling: Ruling) -> "StepFindings":
        step = ruling.step
        return cls(
            step.name,
            ruling.decision,
            ruling.reasons,
            ruling.then,
            study.policy(step),
            as_ruled(ruling),
            ruling.judge,
        )

    @property
    def lead(self) -> JudgeResult | None:
        judges = self.result.judges if self.result else []
        return next((one for one in judges if one.name == self.judge), None)


@dataclass(frozen=True)
class Findings:
    of_study: bool
    caveat: str
    steps: list[StepFindings]
    releases: list[Release]
    """A withheld one has no figures."""
    analyses: list[Release] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    facts: Facts = field(default_factory=list)
    commands: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        if not self.of_study and (result := self.steps[0].result):
            if len(judges := result.ranked) == 1:
                subject = "validation" if result.decision == "inconclusive" else "judge"
                return f"The {subject} is {result.decision}"
            if len(judges) > 2 and len({one.decision for one in judges}) == 1:
                return f"All {len(judges)} judges are {result.decision}"
            return f"{len(judges)} judges: {tally(judges)}"
        released = sum(each.released for each in self.releases)
        if released and (withheld := len(self.releases) - released):
            return f"{count(released, 'metric')} released, {withheld:,} withheld"
        return f"{count(len(self.releases), 'metric')} {'released' if released else 'withheld'}"

    @property
    def outcomes(self) -> list[Release]:
        return [*self.releases, *self.analyses]

    @property
    def adjusted(self) -> bool:
        """Whether a decision was made on other bounds than the 95% ones."""
        checks = (check for step in self.steps if step.lead for check in step.lead.checks)
        return any(check.interval.gate_low is not None for check in checks)


def gated(judge: JudgeResult) -> dict[str, Check]:
    """For each gated metric, the check behind it: of several classes' biases, the worst."""
    behind = [check for check in judge.checks if check.interval == judge.metrics.get(check.name)]
    return {name: next(checks) for name, checks in groupby(behind, lambda check: check.name)}


def limit(check: Check) -> str:
    return f"≥ {check.least:.2f}" if check.most is None else f"within ±{check.most:.2f}"


def deciding(check: Check) -> str:
    low, high = check.interval.deciding
    return "" if low is None or high is None else f"[{low:{form(check.name)}}, {high:{form(check.name)}}]"


def tool() -> str:
    return f"judgekit {version('judgekit')}"


def policy_fact(policy: Policy) -> tuple[str, str]:
    limits = msgspec.structs.asdict(policy).items()
    return "Policy", ", ".join(f"{name} = {value:g}" for name, value in limits if value is not None)


def path(
    waves: Sequence[int], last: JudgeResult, until: Callable[[int], Validation]
) -> list[tuple[int, JudgeResult]]:
    """`waves` are those with labels, and `until` validates as if no later one had been drawn."""
    looks = []
    for wave in waves[: -1 : -(-len(waves) // _LOOKS) or 1]:
        try:
            earlier = until(wave)
        except InputError:  # the first labels need not be enough for any figure
            continue
        looks += [(wave, one) for one in earlier.judges if one.name == last.name and one.checks]
    return [*looks, (waves[-1], last)] if looks else []
