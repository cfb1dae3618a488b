"""`judgekit probes`."""


def command() -> None:
    """Write a table of context-gap questions for the agent.

    The reference answers stay out of it, and answers that it already holds are kept.

    Example: judgekit probes
    """
    from judgekit.study.context_gap import export_probes
    from judgekit.study.folder import StudyFolder

    print(export_probes(StudyFolder.open()))
