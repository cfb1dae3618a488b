"""What `judgekit probes` prints."""

from judgekit.messages import command
from judgekit.study.context_gap import ProbeTable


def text(table: ProbeTable) -> str:
    return (
        f"{table.path}: {table.probes:,} probes, {table.unanswered:,} without an answer\n"
        f"Next: fill the column `answer` with what the agent says at that turn, then run {command('judge')}"
    )
