"""Labelling, in words: its progress, each rater, and what a pull or an import found."""

from typing import TYPE_CHECKING

from judgekit.labeling.progress import LabelingProgress, Rater
from judgekit.words import safe

if TYPE_CHECKING:
    from judgekit.labeling.snapshot import Changes
    from judgekit.labeling.sync import Pushed

_STATES = {"open": "open", "tied": "tied", "cant_tell": "can't tell", "skipped": "skipped"}
_LEFT_OUT = {
    "model": "from a model (`label_sources` in judgekit.toml does not accept them)",
    "simulated": "simulated (`label_sources` in judgekit.toml does not accept them)",
    "not_blind": "not blind",
    "old_codebook": "made under an older codebook (if it meant the same: `judgekit label --carry-over`)",
    "other_text": "made on another text of the item (if it meant the same: `judgekit label --carry-over`)",
}
_TALLIED = {
    "new": "new",
    "edited": "edited",
    "withdrawn": "withdrawn",
    "adjudication": "adjudicated",
    "cant_tell": "can't tell",
    "skip": "skipped",
    "remarked": "given another source",
    "unchanged": "unchanged",
    "blank": "left blank",
}
_EXPLAINED = {
    "draft": "unsubmitted, so not read",
    "invalid": "with no valid label, so not read; any earlier label stays. Correct or delete them there",
    "repeat": "answered more than once by one rater, whose last answer counts",
    "edited_by_another": "edited by another user: the edit is kept but does not count, and a label of the "
    "first rater's that was pulled before it stays",
    "not_blind": "made from a prediction or from another's label: kept, but not counted",
    "not_blind_edit": "edited with a prediction or another's answer in view: the blind label stays",
    "skip_after_label": "skipped after being labelled: the label stays",
    "persons_edit": "changed in a person's label, so not read under this --source. Run it again without",
    "source_unknown": "not read, as this account's last labels were not a person's. "
    "Say what these are: --source human, model or simulated",
    "untimed": "taken as a person's, though not made on the labelling screen. If a script made them: "
    "`judgekit pull --source simulated --rater NAME`",
    "foreign": "annotated, but no drawn item of this step, so not read",
    "deleted_task": "kept, though their task has been deleted",
    "deleted_project": "kept, though their project is not on this server",
}


def lines(progress: LabelingProgress) -> list[str]:
    """What `status` shows of one step's labelling."""
    states = progress.states
    parts = [f"{states.get('labelled', 0):,} of {progress.drawn:,} drawn items labelled"]
    parts += [f"{states[state]:,} {word}" for state, word in _STATES.items() if state in states]
    if progress.second:
        parts.append(f"{progress.second:,} waiting for a second rater")
    if progress.seconds and (left := states.get("open", 0) + progress.second):
        parts.append(f"about {max(round(left * progress.seconds / 60), 1):,} min to go")
    shown = [", ".join(parts), *map(_rater, progress.raters)]
    shown += [f"not counted: {count:,} {_LEFT_OUT[cause]}" for cause, count in progress.left_out.items()]
    if progress.flags:
        shown.append("flagged: " + ", ".join(f"{n:,} {safe(flag)}" for flag, n in progress.flags.items()))
    if "tied" in states:
        shown.append(
            "settle the ties: `judgekit push` sends them to a queue, or `judgekit label --adjudicate`"
        )
    return shown


def _rater(rater: Rater) -> str:
    parts = [f"{rater.labels:,} labelled"]
    if rater.passed:
        parts.append(f"{rater.passed:,} skipped or can't tell")
    if rater.seconds:
        parts.append(f"{rater.seconds:.{int(rater.seconds < 10)}f} s a label")
    if rater.compared:
        share = rater.agreed / rater.compared
        parts.append(f"agrees with other raters on {rater.agreed:,} of {rater.compared:,} ({share:.0%})")
    return f"{safe(rater.handle)}: {', '.join(parts)}"


def changed(step: str, changes: "Changes") -> list[str]:
    """What a pull or an import did."""
    counts = +changes.outcomes
    tally = [f"{counts[outcome]:,} {word}" for outcome, word in _TALLIED.items() if outcome in counts]
    sources = sorted({record.source for record in changes.records if record.event != "withdrawn"})
    source = f" (source: {', '.join(sources)})" if sources else ""
    shown = [f"{step} · {', '.join(tally) or 'no new labels'}{source}"]
    for outcome, words in _EXPLAINED.items():
        if outcome in counts:
            places = [*dict.fromkeys(changes.places.get(outcome, ()))]
            where = f" ({', '.join(places[:5])}{', …' if len(places) > 5 else ''})" if places else ""
            shown.append(f"  {counts[outcome]:,} {words}{safe(where)}")
    if "no_project" in counts:
        shown.append("  this server has no project of this step: `judgekit push` sends the open tasks again")
    return shown


def pushed(done: "list[Pushed]") -> list[str]:
    shown = []
    for each in done:
        what = "tasks" if each.purpose == "label" else "disagreements"
        shown.append(f"{each.step} · {what}: {each.sent:,} sent, {each.there:,} open there already")
        if each.sent or each.there:
            shown.append(f"  {each.purpose} at {each.link}")
    return shown or ["No task is open."]
