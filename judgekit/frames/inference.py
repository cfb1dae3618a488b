"""`judgekit.compare`, `correlate` and `regress`: gated, and corrected with the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from judgekit.analysis.design import Categories
from judgekit.analysis.inference import JudgedVariable
from judgekit.analysis.results import Inference
from judgekit.analysis.validation import best_judge
from judgekit.answers import spelling
from judgekit.errors import InputError
from judgekit.frames import columns, narrowing, reading
from judgekit.frames.columns import Table, refuse
from judgekit.frames.loading import load
from judgekit.frames.options import Cell, Names, TableOptions
from judgekit.stats import effects
from judgekit.stats.engine import Values


def compare(  # type: ignore[misc]  # `by` is the table option too: the classes are slices at the gate
    table: Table,
    by: str | None = None,
    *,
    value: str | None = None,
    of: Cell | None = None,
    **options: Unpack[TableOptions],
) -> Inference:
    """Compare the judged variable between classes, by the difference in means and by Cliff's δ.

    Parameters
    ----------
    table : DataFrame, str or Path
        As for `validate`, with the pool's unlabelled rows.
    by : str, optional
        The column of classes. Each pair is compared, with the judge corrected within each class.
    value : str, optional
        In place of `by`: a column of numbers, compared between the items that have the label and the others.
    of : str, number or bool, optional
        The label whose presence is the judged variable. By default the positive one, or the grade itself.
    **options
        How the table is read, and the policy.

    Returns
    -------
    Inference

    Raises
    ------
    WithheldError
        Unless the judge is admitted.
    """
    if (by is None) == (value is None):
        raise InputError(
            "Give either by= (classes to compare on the judged variable) or value= (a column to compare)."
        )
    read = _Covariates(table, {**options, "by": by}, of, columns.as_list(value))
    if by is None:
        return read.variable.against(read.numbers(str(value))).reporting(read.source.report)
    return read.variable.between(by, read.classes(by)).reporting(read.source.report)


def correlate(
    table: Table, column: str, *, of: Cell | None = None, **options: Unpack[TableOptions]
) -> Inference:
    """Correlate the judged variable with a column, by Spearman's ρ.

    Parameters
    ----------
    table : DataFrame, str or Path
        As for `compare`.
    column : str
        A column of numbers.
    of : str, number or bool, optional
        As for `compare`.
    **options
        How the table is read, and the policy.

    Returns
    -------
    Inference

    Raises
    ------
    WithheldError
        Unless the judge is admitted.
    """
    read = _Covariates(table, options, of, [column])
    x = read.numbers(column)
    terms = read.variable.terms(
        [column],
        "spearman",
        ~np.isnan(x),
        lambda at, y, w: effects.spearman(x[at], y, w),
        read.variable.confined({column: x}),
    )
    return read.variable.result(terms).reporting(read.source.report)


def regress(
    table: Table,
    predictors: Names = None,
    *,
    outcome: str | None = None,
    model: Literal["linear", "logistic"] = "linear",
    of: Cell | None = None,
    **options: Unpack[TableOptions],
) -> Inference:
    """Regress the judged variable on columns, or an outcome on those and the judged variable.

    Parameters
    ----------
    table : DataFrame, str or Path
        As for `compare`.
    predictors : str or list of str, optional
        Columns. One of words gets a term for each class but its first, and is sliced by at the gate.
    outcome : str, optional
        A column of numbers to predict. The judged variable is then a predictor.
    model : {"linear", "logistic"}, default "linear"
        Least squares, or logistic regression, whose coefficients are log odds.
    of : str, number or bool, optional
        As for `compare`.
    **options
        How the table is read, and the policy.

    Returns
    -------
    Inference

    Raises
    ------
    WithheldError
        Unless the judge is admitted.
    """
    if model not in ("linear", "logistic"):
        raise InputError(f'There is no model "{model}". The choices are: linear, logistic.')
    table, fit = load(table, options.get("human"), options.get("judge")), getattr(effects, model)
    frame = narrowing.only(table, options)[0]
    of_words = [
        name for name in columns.as_list(predictors) if not _numeric(frame[columns.column(frame, name)])
    ]
    read = _Covariates(
        table,
        {**options, "by": [*columns.as_list(options.get("by")), *of_words]},
        of,
        columns.as_list(predictors),
    )
    terms, variable = {"intercept": np.ones(len(frame))}, read.variable
    confined = set[str]()
    for name in columns.as_list(predictors):
        if name in of_words:
            codes, names = classes = read.classes(name)
            variable.check_classes(name, classes)
            own = {
                f"{name}={one}": np.where(codes < 0, np.nan, codes == at)
                for at, one in enumerate(names)
                if at
            }
            baseline = codes == 0
        else:
            own = {name: read.numbers(name)}
            baseline = (own[name] == 0) & np.isin(own[name][~np.isnan(own[name])], (0, 1)).all()
        terms |= own
        confined |= (
            {"intercept", *own} if variable.sample.in_one_cluster(baseline) else variable.confined(own)
        )
    x, names = np.column_stack(list(terms.values())), list(terms)
    whole = ~np.isnan(x.sum(1))
    if outcome is None:
        if model == "logistic":
            variable.require_binary("A logistic model predicts")
        found = variable.terms(names, "coefficient", whole, lambda at, y, w: fit(x[at], y, w), confined)
    else:
        target = read.numbers(outcome)
        whole &= ~np.isnan(target)
        if model == "logistic" and not np.isin(target[whole], (0, 1)).all():
            refuse(frame, f'a logistic model needs "{outcome}" to be 0 or 1, or true or false. Recode it.')
        names.append(variable.of or variable.judge)
        confined |= variable.confined({names[-1]: variable.judged.label})
        found = variable.terms(
            names,
            "coefficient",
            whole,
            lambda at, y, w: fit(np.column_stack([x[at], y]), target[at], w),
            confined,
        )
    return variable.result(found).reporting(read.source.report)


def _numeric(cells: pd.Series) -> bool:
    """Tell whether most of a column's cells are numbers or truth values."""
    keys = [spelling.key(cell) for cell in columns.factorize(cells.dropna().head(1000)).names]
    numbers = sum(
        spelling.number(one.removesuffix("%")) is not None or one in ("true", "false") for one in keys
    )
    return 2 * numbers > len(keys) and not isinstance(cells.dtype, pd.CategoricalDtype)


class _Covariates:
    """The judged variable of a table whose judge is admitted, and the table's other columns."""

    def __init__(
        self, table: Table, options: Mapping[str, Any], of: Cell | None, studied: Sequence[str]
    ) -> None:
        reading.check_names(options, *["selected_on"] * (options.get("selected_on") != "random"))
        self.source = source = replace(reading.read(table, options, studied=studied), of=of)
        self.frame = source.frame
        source.require_labels()
        if source.sample.design.count is not None:
            refuse(
                self.frame,
                'this needs a row for each item, and "jk_count" stands for many. Give the whole table.',
            )
        judge = best_judge(source.sample)
        assert judge is not None
        self.variable = JudgedVariable(source.sample, judge, of)

    def _unjudged(self, name: str) -> str:
        name, found = columns.column(self.frame, name), self.source.roles
        if name in (*found.humans, *found.judges, *columns.named(self.frame, "judge")):
            refuse(
                self.frame,
                f'column "{name}" holds labels or verdicts. The judged variable is already in the model; '
                "name another column.",
            )
        return name

    def numbers(self, name: str) -> Values:
        return columns.numbers(self.frame, self._unjudged(name))

    def classes(self, name: str) -> Categories:
        return columns.categories(self.frame, self._unjudged(name))
