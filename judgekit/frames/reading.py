"""A table and its options, read into a Sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from judgekit import answers, limits
from judgekit.analysis import validation
from judgekit.analysis.design import Categories
from judgekit.analysis.policy import Policy
from judgekit.analysis.sample import Sample
from judgekit.answers.base import MISSING, SKIP, AnswerType
from judgekit.errors import InputError, UnknownOptionError, suggest
from judgekit.frames import coding, columns, design, grades, narrowing, recorded, roles
from judgekit.frames.columns import Table, refuse
from judgekit.frames.loading import files, load
from judgekit.frames.long import spread
from judgekit.frames.options import Cell, Names, TableOptions
from judgekit.messages import Message, option
from judgekit.results import Written, view
from judgekit.stats.engine import Codes, Index, Values


@dataclass(frozen=True)
class TableSample:
    """A Sample, with the table that it was read from."""

    sample: Sample
    frame: pd.DataFrame
    roles: roles.Roles
    files: list[Path]
    """Those that the table was read from."""
    given: Mapping[str, Any]
    """The caller's options."""
    own: Mapping[str, Any]
    """Those that read `frame`, which in a rubric holds one criterion."""
    of: Cell | None = None
    """The label whose rate the caller asked for."""

    def scores(self) -> dict[str, Values]:
        """Read the columns that the option `score` names."""
        found = {}
        for name in self.scored:
            if self.sample.answer.positive_code is None:
                refuse(
                    self.frame,
                    f'which label does a high "{name}" stand for? Name it with {option("positive")}. '
                    "To compare the numbers with people's grades, give the column as "
                    f"{option('judge')}, with {option('scale', 'interval')}.",
                )
            found[str(name)] = score = columns.numbers(self.frame, name)
            if np.isnan(score[self.sample.counted]).all():
                refuse(
                    self.frame, f'no row has both a label and a score in "{name}". Score the labelled items.'
                )
        return found

    def unjudged(self, name: str) -> str:
        """Return the column that a name means, which must hold neither labels nor verdicts."""
        name = columns.column(self.frame, name)
        if name in (*self.roles.humans, *self.roles.judges, *columns.named(self.frame, "judge")):
            refuse(
                self.frame,
                f'column "{name}" holds labels or verdicts. The judged variable is already in the model; '
                "name another column.",
            )
        return name

    def require_labels(self) -> None:
        """Refuse a table in which no judge can be held against a label."""
        sample, answered = self.sample, self.sample.label != MISSING
        by_model = [note for note in sample.notes if note.code == "notes.by_model"]
        if by_model and not answered.any():
            refuse(self.frame, f"no label is a person's. {by_model[0]} Have people label a sample.")
        if not answered.any():
            names = " or ".join(f'"{name}"' for name in sample.raters)
            refuse(
                self.frame,
                f"no row has a label in {names}. {roles.how_to_start(self.frame)}",
            )
        if sample.judges and not any(sample.judged(name)[answered].any() for name in sample.judges):
            refuse(
                self.frame,
                f'no row has both a label and a verdict in "{sample.judges[0]}". Have the judge and people '
                "answer for the same items.",
            )

    @property
    def used(self) -> dict[str, list[str]]:
        """The columns that were read, by their role."""
        found = {"human": self.roles.humans, "judge": self.roles.judges, "score": self.scored}
        return {role: [*map(str, names)] for role, names in found.items() if names}

    @property
    def reading_notes(self) -> list[Message]:
        """What was assumed about the files, such as how they are joined."""
        return list(self.frame.attrs.get("notes", ()))

    @property
    def scored(self) -> list[str]:
        return [columns.column(self.frame, one) for one in columns.as_list(self.given.get("score"))]

    @property
    def report(self) -> Callable[..., Written]:
        return lambda file, **how: view("of_table:write")(self, file, **how)


