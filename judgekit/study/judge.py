"""`judge`: a verdict for every item that lacks one."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging import runner
from judgekit.judging.step import Step, Verdict, kind
from judgekit.judging.summary import Quote, RunOptions, RunSummary
from judgekit.study import extraction, pool, step_items, workers
from judgekit.study.folder import StudyFolder

Sink = Callable[[Item, Verdict], None]
_CHUNK = 500


def steps_to_run(study: StudyFolder, name: str | None) -> list[Step]:
    """The named step, or else all of them, each after the steps whose verdicts it reads."""
    if name:
        return [study.step(name)]
    ordered: dict[str, Step] = {}

    def add(step: Step, later: tuple[str, ...]) -> None:
        if step.name in later:
            raise InputError(f"{step.name} takes items that are made from its own verdicts. Change `items`.")
        source = study.source(step)
        for earlier in source.needs if source else ():
            add(study.step(earlier), (*later, step.name))
        ordered.setdefault(step.name, step)

    for step in study.steps.values():
        add(step, ())
    return list(ordered.values())


def judge(
    study: StudyFolder,
    steps: list[Step],
    options: RunOptions,
    *,
    dev_only: bool = False,
    scheduler: str | None = None,
) -> Iterator[tuple[Step, str, RunSummary]]:
    """Run each judge of each step, and give its summary as it ends. Stops where one leaves items unjudged."""
    if scheduler and (options.max_cost is not None or options.batch):
        raise InputError("--scheduler cannot hold workers to --max-cost or --batch. Leave one of them out.")
    _check(study, steps)
    with study.lock(), pool.changing(study):
        for step in filter(study.fingerprints, steps):
            _make_items(study, step)
            for name, fingerprint in study.running(step).items():
                total = study.store.unjudged(step.items, fingerprint, or_failed=options.retry_failed)
                items = step_items.for_judge(study, step, fingerprint, or_failed=options.retry_failed)
                if dev_only:
                    dev = {item.id for wave in study.waves(step) for item in wave.items if item.dev}
                    chosen = [item for item in items if item.id in dev]
                    items, total = iter(chosen), len(chosen)
                if not total or kind(name) == "imported":
                    yield step, name, RunSummary()
                    continue
                run = partial(
                    runner.run,
                    step,
                    name,
                    cache=study.replies,
                    codebook=study.codebook(step),
                    root=study.root,
                    options=options,
                )
                with _keeping(study, step, fingerprint) as sink:
                    if scheduler:
                        summary = _on_cluster(
                            partial(run, options=replace(options, progress=False)), items, sink, scheduler
                        )
                    else:
                        summary = run(items, sink=sink, total=total)
                yield step, name, summary
                if summary.stopped or summary.waiting:
                    return
                options = options.after(summary)


def failures(study: StudyFolder, step: Step, judge: str) -> tuple[int, float]:
    """The recorded failures that could be asked again, and their share of the items judged so far."""
    if kind(judge) == "imported":
        return 0, 0.0
    store, fingerprint = study.store, study.fingerprint(step, judge)
    waiting = store.unjudged(step.items, fingerprint, or_failed=False)
    failed = store.unjudged(step.items, fingerprint, or_failed=True) - waiting
    return failed, failed and failed / (store.count(step.items) - waiting)


def quote(study: StudyFolder, steps: list[Step], options: RunOptions) -> Iterator[tuple[Step, str, Quote]]:
    """What `judge` would ask and cost. Steps that wait for earlier verdicts are priced on stand-ins."""
    _check(study, steps)
    with study.lock():
        for step in steps:
            source = study.source(step)
            if source and not source.needs and extraction.outdated(study, source):
                with pool.changing(study):
                    extraction.remake(study, source)
            for name, fingerprint in study.running(step).items():
                items: Iterable[Item] = step_items.for_judge(
                    study, step, fingerprint, or_failed=options.retry_failed
                )
                if source and source.needs:
                    later = set(extraction.outdated(study, source))
                    made = step_items.for_judge(
                        study, step, fingerprint, or_failed=options.retry_failed, but=later
                    )
                    items = chain(made, extraction.forecast(study, step, source))
                book = study.codebook(step)
                priced = runner.quote(
                    step, name, items, cache=study.replies, codebook=book, root=study.root, options=options
                )
                yield step, name, priced


def import_verdicts(study: StudyFolder, step: Step, path: Path, column: str | None) -> tuple[str, int, int]:
    """Take verdicts made elsewhere as the step's judge. Gives its name, and the verdicts matched and not."""
    from judgekit.judging.imported import read_verdicts

    imported = read_verdicts(step, path, key=study.settings.table.id or None, column=column)
    with study.lock():
        _make_items(study, step)
        owners: dict[str, str] = {}
        for _, item, _ in step_items.judged(study, step, ""):
            key = item.id if item.id in imported.verdicts else item.meta.get("key", "")
            if key in imported.verdicts and owners.setdefault(key, item.id) != item.id:
                raise InputError(f'{path}: several items are named "{key}". Give each row an id of its own.')
        if not owners:
            raise InputError(
                f"{path}: none of its ids names an item of {step.name}. Ingest the same rows first."
            )
        study.save_settings({("steps", step.name, "model"): imported.judge})
        step = study.step(step.name)
        given = {item_id: imported.verdicts[key] for key, item_id in owners.items()}
        fingerprint = study.fingerprint(step, imported.judge)
        with pool.changing(study), _keeping(study, step, fingerprint) as sink:
            for _, item, held in step_items.judged(study, step, fingerprint):
                if item.id in given or not held:
                    sink(item, given.get(item.id, Verdict(failure="abstained", reason=f"not in {path.name}")))
    return imported.judge, len(owners), len(imported.verdicts) - len(owners)


