"""Where a copy of a study, or its committed files, hold less than the record says."""

from collections.abc import Mapping

from judgekit.messages import command, option
from judgekit.words import count, listed

table_changed = "{table} has changed since it was ingested"
import_changed = "{file} has changed since its verdicts were imported"
not_whole = "the summary of its pool leaves out items or verdicts that another copy of the study added"
clashing = (
    "{labels:,} labels of wave {wave} cannot count: it was drawn on another branch, for another judge or "
    "from other strata, and makes no random sample with the waves beside it"
)
undrawn = (
    "{items:,} labelled items are in none of the step's waves, so their labels do not count. If a manifest "
    "was deleted or lost in a merge, restore samples/{step} from git"
)
unclaimed = (
    "annotation/{name} holds the labels of a step that judgekit.toml does not have. If it was renamed, move "
    "the contents of annotation/{name} and samples/{name} to the folders of its new name"
)
nothing_unseen = (
    "{step}: every item has had a label that cannot count now. Restore samples/{step} from git if it was "
    "deleted, or ingest new items."
)
metrics_outdated = (
    "reports/metrics.json has {names:list} from an earlier admission: {judgekit estimate} updates it"
)
metrics_unreadable = (
    "reports/metrics.json is damaged, or holds a git merge conflict: {judgekit estimate} writes it anew"
)


def lacks_tables(name: str, tables: Mapping[str, int]) -> str:
    named = listed([f"{table} ({count(rows, 'row')})" for table, rows in tables.items()])
    return _lacks(name, f"{named}, which this copy of the study has not read in that version")


def lacks_sessions(name: str, sessions: int) -> str:
    return _lacks(
        name, f"{count(sessions, 'session')} that this copy of the study lacks, in whole or in part"
    )


def lacks_items(name: str, items: int) -> str:
    return _lacks(name, f"{count(items, 'item')}, which is more than this copy of the study has")


def lacks_drawn(step: str, items: int) -> str:
    return _lacks(step, f"{count(items, 'drawn item')} that this copy of the study lacks")


def _lacks(name: str, what: str) -> str:
    return (
        f"{name}: the committed files count {what}. Their counts stay as they are until you run "
        f"`{command('ingest', 'PATH')}` on the same logs or tables, or add {option('forget', True)} to go on "
        "without them."
    )
