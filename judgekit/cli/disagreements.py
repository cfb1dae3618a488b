from judgekit.cli.shared import Json, Spend, StepName, print_json, say


def command(step: StepName = None, spend: Spend = False, as_json: Json = False) -> None:
    """Read where the judge and people differ.

    The over-credulous verdicts come first. Only the development share is shown, so that the other labels
    can still test a revised judge.

    Example: judgekit disagreements
    """
    from judgekit.report import status
    from judgekit.report.study import top, top_json
    from judgekit.study import disagreements
    from judgekit.study.folder import StudyFolder

    study, readings = StudyFolder.open(), {}
    for each in study.labelled_steps(step):
        if spend and (waves := disagreements.spend(study, each)):
            say(f"{each.name}: spent wave {', '.join(map(str, waves))}. It cannot admit a revised judge.")
        readings[each.name] = disagreements.read(study, each)
    if as_json:
        print_json(
            top_json(study) | {"steps": [{"name": name} | vars(one) for name, one in readings.items()]}
        )
    else:
        print(
            "\n".join(
                [*top(study), *(x for name, one in readings.items() for x in status.disagreements(name, one))]
            )
        )
