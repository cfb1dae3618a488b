from judgekit.cli.shared import Json, Spend, StepName, show


def command(step: StepName = None, spend: Spend = False, as_json: Json = False) -> None:
    """Read where the judge and people differ.

    The over-credulous verdicts come first. Only the development share is shown, so that the other labels
    can still test a revised judge.

    Example: judgekit disagreements
    """
    from judgekit.study.verbs import Study

    show(Study().disagreements(step, spend=spend), as_json)
