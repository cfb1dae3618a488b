from judgekit.cli.shared import Json, show


def command(as_json: Json = False) -> None:
    """Say where the study stands, and what to type next.

    Example: judgekit status
    """
    from judgekit.study.verbs import Study

    show(Study().status(), as_json)
