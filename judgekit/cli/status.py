from judgekit.cli.shared import Json, print_json


def command(as_json: Json = False) -> None:
    """Say where the study stands, and what to type next.

    Example: judgekit status
    """
    from judgekit.report import study as view
    from judgekit.report.status import step_lines
    from judgekit.study.folder import StudyFolder
    from judgekit.study.metrics import Gate

    gate = Gate(study := StudyFolder.open())
    rulings, releases = gate.rulings(), [gate.release(name, compute=False) for name in study.metrics]
    if as_json:
        print_json(view.gate_json(study, rulings, releases))
        return
    lines = [*view.top(study), *(line for each in rulings for line in (*step_lines(study, each), ""))]
    states: dict[str, list[str]] = {}
    for each in releases:
        gated = study.metrics[each.name].rests_on
        state = "withheld" if not each.released else "released" if gated else "needs no judge"
        states.setdefault(state, []).append(each.name)
    lines += [f"{state}: {', '.join(names)}" for state, names in sorted(states.items())]
    otherwise = "judgekit estimate" if rulings or study.has_store else "judgekit ingest PATH"
    print(*lines, view.next_step(rulings, otherwise), sep="\n")