def read(
    table: Table,
    given: Mapping[str, Any],
    *,
    need_human: bool = True,
    need_judge: bool = True,
    validating: bool = False,
    studied: Sequence[str] = (),
) -> TableSample:
    """Read a table under the `given` TableOptions, which may include `score`.

    When `validating`, slices that do not decide are read too, and so are judges added to a study's frame.
    `studied` are the columns that the judged variable is related to.
    """
    given = {name: value for name, value in given.items() if value is not None}
    frame, own = narrowing.only(load(table, given), given)
    options, score = recorded.options(frame, own, validating, studied), own.get("score")
    kind, policy = _kind(options, score), _policy(options)
    human, judge = spread(frame, options.get("human")), spread(frame, options.get("judge"))
    # Generated pieces are their judge's whole answer, so a column of verdicts says nothing more.
    if kind.in_pieces:
        found = replace(roles.find(frame, human, None, need_human, need_judge=False), judges=[])
        names = judge[:1] or ["generated"]
    else:
        found = roles.find(frame, human, judge, need_human, need_judge, score)
        names = found.judges
    if kind.raters_write:
        found = replace(found, humans=[found.consensus], consensus=None) if found.consensus else found
        answer, notes = kind(), found.notes
        codes, overlaps = coding.code_lists(frame, found, answer)
    else:
        (answer, codes, notes), overlaps = coding.code_labels(frame, found, kind, options), {}
    if not len(frame):
        refuse(frame, "the table has no rows. Give one with a row for each item.")
    answer, codes, label, ties, tied = _agreed(frame, found, answer, codes)
    if tied is None:
        label, tied = recorded.ties(frame, answer, label)
    recorded.check_labels(frame, label)
    if "jk_skip" in frame.columns:
        label = np.where(columns.flags(frame, "jk_skip") & (label < 0), SKIP, label)
    sample = Sample(
        answer=answer,
        label=label,
        judges=[str(name) for name in names],
        verdicts={str(name): codes[name] for name in found.judges},
        design=design.declared(frame, label, options),
        policy=policy,
        overlaps=overlaps,
        raters={str(name): codes[name] for name in found.raters},
        ties=ties,
        tied=tied,
        adjudicated=found.consensus is not None,
        slices=slices(frame, options.get("by")) if validating or policy.max_slice_bias is not None else {},
        signals=signals(frame, options.get("signal")),
        notes=notes,
        file=frame.attrs.get("source", ""),
    )
    sample = _noting_overrides(design.completed(frame, sample, options, studied), frame, options)
    if "scale" not in options:
        sample = grades.as_classes(frame, sample)
    return TableSample(sample, frame.copy(deep=False), found, files(table), given, own)


def check_names(options: Mapping[str, object], *refused: str) -> None:
    """Refuse a keyword that is no table option, or that the calling function cannot honour."""
    known = [name for name in TableOptions.__annotations__ if name not in refused]
    for name in options:
        if name not in known:
            raise UnknownOptionError(f'There is no option "{name}". {suggest(name, known)}')


def slices(frame: pd.DataFrame, by: Names) -> dict[str, Categories]:
    """Read the columns that results are sliced by."""
    found = {columns.column(frame, name): columns.categories(frame, name) for name in columns.as_list(by)}
    for name, (_, values) in found.items():
        if len(values) > limits.SLICES:
            refuse(
                frame,
                f'column "{name}" has {len(values):,} values, and the limit for {option("by")} is '
                f"{limits.SLICES}. Slice by a coarser column.",
            )
    return found


def signals(frame: pd.DataFrame, names: Names) -> dict[str, Categories]:
    """Read the columns that may predict the label, with their cells as they are."""
    found = (columns.column(frame, name) for name in columns.as_list(names))
    return {str(name): columns.factorize(frame[name]) for name in found}


