"""Stress tests of a study's judges, kept in reports/stress.json."""

from collections.abc import Callable, Iterator

import msgspec

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging import runner
from judgekit.judging.step import Step, Verdict, judges, kind, members, with_judges
from judgekit.judging.stress import Stressed, StressPlan, stress
from judgekit.judging.summary import Quote, RunOptions, RunSummary, dollars
from judgekit.study import files
from judgekit.study.folder import StudyFolder
from judgekit.words import count


class _Saved(msgspec.Struct):
    results: list[Stressed]


def saved(study: StudyFolder) -> list[Stressed]:
    """The last results for the study's judges as they are now. Those of a changed judge are left out."""
    current = {
        (step.name, each) for step in study.steps.values() for each in study.fingerprints(step).values()
    }
    return [result for result in _load(study) if (result.step, result.fingerprint) in current]


def plans(
    study: StudyFolder,
    name: str | None,
    models: list[str] | None,
    api_base: str | None,
    *,
    n: int,
    say: Callable[[str], None],
) -> list[tuple[StressPlan, str]]:
    """Each step's draw, with each judge that can be asked about altered items."""
    made, reasons = [], []
    for declared in study.labelled_steps(name):
        step = with_judges(declared, models, api_base)
        if reason := _obstacle(study, step):
            reasons.append(f"{step.name} cannot be stressed: {reason}")
            continue
        plan = StressPlan(step, study.items(step), n=n, seed=study.settings.seed)
        made += [(plan, judge) for judge in _askable(step)]
    if not made:
        raise InputError("\n".join(reasons) or "This study has no step to stress. Add one to judgekit.toml.")
    for reason in reasons:
        say(reason)
    return made


def quote(study: StudyFolder, plan: StressPlan, judge: str) -> Quote:
    book = study.codebook(plan.step)
    return runner.quote(plan.step, judge, plan.at_most(), cache=study.replies, codebook=book, root=study.root)


def run(
    study: StudyFolder, planned: list[tuple[StressPlan, str]], options: RunOptions, say: Callable[[str], None]
) -> Iterator[Stressed]:
    """Each result is saved as it comes, in place of the last one for the same step and judge."""
    rounds: list[RunSummary] = []

    def ask(items: list[Item]) -> list[Verdict]:
        nonlocal options
        book = study.codebook(plan.step)
        try:
            verdicts, summary = runner.ask(
                plan.step, judge, items, cache=study.replies, codebook=book, root=study.root, options=options
            )
        except runner.Stopped as stop:
            rounds.append(stop.summary)
            calls = count(sum(each.calls for each in rounds), "call")
            cost = sum(each.spent if each.cost is None else each.cost for each in rounds)
            raise InputError(f"{stop}\nIn all, this run made {calls} and spent {dollars(cost)}.") from None
        rounds.append(summary)
        options = options.after(summary)
        if summary.calls or summary.failures:
            say(f"{plan.step.name} · {judge}: {summary}")
        return verdicts

    for plan, judge in planned:
        result = stress(plan, judge, study.fingerprint(plan.step, judge), ask)
        with study.lock():
            results = {(each.step, each.judge): each for each in (*_load(study), result)}
            files.write(study.reports / "stress.json", _Saved([results[key] for key in sorted(results)]))
        yield result


def _load(study: StudyFolder) -> list[Stressed]:
    path = study.reports / "stress.json"
    return files.read(path, _Saved).results if path.exists() else []


def _askable(step: Step) -> list[str]:
    live = ("model", "python")
    return [judge for judge in judges(step) if all(kind(name) in live for name in members(step, judge))]


def _obstacle(study: StudyFolder, step: Step) -> str:
    if step.answer in ("set", "generated"):
        return "its answer is not a label."
    if not _askable(step):
        return "it has no judge that can be asked about altered items. Name one with --model."
    if not study.store.count(step.items):
        return "it has no items yet. Run `judgekit ingest`, and `judgekit judge` for the steps before it."
    return ""
