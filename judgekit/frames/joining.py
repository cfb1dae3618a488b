"""A table of verdicts and a table of labels, joined by id."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from judgekit.answers.spelling import key, label_text
from judgekit.frames import columns
from judgekit.frames.blanks import SEEN
from judgekit.frames.columns import refuse
from judgekit.frames.long import widened
from judgekit.frames.sources import by_people
from judgekit.messages import Message, option
from judgekit.words import listed

_PARTS = ("system", "criterion")  # with the id, these say which output a row is about, and what was asked
_SYSTEMS = ("model", "provider", "variant", "arm")
_ANSWER = re.compile(
    r"(\w+ )?(label|verdict|rating|grade|score|value|gold|truth|pred|prediction|annotation|decision)s?"
)
_TEXTS = ("input", "question", "prompt", "text", "output", "response")
_ID = re.compile(r".*\b(u?u?id|key)")


def joined(verdicts: pd.DataFrame, labels: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """Return the rows of the verdicts with their labels, and then the labels that have no verdict.

    Neither kind of lone row is dropped: the first is of the pool, and the second has a missing verdict.
    """
    verdicts, labels = _with_index(verdicts, "the first table"), _with_index(labels, "the second table")
    for empty in (one for one in (verdicts, labels) if not len(one)):
        refuse(empty, "the table has no rows. Give one with a row for each item.")
    if _judged(labels, options) > _judged(verdicts, options):
        verdicts, labels = labels, verdicts
    labels = _with_system(verdicts, labels)
    apart = [name for name in _SYSTEMS if columns.first(verdicts, name) and columns.first(labels, name)]
    verdicts = by_people(verdicts, holding(verdicts, "human", options))
    unmarked = [name for name in labels.columns if _ANSWER.fullmatch(key(name))]
    labels = by_people(labels, holding(labels, "human", options) or unmarked)
    verdicts, labels = widened(verdicts, options, apart), widened(labels, options, apart)
    files = [str(one.attrs["source"]) for one in (verdicts, labels)]
    notes = [*dict.fromkeys(note for one in (verdicts, labels) for note in one.attrs.get("notes", ()))]
    attrs = {
        **labels.attrs,
        **verdicts.attrs,
        "source": " and ".join(files),
        "repeated": (*verdicts.attrs.get("repeated", ()), *labels.attrs.get("repeated", ())),
    }
    ours, theirs = _id_columns(verdicts, labels, options.get("id"))
    judge = _unmarked_answers(verdicts, ours, "judge", options, labels)
    human = _unmarked_answers(labels, theirs, "human", options, verdicts)
    notes += [Message("notes.taken_as", column=old, file=files[0], name=new) for old, new in judge.items()]
    notes += [Message("notes.taken_as", column=old, file=files[1], name=new) for old, new in human.items()]
    verdicts, labels = verdicts.rename(columns=judge), labels.rename(columns=human)
    if key(theirs) != key(ours):
        labels = labels.drop(columns=columns.first(labels, ours), errors="ignore")
    spelled = {key(name): name for name in verdicts.columns} | {key(theirs): ours}
    labels = labels.rename(columns=lambda name: spelled.get(key(name), name))
    people = holding(labels, "human", options) or columns.named(labels, "human")
    labels = labels[labels[people].notna().any(axis=1) | labels[ours].notna()]

    verdicts, labels = (_without_copies(one, ours) for one in (verdicts, labels))
    labels = _by_criterion(labels, verdicts, ours, people) if people else labels
    people = [name for name in labels if name in people or name in columns.named(labels, "human")]
    on = _keys(verdicts, labels, ours, [*people, *holding(verdicts, "judge", options)])
    labels = labels.assign(**{SEEN: True}) if options.get("empty") else labels
    partner = _partners(verdicts, labels, on)
    _check_texts(verdicts.iloc[partner[partner >= 0]], labels[partner >= 0], on)
    if not options.get("id"):
        _check_other_ids(verdicts, labels, partner, on)
    frame = _merged(verdicts, labels, partner, people, ours)
    matched = int((partner >= 0).sum())
    counts = {"matched": matched, "unlabelled": len(verdicts) - matched, "unjudged": len(labels) - matched}
    frame.attrs = attrs | {
        "notes": (*notes, Message("notes.joined", verdicts=files[0], labels=files[1], on=on, **counts)),
        "joined_on": on,
        "renamed": {"judge": judge, "human": human},
    }
    return frame


def holding(frame: pd.DataFrame, role: str, options: Mapping[str, Any]) -> list[str]:
    """List the table's columns of labels or of verdicts: those that were named, or else `role…`."""
    named = columns.as_list(options.get(role))
    if not named:
        return columns.named(frame, role)
    became = frame.attrs.get("spread", {})
    found = (columns.first(frame, new) for name in named for new in became.get(key(name), [name]))
    return [name for name in found if name]


