"""Reading from a step's items what a comparison needs: each one's system, prompt, output and cluster."""

from collections.abc import Sequence

from msgspec.structs import replace

from judgekit import limits
from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.items import Item, digest
from judgekit.judging.masking import mask_fields
from judgekit.judging.step import Step, prompt_fields
from judgekit.study import manifests, parts, prompts, step_items
from judgekit.study.cells import cluster_numbers
from judgekit.study.folder import ROWS, StudyFolder
from judgekit.study.prompts import Cell, Columns, Mark, PromptCounts


class Marker:
    """Gives the `Mark` of each item of a step."""

    def __init__(self, study: StudyFolder, step: Step, columns: Columns) -> None:
        for name in columns.names:
            if any(f"column:{name}" in study.running(each) for each in study.steps.values()):
                raise InputError(
                    f'The column "{name}" holds the verdicts that are compared. Name another column.'
                )
        self.step, self.columns = step, columns
        self.texts = sorted({*step.show, *step.more, *prompt_fields(step)} - {*columns.by})
        self.group_column = _other_groups(study, step, columns)
        self.systems: dict[tuple[str, ...], tuple[str, ...]] = {}

    def __call__(self, item: Item) -> Mark:
        pair = self.columns.pair
        prompt = step_items.value(self.step, item, pair) if pair else ""
        # A field that a log makes on demand is not stored, so items that lack one are never identical.
        comparable = prompt and all(name in item.fields for name in self.texts)
        output = digest([item.fields[name] for name in self.texts]) if comparable else item.id
        group = item.group if self.group_column is None else item.fields.get(self.group_column, "").strip()
        return Mark(self._system(item), prompt and digest(prompt), output, group)

    def _system(self, item: Item) -> tuple[str, ...]:
        by = self.columns.by
        system = tuple(step_items.value(self.step, item, name) for name in by)
        if system not in self.systems:
            self.systems[system] = tuple(mask_fields(dict(zip(by, system, strict=True)), by).values())
            if len({name for each in self.systems for name in each} - {""}) > limits.COMPARED:
                raise InputError(
                    f'{self.step.name}: "{by[0]}" has over {limits.COMPARED} values, too many to compare. '
                    "Name the column or tag that holds the systems."
                )
        return self.systems[system]


def _other_groups(study: StudyFolder, step: Step, columns: Columns) -> str | None:
    """Name the column of clusters (empty for none), if the one that was assumed to hold them is compared."""
    tables = parts.stored_tables(study) if step.items == ROWS and not study.settings.table.group else {}
    if not {spelling.key(one.group) for one in tables.values()} & {*map(spelling.key, columns.by)}:
        return None
    import numpy as np
    import pandas as pd

    from judgekit.frames import clusters

    frame = pd.DataFrame([item.fields for _, item, _ in step_items.judged(study, step, "")], dtype="str")
    found = clusters.groups(frame, columns.by) or clusters.repeated_ids(
        frame, np.ones(len(frame), bool), columns.by
    )
    return next(iter(clusters.outermost(found)), "")


def count(
    study: StudyFolder,
    step: Step,
    columns: Columns,
    ids: Sequence[str],
    marks: Sequence[Mark],
    cells: Sequence[Cell],
    judges: slice,
) -> PromptCounts:
    """Count the prompts as `prompts.count` does, within the strata that the step's waves were drawn from."""
    cohorts = {item: int(cell[0] or 0) for item, cell in zip(ids, cells, strict=True)}
    strata = manifests.strata_drawn_from(study.samples(step), study.waves(step), cohorts)
    clusters = cluster_numbers(prompts.spanning(ids, marks))
    counts = prompts.count(columns, ids, marks, cells, judges, strata, clusters)
    return replace(counts, group=_other_groups(study, step, columns))
