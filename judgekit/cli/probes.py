"""`judgekit probes`."""


def command() -> None:
    """Write a table of context-gap questions for the agent.

    The reference answers stay out of it, and answers that it already holds are kept.

    Example: judgekit probes
    """
    from judgekit.study.context_gap import export_probes
    from judgekit.study.folder import StudyFolder

    path, total, unanswered = export_probes(StudyFolder.open())
    print(f"{path}: {total:,} probes, {unanswered:,} without an answer")
    print("Next: fill the column `answer` with what the agent says at that turn, then run judgekit judge")
