"""Long tables, with a row for each answer, turned into a row for each item."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from judgekit.answers.spelling import key
from judgekit.frames import columns
from judgekit.frames.columns import Names, refuse
from judgekit.messages import Message
from judgekit.stats.engine import Codes, Index
from judgekit.tables.grid import check_size

ITEMS = ("item id", "item", "example id", "sample id", "question id", "task id", "example", "id")
"""The names of a column of items' ids."""
_ASKED = ("criterion", "criteria", "aspect", "dimension", "metric", "rubric item")
CRITERIA = (*(f"{word}{suffix}" for word in _ASKED for suffix in ("", " name", " id")), "rubric", "question")
"""The names of a column that says which of several things an item was asked."""
_WHO = ("rater", "annotator", "labeler", "labeller", "coder", "reviewer", "worker", "evaluator", "grader")
RATERS = tuple(f"{word}{suffix}" for word in _WHO for suffix in ("", " id", " name"))
"""The names of a column that says who answered."""
_KINDS = ("role", "kind", "type", "source", "rater type", "who", "variable")
_JUDGES = ("judge name", "judge model", "judge")
_ANSWERS = ("label", "verdict", "rating", "answer", "value", "annotation", "grade", "score")


def widened(frame: pd.DataFrame, options: Mapping[str, Any], apart: Sequence[str] = ()) -> pd.DataFrame:
    """Return the table with a row an item. It is long if an id repeats beside a column of who answered.

    Rows are different items if they differ in their system, their criterion or a column in `apart`.
    """
    names = {key(name): name for name in reversed(frame.columns)}

    def first(*words: str) -> str | None:
        return next((columns.column(frame, names[word]) for word in words if word in names), None)

    given_ids = map(key, (options.get("id") or "").split("="))
    item = first(*given_ids, *ITEMS) if names.keys() & {*RATERS, *_KINDS, *_JUDGES[:2], *_ANSWERS} else None
    if item is None or "export" in frame.attrs:  # there, an id repeats for each system
        return frame
    given = [
        [key(name) for name in columns.as_list(one)] for one in (options.get("human"), options.get("judge"))
    ]
    people, verdicts = (
        [names[word] for word in words if word in names] if words else columns.named(frame, role)
        for role, words in zip(("human", "judge"), given, strict=True)
    )
    rater, kind, answer = first(*RATERS), first(*_KINDS), first(*_ANSWERS)
    spreads: dict[str, tuple[str, list[str]]] = {}  # the column of answers: its prefix, and who gave them
    if not people and answer and answer not in verdicts and (who := rater or kind):
        roles = (
            kind and kind != who and frame[kind].dropna().head(1000).map(key).isin(["human", "judge"]).all()
        )
        spreads[answer] = ("", [kind, who] if kind and roles else [who])
    elif len(people) == 1:
        if rater:
            spreads[people[0]] = ("human_", [rater])
        named = first(*_JUDGES)
        verdict = first(*given[1][:1], "verdict", "judge verdict", "judge label", "judge")
        if named and verdict and named != verdict and not _overlap(frame[named], frame[people[0]]):
            spreads[verdict] = ("judge_", [named])
    ids = [*filter(None, dict.fromkeys([item, first(*CRITERIA), *map(first, ("system", *apart))]))]
    if not spreads or not frame.duplicated(ids).any():
        return frame

    items = frame.groupby([columns.categories(frame, name)[0] for name in ids], sort=False)
    row = np.asarray(items.ngroup(), np.intp)
    spent = {*spreads, *(name for _, who in spreads.values() for name in who)}
    rest = frame.drop(columns=list(spent))
    varies = [name for name in rest if _varies(row, columns.factorize(rest[name])[0])]
    if any(name in varies and name not in ids for name in [*people, *verdicts]):
        return frame  # the rows that share an id are different items
    if (empty := columns.categories(frame, item)[0] < 0).any():
        refuse(
            frame, f'column "{item}" is empty in data row {empty.argmax() + 1:,}. Name the item on every row.'
        )
    wide = rest.drop(columns=[name for name in varies if name not in ids]).groupby(row).first()
    made = {answers: _spread(frame, row, item, answers, *how) for answers, how in spreads.items()}
    new = [str(name) for part in made.values() for name in part]
    wide = pd.concat([wide.drop(columns=new, errors="ignore"), *made.values()], axis=1).reset_index(drop=True)
    note = Message("notes.widened", rows=len(frame), items=len(wide), columns=new)
    wide.attrs = {
        **frame.attrs,
        "notes": (*frame.attrs.get("notes", ()), note),
        "spread": {key(answers): list(part.columns) for answers, part in made.items()},
    }
    return wide


def spread(frame: pd.DataFrame, names: Names) -> list[str]:
    """Replace, among the names, a long table's column of answers by the columns that it became."""
    became = frame.attrs.get("spread", {})
    return [new for name in columns.as_list(names) for new in became.get(key(name), [name])]


def _overlap(one: pd.Series, other: pd.Series) -> bool:
    return bool(set(one.dropna().head(1000).map(key)) & set(other.dropna().head(1000).map(key)))


def _varies(row: Index, cells: Codes) -> bool:
    pairs = pd.DataFrame({"row": row, "cell": cells})[cells >= 0].drop_duplicates()
    return bool(pairs["row"].duplicated().any())


def _spread(
    frame: pd.DataFrame, row: Index, item: str, answers: str, prefix: str, who: list[str]
) -> pd.DataFrame:
    parts = [frame[name].astype("str").str.strip().fillna("unnamed") for name in who]
    giver = prefix + (parts[0] if len(parts) == 1 else parts[0] + "_" + parts[1])
    cells, distinct = columns.factorize(frame[answers])
    meaning = np.array([*map(key, distinct), ""], dtype=object)[cells]
    long = pd.DataFrame(
        {"row": row, "who": giver.to_numpy(), "cell": frame[answers].to_numpy(), "key": meaning}
    )
    check_size(8 * (int(row.max()) + 1), giver.nunique())
    long = long[long["key"] != ""].drop_duplicates(["row", "who", "key"])
    if (twice := long.duplicated(["row", "who"])).any():
        at = int(long.index[twice][0])
        refuse(
            frame,
            f"data row {at + 1:,} gives a second, different answer by "
            f'"{giver.iloc[at].removeprefix(prefix)}" '
            f'for the item "{frame[item].iloc[at]}". Keep one row for each item and rater.',
        )
    return long.pivot(index="row", columns="who", values="cell").rename_axis(columns=None)