def _check(study: StudyFolder, steps: list[Step]) -> None:
    if not any(step_items.origins(study, step) for step in steps):
        raise InputError(
            "There are no items here (git does not hold them). Run `judgekit ingest PATH` first."
        )
    if not any(map(study.fingerprints, steps)):
        raise InputError(f"{steps[0].name} has no judge. Name one: judgekit judge --model NAME")


def _make_items(study: StudyFolder, step: Step) -> None:
    if not (source := study.source(step)):
        return
    for earlier in map(study.step, source.needs):
        before = study.source(earlier)
        waiting = before and extraction.outdated(study, before)
        if waiting or study.store.unjudged(
            earlier.items, step_items.lead_fingerprint(study, earlier), or_failed=False
        ):
            raise InputError(f"{step.name} reads the verdicts of {earlier.name}. Run `judgekit judge` first.")
    if source.needs:
        study.store.forget_made(source.name)
    extraction.remake(study, source)


@contextmanager
def _keeping(study: StudyFolder, step: Step, fingerprint: str) -> Iterator[Sink]:
    """Store verdicts a second's worth at a time. What a kill loses here is still in the cache of replies."""
    waiting: list[tuple[str, Verdict]] = []
    due = time.monotonic() + 1

    def flush() -> None:
        for source in extraction.sources(study):
            if waiting and step.name in source.needs:
                study.store.forget_made(source.name)
        study.store.put_verdicts(step.items, fingerprint, waiting)
        study.store.commit()
        waiting.clear()

    def sink(item: Item, verdict: Verdict) -> None:
        nonlocal due
        waiting.append((item.id, verdict))
        if (start := time.monotonic()) > due:
            flush()
            # A commit rewrites most pages of verdicts, so a large study waits longer for the next.
            due = start + max(1, 3 * (time.monotonic() - start))

    try:
        yield sink
    finally:
        flush()


def _on_cluster(
    run: Callable[..., RunSummary], items: Iterator[Item], sink: Sink, scheduler: str
) -> RunSummary:
    whole = RunSummary()
    chunks = iter(lambda: list(islice(items, _CHUNK)), [])
    for verdicts, part in workers.spread(partial(_run_chunk, run), chunks, scheduler):
        for item, verdict in verdicts:
            sink(item, verdict)
            whole.count(verdict)
        whole.calls += part.calls
        whole.cached += part.cached
        whole.tokens_in += part.tokens_in
        whole.tokens_out += part.tokens_out
        whole.cost = None if whole.cost is None or part.cost is None else whole.cost + part.cost
        whole.sent = part.sent | whole.sent
    return whole


def _run_chunk(
    run: Callable[..., RunSummary], items: list[Item]
) -> tuple[list[tuple[Item, Verdict]], RunSummary]:
    verdicts: list[tuple[Item, Verdict]] = []
    summary = run(items, sink=lambda item, verdict: verdicts.append((Item(item.id, "", {}), verdict)))
    return verdicts, summary
