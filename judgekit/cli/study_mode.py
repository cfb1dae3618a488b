"""What `validate`, `sample`, `plan` and `estimate` do in a study. Each gives the exit status."""

from judgekit.cli.shared import print_json, say
from judgekit.errors import InputError
from judgekit.gate.decision import exit_status
from judgekit.judging.step import Step
from judgekit.report import study as view
from judgekit.report.terminal import aligned
from judgekit.study import files
from judgekit.study.decisions import decide
from judgekit.study.folder import StudyFolder
from judgekit.study.metrics import Gate
from judgekit.words import safe


def _steps(study: StudyFolder, name: str | None) -> list[Step]:
    if not (steps := study.labelled_steps(name)):
        say("No metric of this study rests on a model, so nothing needs labels.")
    return steps


def validate(step: str | None, as_json: bool, by: list[str]) -> int:
    study = StudyFolder.open()
    rulings = [decide(study, each, by=by, record=True) for each in _steps(study, step)]
    if as_json:
        print_json(view.validation_json(study, rulings))
    else:
        print("\n".join([*view.top(study), "\n\n".join(view.validation(study, each) for each in rulings)]))
    judged = [one.decision for each in rulings if each.validation for one in each.validation.judges]
    return exit_status([*judged, *(each.decision for each in rulings)])


def sample(step: str | None, n: int | None, seed: int | None, as_json: bool) -> int:
    from judgekit.study import sampling

    study, waves, refusals = StudyFolder.open(), {}, []
    for each in _steps(study, step):
        for note in decide(study, each, record=True).notes:  # the draw looks at the labels too
            say(safe(f"Note: {note}."))
        try:
            done = sampling.sample(study, each, n, seed)
        except InputError as error:
            refusals.append(str(error))
            continue
        waves[each.name] = done.wave
        if done.manifest:
            say(f"Manifest: {done.manifest.relative_to(study.root).as_posix()}")
    if refusals and not waves:
        raise InputError("\n".join(refusals))
    for refusal in refusals:
        say(safe(f"Not drawn: {refusal}"))
    if as_json:
        steps = [
            {"name": name, "n": wave.n, **vars(wave), "strata": [one._asdict() for one in wave.strata]}
            for name, wave in waves.items()
        ]
        print_json(view.top_json(study) | {"steps": steps})
        return 0
    lines = view.top(study)
    for name, wave in waves.items():
        rows = [[one.name, f"{one.drawn:,}", f"of {one.size:,}"] for one in wave.strata if wave.n]
        lines += [safe(f"{name} · {wave}"), *aligned(rows, right=[1])]
    drawn = any(wave.n for wave in waves.values())
    then = "label, or `studio` and `push` for Label Studio" if drawn else "status"
    print("\n".join([*lines, f"Next: judgekit {then}"]))
    return 0


def plan(step: str | None, width: float | None, as_json: bool, seconds: float | None = None) -> int:
    from judgekit.study import sampling

    study, plans = StudyFolder.open(), {}
    for each in _steps(study, step):
        decide(study, each)
        plans[each.name] = sampling.plan(study, each, width, seconds)
    if as_json:
        print_json(
            view.top_json(study) | {"steps": [{"name": name} | one.to_dict() for name, one in plans.items()]}
        )
    else:
        told = (safe(f"{name} · {one}", lines=True) for name, one in plans.items())
        print("\n".join([*view.top(study), *told]))
    return 0


def estimate(metric: str | None, by: list[str], as_json: bool) -> int:
    gate = Gate(study := StudyFolder.open(), record=True)
    releases = [gate.release(name, by=by) for name in ([metric] if metric else study.metrics)]
    rulings = [
        gate.ruling(step)
        for step in study.steps
        if any(step in gate.metric(r.name).rests_on for r in releases)
    ]
    result = view.gate_json(study, rulings, releases)
    if len(releases) == len(study.metrics) and not by:
        with study.lock():
            files.write(study.reports / "metrics.json", result)
    if as_json:
        print_json(result)
    else:
        lines = [line for each in releases for line in (*view.release(each), "")]
        print("\n".join([*view.top(study), *lines, view.next_step(rulings, "judgekit report")]))
    return exit_status(each.decision for each in releases)
