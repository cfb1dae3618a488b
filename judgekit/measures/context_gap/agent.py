"""The agent's own answers to the probes: a fifth view, collected in a table that the user fills."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from judgekit.errors import InputError
from judgekit.items import Item
from judgekit.judging.masking import mask
from judgekit.judging.step import Verdict
from judgekit.measures.context_gap.probes import probes_of
from judgekit.messages import command
from judgekit.results import Result
from judgekit.sessions.model import Session

AGENT = "agent"


class ProbeTable(Result):
    """Where the table is, how many probes the study has, and how many of those have no answer yet."""

    TEXT = "probes:text"

    path: Path
    probes: int
    unanswered: int


def write_probes(judged: Iterable[tuple[Session, Item, Verdict]], path: Path, root: Path) -> ProbeTable:
    """Add the probes that the table lacks, without their reference answers. It must lie within `root`."""
    import pandas as pd

    from judgekit.frames.columns import column
    from judgekit.tables import read_table, write_table

    if not path.resolve().is_relative_to(root):
        raise InputError(
            f"{path}: gap_agent_answers must be inside the study's folder. Change it in [options]."
        )
    rows = [
        (probe.id, mask(session.name or Path(session.path).name), item.meta["turn"], mask(probe.question), "")
        for session, item, verdict in judged
        for probe in probes_of(item, verdict)
    ]
    if not rows:
        raise InputError(f"No probe has been written yet. Run `{command('judge')}` first.")
    table = pd.DataFrame(rows, columns=["probe_id", "session", "turn", "question", "answer"])
    unanswered = ~table["probe_id"].isin(agent_answers(path))
    if path.exists():
        held = read_table(path, expect=("probe_id", "answer"))
        table = pd.concat([held, table[~table["probe_id"].isin(held[column(held, "probe_id")])]])
    path.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, path)
    return ProbeTable(path, len(rows), int(unanswered.sum()))


def agent_answers(path: Path) -> dict[str, str]:
    """Return, by probe, the answers that the table holds so far."""
    return _read(path, path.stat().st_mtime_ns) if path.is_file() else {}


@lru_cache(maxsize=1)
def _read(path: Path, changed: int) -> dict[str, str]:
    from judgekit.frames.columns import column
    from judgekit.tables import read_table

    table = read_table(path, expect=("probe_id", "answer"))
    probes, answers = (table[column(table, name)].fillna("") for name in ("probe_id", "answer"))
    found: dict[str, str] = {}
    for probe, answer in zip(probes, answers, strict=True):
        text = str(answer).strip()
        if text and found.setdefault(str(probe).strip(), text) != text:
            raise InputError(f"{path}: the probe {probe} has two different answers. Keep one.")
    return found
