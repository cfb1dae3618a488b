"""What `init` and `ingest` say."""

from pathlib import Path
from typing import TYPE_CHECKING

from judgekit.messages import command, on_command_line
from judgekit.words import safe

if TYPE_CHECKING:
    from judgekit.study.ingest import Ingested
    from judgekit.study.init import Setup

_MOST_NAMED = 20


def setup(result: "Setup") -> str:
    settings = Path(result.folder, "judgekit.toml")
    if not result.added:
        return f"{settings} is already a study, and is unchanged.\nNext: {command('status')}"
    then = f"{command('ingest', 'LOGS')} (Claude Code keeps its logs in ~/.claude/projects)"
    if result.own_steps:
        then = f"write the step's prompt and labels in judgekit.toml, then {command('ingest', 'TABLE')}"
    if on_command_line() and settings.parent.resolve() != Path.cwd().resolve():
        then = f"cd {result.folder}, {then}"
    return f"{settings} now measures {', '.join(result.metrics)}.\nNext: {then}"


def ingested(result: "Ingested") -> str:
    return "\n".join([*remarks(result), counts(result)])


def remarks(result: "Ingested") -> list[str]:
    """List what was assumed or passed over. The command prints these on standard error."""
    lines = [safe(note) for note in result.notes]
    for what, places in (("Damaged, and passed over", result.damage), ("Not read", result.unreadable)):
        if places:
            lines += [f"{what}: {len(places):,}", *(f"  {safe(place)}" for place in places[:_MOST_NAMED])]
        if len(places) > _MOST_NAMED:
            lines.append(f"  and {len(places) - _MOST_NAMED:,} more")
    if result.skipped:
        kinds = ", ".join(f"{safe(kind)} ({n:,})" for kind, n in result.skipped.most_common(_MOST_NAMED))
        lines.append(f"Records of unknown types, skipped: {kinds}")
    return lines


def counts(result: "Ingested") -> str:
    read = f"Files read: {result.read:,}"
    if result.unchanged:
        read += f" ({result.unchanged:,} unchanged)"
    if result.formats:
        formats = ", ".join(f"{n:,} {name}" for name, n in result.formats.most_common())
        read += f" · sessions: {formats} · tool calls: {result.tool_calls:,}"
    items = [
        f"{kind}: {now:,} in the study ({now - before:+,})" for kind, (before, now) in result.items.items()
    ]
    return "\n".join([read, *items, f"Next: {command('judge' if result.has_steps else 'estimate')}"])
