"""A study's findings. Every figure passes through the gate, and the database is used only where it exists."""

import shlex
from collections import Counter
from collections.abc import Sequence

import msgspec

from judgekit.frames.results import Validation
from judgekit.frames.validation import validate
from judgekit.labeling.task import codebook_hash
from judgekit.measures import narrative
from judgekit.report import labeling, status
from judgekit.report import study as view
from judgekit.report.findings import NO_TEXT, Facts, Findings, Listing, StepFindings, path, policy_fact, tool
from judgekit.study import disagreements, pool, step_items
from judgekit.study.analyses import Analyses
from judgekit.study.decisions import Ruling
from judgekit.study.design import Design
from judgekit.study.folder import StudyFolder
from judgekit.study.labels import progress_of
from judgekit.study.metrics import Gate, Release
from judgekit.study.verbs.judging import saved_stress_tests
from judgekit.words import count

_NOT_HERE = "this copy of the study lacks the items, which stay out of git (`judgekit ingest`, then `judge`)"
_SOURCES = {
    "human": "came from {}, and are recorded as made blind to the verdicts",
    "model": "came from a model, not from people",
    "simulated": "were simulated, not made by people",
}


def gather(study: StudyFolder, *, by: Sequence[str] = (), text: bool = True, spend: bool = False) -> Findings:
    gate, left_out = Gate(study, record=True), [] if text else [NO_TEXT]
    logs = study.has_store and bool(study.store.session_keys())
    releases = [_release(gate, name, by, logs) for name in study.metrics]
    analysed = logs and study.metrics.keys() & {"correction", "repair-index", "repair-index-all-plans"}
    analyses = Analyses(study, record=True).run() if analysed else []
    if not logs and (
        names := [each.name for each in releases if each.released and gate.metric(each.name).compute]
    ):
        left_out.append(f"The figures of {', '.join(names)} are left out: {_NOT_HERE}.")
    steps, stressed = [_checked(study, each) for each in gate.rulings()], saved_stress_tests(study)
    for checked in steps:
        step = study.step(checked.name)
        checked.stress = [each for each in stressed if each.step == step.name]
        if not (text and checked.result):
            continue
        if not (study.has_store and step_items.origins(study, step)):
            left_out.append(f"The disagreements of {step.name} are left out: {_NOT_HERE}.")
            continue
        if spend:
            disagreements.spend(study, step)
        reading = disagreements.read(study, step)
        spent = "Every label is open to view, so none of them can admit a revised judge."
        checked.listing = Listing.of(reading, status.unseen(reading) if reading.held_back else spent)
    facts = [
        ("Made with", tool()),
        ("Seed", str(study.settings.seed)),
        ("Labels that count", ", ".join(study.settings.label_sources)),
    ]
    options = [part for name in by for part in ("--by", name)] + ([] if text else ["--no-text"])
    commands = [
        "judgekit gate    # every decision, from the files in git alone: no key, network or database",
        shlex.join(["judgekit", "report", *options]) + "  # this page",
    ]
    return Findings(True, view.caveat(study), steps, releases, analyses, left_out, facts, commands)


def _release(gate: Gate, name: str, by: Sequence[str], logs: bool) -> Release:
    """Without `by`, a rate is sliced as its step is, and a narrative metric by agent."""
    metric = gate.metric(name)
    if metric.compute:
        usual = ["agent"] if metric in narrative.MEASURE.metrics else []
    else:
        usual = gate.study.step(metric.rests_on[0]).by
    return gate.release(name, by=by or usual, compute=logs)


def _checked(study: StudyFolder, ruling: Ruling) -> StepFindings:
    step, design = ruling.step, ruling.design
    checked = StepFindings.of(study, ruling)
    unsaid = [note for note in ruling.notes if note not in ruling.reasons]
    checked.remarks, checked.facts = view.marked(ruling) if checked.result else unsaid, _facts(study, ruling)
    asked = any(study.judge(step, name).models for name in study.fingerprints(step))
    texts = {"Prompt": step.prompt if asked else "", "Codebook": study.codebook(step)}
    checked.texts = [(name, text.strip()) for name, text in texts.items() if text]
    if not (design and (lead := checked.lead)):
        return checked

    def until(wave: int) -> Validation:
        earlier = Design(study, step, design.summary)
        earlier.waves = design.waves[:wave]
        return validate(earlier.compact(), **earlier.options(tried=design.tried, by=[]))

    waves = [each.wave for each in design.waves if any(item.id in design.counted for item in each.items)]
    checked.path, checked.tried, checked.labelled = path(waves, lead, until), design.tried, _labelled(design)
    return checked


def _labelled(design: Design) -> str:
    """By the sources of the labels that count, and not by those that the settings would accept."""
    records = [one for said in design.counted.values() for one in said.records if one.label is not None]
    people = count(len({one.rater for one in records if one.source == "human"}), "human rater")
    sources = Counter(one.source for one in records)
    parts = [
        f"{'The' if len(sources) == 1 else f'{n:,}'} labels {_SOURCES[source].format(people)}"
        for source, n in sorted(sources.items())
    ]
    return "; ".join(parts) + "."


def _facts(study: StudyFolder, ruling: Ruling) -> Facts:
    step, waves = ruling.step, study.waves(ruling.step)
    facts = [("Judge", f"{name}, fingerprint {each}") for name, each in study.fingerprints(step).items()]
    answering = ruling.design.cells[pool.ANSWERED_BY].dropna() if ruling.design else ()
    if models := sorted(set(answering) - {"", *study.fingerprints(step)}):
        facts.append(("Answered by", "; ".join(models)))
    if step.settings:
        facts.append(("Settings", msgspec.json.encode(step.settings).decode()))
    if step.question:
        facts.append(("Raters were asked", step.question))
    counted = [f"{old} counts as {new}" for old, new in step.merge.items()]
    counted += [f"an item labelled {label} is left out" for label in step.exclude]
    if step.labels:
        facts.append(("Answers", "; ".join([", ".join(step.labels), *counted])))
    if step.codebook:
        facts.append(("Codebook", f"{step.codebook}, hash {codebook_hash(step, study.codebook(step))}"))
    facts.append(policy_fact(study.policy(step)))
    for wave in waves:
        strata = "; ".join(f"{one.name}: {one.drawn:,} of {one.size:,}" for one in wave.strata[:8])
        rest = f"; and {len(wave.strata) - 8:,} more strata" if len(wave.strata) > 8 else ""
        facts.append(
            (f"Wave {wave.wave}", f"{len(wave.items):,} drawn with seed {wave.seed} ({strata}{rest})")
        )
    if waves:
        facts.append(("Labelling", "; ".join(labeling.lines(progress_of(study, step)))))
        facts.append(("Files", f"samples/{step.name}/, annotation/{step.name}/, reports/ledger.jsonl"))
    return facts