def _judged(frame: pd.DataFrame, options: Mapping[str, Any]) -> tuple[bool, bool, int]:
    """Rank a table by how plainly its columns' names say that it is the one with the verdicts."""
    words = {key(name).rpartition(" ")[2].removesuffix("s") for name in frame.columns}
    leaning = bool(words & {"verdict", "pred", "prediction"}) - bool(words & {"gold", "truth", "annotation"})
    return bool(holding(frame, "judge", options)), not holding(frame, "human", options), leaning


def _with_index(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Make a column of a named index, such as a JSON object's keys, and name a DataFrame for messages."""
    frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame.columns)
    frame.attrs = {"source": name, **frame.attrs}
    return frame


def _with_system(verdicts: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Find the labels' column of systems by its cells, since it may go by another name, such as `model`."""
    if "system" not in verdicts or columns.first(labels, "system"):
        return labels
    alike = [name for name in labels if labels[name].head(1000).isin(verdicts["system"]).mean() > 0.5]
    return labels.rename(columns={alike[0]: "system"}) if len(alike) == 1 else labels


def _by_criterion(labels: pd.DataFrame, verdicts: pd.DataFrame, ids: str, people: list[str]) -> pd.DataFrame:
    """Give labels that have a row for each criterion a column for each, if the verdicts have that form."""
    criterion = columns.first(labels, "criterion")
    on = [ids, *filter(None, [columns.first(labels, "system")]), criterion]
    if (
        not criterion
        or criterion in verdicts
        or labels.duplicated(on).any()
        or labels[on].isna().any(axis=None)
    ):
        return labels
    wide = labels.pivot(index=on[:-1], columns=criterion, values=people)
    wide = wide.set_axis(["_".join(map(str, pair)) for pair in wide.columns], axis=1).reset_index()
    wide.attrs = labels.attrs
    return wide


def _id_columns(verdicts: pd.DataFrame, labels: pd.DataFrame, given: str | None) -> tuple[str, str]:
    """Find each table's column of ids. The rows' order is never relied on."""
    tables = (verdicts, labels)
    usual = [[name for name in one.columns if columns.IDS.fullmatch(key(name))] for one in tables]
    own = [columns.first(one, *columns.KEYS, *names) for one, names in zip(tables, usual, strict=True)]
    if given:
        ours, _, theirs = given.partition("=")
        found = [columns.first(verdicts, given, ours), columns.first(labels, given, theirs or ours)]
        if not any(found):
            columns.column(verdicts, ours)
        return (
            found[0] or own[0] or columns.column(verdicts, ours),
            found[1] or own[1] or columns.column(labels, theirs or ours),
        )
    shared = [name for name in verdicts.columns if columns.first(labels, name)]
    others = [name for name in shared if not _ANSWER.fullmatch(key(name)) and key(name) not in _PARTS]
    for names in (
        [name for name in shared if key(name) == "item id"],
        [name for name in shared if name in usual[0]],
        [name for name in shared if _ID.fullmatch(key(name))] if not all(own) else [],
        [name for name in others if not key(name).startswith(("column ", "unnamed"))] if not all(own) else [],
    ):
        if len(names) == 1:
            return names[0], columns.first(labels, names[0])
    if not all(own):
        refuse(
            labels,
            f"which column says what item of {verdicts.attrs['source']} a row is about? Name it with "
            f"{option('id', 'COLUMN')}, or with {option('id', 'FIRST=SECOND')} if its names differ. "
            f"Both tables have {listed([*map(str, shared)], 20) or 'no column of one name'}.",
        )
    return own[0], own[1]


def _unmarked_answers(
    frame: pd.DataFrame, ids: str, role: str, options: Mapping[str, Any], other: pd.DataFrame
) -> dict[str, str]:
    """Give a name that says their role to the columns which only their file marks as labels or verdicts."""
    found = holding(frame, role, options)
    if found or options.get(role):
        rival = holding(other, "judge" if role == "human" else "human", options)
        found = [name for name in found if key(name) in map(key, rival)]
    elif role == "human" and "spread" in frame.attrs:  # a long table's raters
        found = [name for names in frame.attrs["spread"].values() for name in names]
    elif role == "human" or "score" not in options:
        rest = [name for name in frame.columns if name != ids and key(name) not in _PARTS]
        found = rest if len(rest) == 1 else [name for name in rest if _ANSWER.fullmatch(key(name))]
        criteria = [name for name in rest if role == "human" and columns.first(other, f"judge_{name}")]
        found = criteria or (found if len(found) == 1 else [])
    return {name: f"{role}_{name}" for name in found}


def _without_copies(frame: pd.DataFrame, ids: str) -> pd.DataFrame:
    repeated = frame[ids].duplicated(keep=False) & frame[ids].notna()
    copies = frame[repeated].astype(str).duplicated()
    return frame.drop(index=copies.index[copies])


def _keys(verdicts: pd.DataFrame, labels: pd.DataFrame, ids: str, answers: list[str]) -> list[str]:
    """Return the columns to join on: the id, and what tells apart the rows that share one."""
    shared = [name for name in verdicts.columns if name in labels and name not in (ids, *answers)]
    on = [ids, *(name for name in shared if key(name) in _PARTS)]
    known = verdicts[verdicts[ids].notna()]
    if known.duplicated(on).any():
        on += [name for name in shared if not known[[*on, name]].astype(str).duplicated().any()][:1]
    return on


def _partners(verdicts: pd.DataFrame, labels: pd.DataFrame, on: list[str]) -> np.ndarray:
    """Return, for each row of the labels, the place of its row of verdicts, or -1."""
    codes = pd.DataFrame({name: _codes(verdicts[name], labels[name]) for name in on})
    empty = (codes < 0).to_numpy()[len(verdicts) :]
    if empty.any():
        row, name = np.argwhere(empty)[0]
        refuse(labels, f'column "{on[name]}" is empty in data row {labels.index[row] + 1:,}. Fill it in.')
    ours, theirs = np.split(codes.groupby(on, sort=False).ngroup().to_numpy(), [len(verdicts)])
    counts = np.bincount(ours, minlength=len(codes))
    for bad, frame, way_out in (
        (
            counts[theirs] > 1,
            verdicts,
            'Keep one, or give both tables a column that tells these rows apart, such as "system"',
        ),
        (np.bincount(theirs)[theirs] > 1, labels, 'Keep one, or say in a column "rater" who gave each label'),
    ):
        if bad.any():
            item = " and ".join(f'"{name}" is "{labels[name].iloc[bad.argmax()]}"' for name in on)
            refuse(frame, f"there are several rows where {item}. {way_out}.")
    place = np.full(len(codes), -1)
    place[ours] = np.arange(len(verdicts))
    if not (place[theirs] >= 0).any():
        first = [" / ".join(map(str, one[on].head(1).to_numpy().ravel())) for one in (verdicts, labels)]
        refuse(
            labels,
            f"no row has the {listed(on)} of a row of {verdicts.attrs['source']}: the first there is "
            f'"{first[0][:60]}", and here "{first[1][:60]}". Name the column of ids with {option("id")}, '
            "or spell them alike in both files.",
        )
    return np.asarray(place[theirs])


def _codes(ours: pd.Series, theirs: pd.Series) -> np.ndarray:
    """Code the ids of both tables alike, with -1 for an empty one.

    A spreadsheet turns 007 into 7 or 7.0, so such spellings are one id, unless a table tells them apart.
    """
    sides = [
        (one if one.dtype == "str" else one.map(label_text, na_action="ignore").astype("str")).str.strip()
        for one in (ours, theirs)
    ]
    if not sides[1].isin(sides[0]).all():
        loose = [one.str.lower().str.replace(r"^0*(\d+)(?:[.,]0+)?$", r"\1", regex=True) for one in sides]
        if all(new.nunique() == old.nunique() for new, old in zip(loose, sides, strict=True)):
            sides = loose
    return np.asarray(pd.factorize(pd.concat(sides).replace("", None))[0])


def _check_texts(verdicts: pd.DataFrame, labels: pd.DataFrame, on: list[str]) -> None:
    """Refuse ids that pair different items, as do the row numbers of two runs."""
    for name in (one for one in verdicts.columns if one in labels and key(one) in _TEXTS and one not in on):
        pairs = zip(verdicts[name].head(1000), labels[name].head(1000), strict=True)
        texts = [
            [re.sub(r"\W", "", str(one)).lower() for one in pair]
            for pair in pairs
            if all(map(pd.notna, pair))
        ]
        if 2 * sum(not (one in other or other in one) for one, other in texts) > len(texts):
            refuse(
                labels,
                f'most rows have another "{name}" than the row of {verdicts.attrs["source"]} with their '
                f'"{on[0]}". Name the right ids with {option("id")}; or if these are, remove "{name}" here.',
            )


def _check_other_ids(
    verdicts: pd.DataFrame, labels: pd.DataFrame, partner: np.ndarray, on: list[str]
) -> None:
    """Ask which ids are meant, if another column that both tables have would pair the rows otherwise."""
    for name in (one for one in verdicts.columns if one in labels and one not in on):
        if labels[name].head(1000).astype(str).duplicated().any():
            continue
        ours, theirs = np.split(_codes(verdicts[name], labels[name]), [len(verdicts)])
        found = (partner >= 0) & (theirs >= 0) & np.isin(theirs, ours)
        moved = int((ours[partner[found]] != theirs[found]).sum())
        counts_rows = pd.to_numeric(labels[name], errors="coerce").le(max(len(verdicts), len(labels))).all()
        if 2 * moved > len(labels) and pd.Series(ours).is_unique and not counts_rows:
            refuse(
                labels,
                f'"{on[0]}" and "{name}" pair its rows with different rows of {verdicts.attrs["source"]}. '
                f"Which names the items? Add {option('id', name)} or {option('id', on[0])}.",
            )


def _merged(
    verdicts: pd.DataFrame, labels: pd.DataFrame, partner: np.ndarray, people: list[str], ids: str
) -> pd.DataFrame:
    """Put the rows together. Where both tables have a column, the labels' only fills its gaps."""
    rows = np.where(partner >= 0, partner, len(verdicts) + np.cumsum(partner < 0) - 1)
    index = pd.RangeIndex(len(verdicts) + int((partner < 0).sum()))
    ours, theirs = verdicts.reset_index(drop=True).reindex(index), labels.set_axis(rows).reindex(index)
    judges = columns.named(ours, "judge")
    for name in theirs.columns:
        if name not in ours:
            ours[name] = theirs[name]
        elif name not in judges:
            both = ours[name].notna() & theirs[name].notna() & (name in people)
            differ = ours[name][both].map(key).to_numpy() != theirs[name][both].map(key).to_numpy()
            if differ.any():
                refuse(
                    labels,
                    f'"{name}" gives the item "{ours[ids][both].iloc[differ.argmax()]}" another label '
                    f"than in {verdicts.attrs['source']}. Rename one column, as to human_2, or correct it.",
                )
            ours[name] = ours[name].astype(object).where(ours[name].notna(), theirs[name])
    return ours
