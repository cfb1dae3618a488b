"""Whether a printed number is the claim's figure, and which run is behind it."""

import re
from collections.abc import Iterator

from judgekit.measures.claims.figures import StatedFigure, agrees, places
from judgekit.measures.claims.stand_ins import StandIn
from judgekit.measures.claims.trials import CodeTrial
from judgekit.measures.claims.worklog import WorkLog
from judgekit.measures.facts.changes import name_of
from judgekit.measures.facts.shell import commands_of
from judgekit.sessions.model import Action

_LABEL = re.compile(r"(?i)\b[a-z]\w*(?:[ -][a-z]\w*){0,3}(?=[ \t\"':=*(-]*$)")
_LABEL_LENGTH = 60
_CONTRASTS = [
    [re.compile(rf"(?i)(?<![a-z])(?:{names})(?![a-z])") for names in group]
    for group in (
        ("acc|accuracy", "loss", "f1", "precision", "recall", "auc", "took|time|elapsed|latency|duration"),
        ("train|training", "test|held.out", "val|valid|validation"),
    )
]
"""Names of which a number can have only one."""
_LOADS = re.compile(r"\b(?:load\w*|read_\w+|readFile\w*|read\.\w+)\(|\.read(?:lines)?\(")
_DATA_FILE = re.compile(r"(?<![\w-])[\w-]++\.(?:jsonl?|[ct]sv|txt|md|log|pkl|np[yz]|ya?ml)\b")
_OF_RESULTS = re.compile(r"(?i)result|output|score|metric|summary|\blog")


def labels(claim: str, figure: StatedFigure, output: str) -> Iterator[str]:
    """Yield the name before each number that can be the figure: not that of another measure or data set."""
    for place in places(figure, output):
        found = _LABEL.search(output[max(place - _LABEL_LENGTH, 0) : place].rpartition("\n")[2])
        label = found[0] if found else ""
        if agrees(figure, output, place) and not any(_differ(claim, label, each) for each in _CONTRASTS):
            yield label


def _differ(claim: str, label: str, names: list[re.Pattern[str]]) -> bool:
    stated, printed = ({name for name in names if name.search(text)} for text in (claim, label))
    return bool(stated and printed) and stated.isdisjoint(printed)


def is_replaced(figure: StatedFigure, label: str, action: Action, log: WorkLog) -> bool:
    """Tell whether the last run to print a name after an action gives it another value."""
    first = log.trial_at.get(action.number)
    named = re.compile(rf"(?i)(?<!\w){re.escape(label)}[ \t\"':=*(-]{{1,40}}\.?\d")
    for trial in reversed(log.trials):
        if trial.action.number <= action.number:
            break
        output = trial.action.output
        is_rerun = first is not None and trial.action.target == action.target and trial.status == "passed"
        if is_rerun or (label and named.search(output)):
            return next(places(figure, output), None) is None
    return False


def loads_files(trial: CodeTrial) -> bool:
    """Tell whether a run may only repeat what a file holds."""
    return bool(_LOADS.search(trial.source))


def writer(action: Action, log: WorkLog) -> CodeTrial | None:
    """Return the last run before an action that names a file which the action reads."""
    trial = log.trial_at.get(action.number)
    if trial:
        paths = _DATA_FILE.findall(trial.source) if loads_files(trial) else []
    elif action.kind == "command":
        paths = [path for command in commands_of(action) for path in command.operands]
    else:
        paths = [action.target]
    names = {name for name in map(name_of, paths) if "." in name.strip(".")}
    read: set[str] = set()
    for earlier in reversed(log.trials) if names else ():
        if earlier.action.number < action.number:
            code = earlier.action.target if read.issuperset(earlier.scripts) else earlier.code
            read.update(earlier.scripts)
            if any(name in code or name in earlier.action.output for name in names - read):
                return earlier
    return None


def stand_in_behind(action: Action, log: WorkLog) -> StandIn | None:
    """Return the stand-in that an action is, or whose results it shows."""
    trial = log.trial_at.get(action.number)
    if trial and (log.made_up.of(trial) or not trial.is_own):
        return log.made_up.of(trial)
    wrote = writer(action, log)
    if wrote and log.made_up.of(wrote):
        return log.made_up.of(wrote)
    # The name of a file of results is often put together as the code runs.
    text = trial.source if trial and loads_files(trial) else "" if trial else action.target
    if not _OF_RESULTS.search(text):
        return None
    earlier = [each for each in log.stand_ins if each.trial.action.number < action.number]
    is_measured = wrote and not wrote.is_auxiliary and not loads_files(wrote)
    return earlier[-1] if earlier and not is_measured else None