def _kind(options: TableOptions, score: Names) -> type[AnswerType]:
    scale = options.get("scale") or "nominal"
    if scale not in answers.FOR_TABLES:
        raise InputError(f'There is no scale "{scale}". {suggest(scale, answers.FOR_TABLES)}')
    kind, selected = answers.FOR_TABLES[scale], options.get("selected_on") == "human"
    if selected and (score or not kind.verdict_is_label):
        needs = option("score") if score else option("scale", scale)
        raise InputError(
            f"{needs} needs labels that were drawn at random. Leave out {option('selected_on')}."
        )
    about_labels = ("positive", "labels", "map", "merge", "exclude", "empty", "by")
    if kind.raters_write and (score or any(options.get(name) not in (None, [], ()) for name in about_labels)):
        raise InputError(
            f"{option('scale', scale)} takes no options about labels, slices or scores. Leave them out."
        )
    return kind


def _noting_overrides(sample: Sample, frame: pd.DataFrame, options: TableOptions) -> Sample:
    """Note each limit that is looser than the policy which the frame carries, or the caller gave."""
    carried: Mapping[str, Any] = recorded.options(frame, {}, False)
    if "loosened" in carried:
        sample = replace(sample, notes=[Message("policy.carried", said=carried["loosened"]), *sample.notes])
    policy = carried.get("policy") or options.get("policy")
    changes = sample.policy.loosened_from(policy) if policy else {}
    if (
        not policy
        or not changes
        or not any(sample.judged(one)[sample.label >= 0].any() for one in sample.judges)
    ):
        return sample
    earlier = validation.best_judge(replace(sample, policy=policy))
    assert earlier is not None
    note = Message("policy.overridden", changes=changes, today=earlier.status)
    return replace(sample, notes=[note, *sample.notes])


def _policy(options: TableOptions) -> Policy:
    """Return the policy, with min_kappa and max_bias overridden where given."""
    if not isinstance(options.get("policy") or Policy(), Policy):
        raise InputError("policy= takes a Policy, such as judgekit.Policy(min_kappa=0.7).")
    overridden: dict[str, Any] = {
        name: options.get(name) for name in ("min_kappa", "max_bias") if name in options
    }
    return Policy(**msgspec.structs.asdict(options.get("policy") or Policy()) | overridden)


def _agreed(
    frame: pd.DataFrame, found: roles.Roles, answer: AnswerType, codes: dict[str, Codes]
) -> tuple[AnswerType, dict[str, Codes], Codes, int, Codes | None]:
    """Give each row one label: the table's own consensus where it has one, and otherwise the raters'.

    Returns the answer type and the codes, which gain any new means, the labels, the number of ties, and
    the tied labels.
    """
    raters = [codes[name] for name in found.raters]
    if found.consensus is None and len(raters) == 1:
        return answer, codes, raters[0], 0, None
    label = (
        np.full(len(frame), MISSING, np.int32) if found.consensus is None else codes[found.consensus].copy()
    )
    if not raters:
        return answer, codes, label, 0, None
    rows = np.flatnonzero((label == MISSING) & np.logical_or.reduce([one != MISSING for one in raters]))

    def sort_keys(some: Index) -> list[np.ndarray]:
        others = frame.iloc[rows[some]].drop(columns=[*found.raters, *found.judges])
        lots = pd.util.hash_pandas_object(others.astype(str).assign(jk_lot=0), index=False).to_numpy()
        return [lots, *(codes[name][rows[some]] for name in found.judges)]

    consensus = answer.combine(np.stack([one[rows] for one in raters]), sort_keys)
    if consensus.widened:
        answer, recode = consensus.widened
        label, codes = recode[label], {name: recode[one] for name, one in codes.items()}
    label[rows] = np.where(consensus.label >= 0, consensus.label, SKIP)
    tied = None
    if consensus.tied is not None:
        tied = np.full((len(frame), consensus.tied.shape[1]), MISSING, np.int32)
        tied[rows] = consensus.tied
        label = np.where(tied[:, 0] >= 0, tied[:, 0], label)
    return answer, codes, label, consensus.ties, tied
