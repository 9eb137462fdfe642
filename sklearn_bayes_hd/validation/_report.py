"""The result of a validation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .._rows import Split
from .._scoring import (
    ObservedClasses,
    ObservedTimes,
    Table,
    bootstrap_table,
    mean_over_cohorts,
)
from .._typing import FloatArray, IntArray, Seed
from .._version import __version__
from ._curves import curves_of
from ._held_out import slope_factors
from ._page import as_cells, page_of, section_of
from ._question import Question


@dataclass(eq=False, repr=False)
class Report:
    """The figures of a validation, from :func:`evaluate` or :func:`cross_evaluate`.

    It prints as a table, and a notebook shows its page.

    Parameters
    ----------
    table : dict of ndarray
        Each "metric", its "value", and its "lower" and "upper" limits. With `against`,
        rows such as "AUC difference" follow: the model's figure less the other's. A
        figure that the rows do not define is NaN.
    by_cohort : dict of ndarray or None
        The same for each "cohort", if there are any.
    predictions : ndarray of shape (n_samples,) or (n_samples, n_classes)
        Each row's held-out ``predict_proba`` or ``predict``, averaged over the repeats.
    details : dict
        The counts, the estimator, the version and the seed, as the page states them.
    level : float
        The probability between the limits.
    curves : callable
        Returns the points that :class:`~sklearn_bayes_hd.plotting.ValidationDisplay`
        draws.
    """

    table: Table
    by_cohort: Table | None
    predictions: FloatArray
    details: dict[str, Any]
    level: float
    curves: Callable[[], dict[str, Any]]

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the page: one file, which needs no network.

        Parameters
        ----------
        path : str or path-like
            The file to write. It has a figure if the ``plot`` extra is installed.
        """
        Path(path).write_text(page_of(self), "utf-8", errors="backslashreplace")

    def _repr_html_(self) -> str:
        return section_of(self)

    def __repr__(self) -> str:
        rows = [["", "value", "lower", "upper"], *as_cells(self.table)]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join(
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
            for name, *cells in rows
        )


def report_of(
    question: Question,
    runs: list[list[FloatArray]],
    rng: np.random.Generator,
    model: Any,
    against: Any,
    seed: Seed,
    splits: list[Split],
) -> Report:
    """Score held-out predictions. There are no splits for a model that was fitted."""
    observed, n_rows = question.observed, len(question.patients)
    predictions = np.mean([run[0] for run in runs], axis=0)
    if isinstance(observed, ObservedClasses):
        for of_model in zip(*runs, strict=True):
            observed.warn_if_impossible(np.min(of_model, axis=0))
    else:
        predictions = predictions[:, 0]

    factors = slope_factors(question, runs, splits) if splits else None

    def table_of(rows: IntArray) -> Table:
        return bootstrap_table(
            observed.take(rows),
            [[each[rows] for each in run] for run in runs],
            question.patients[rows],
            question.level,
            rng,
            slope_factors=factors,
            n_rows_in_study=n_rows,
        )

    if question.cohorts is None:
        table, by_cohort = table_of(np.arange(n_rows)), None
    else:
        names = np.unique(question.cohorts)
        members = [np.flatnonzero(question.cohorts == name) for name in names]
        tables = [table_of(rows) for rows in members]
        sizes = np.array([len(np.unique(question.patients[rows])) for rows in members])
        table = mean_over_cohorts(tables, sizes, question.level)
        by_cohort = {"cohort": names.repeat(len(table["metric"]))}
        by_cohort |= {key: np.concatenate([t[key] for t in tables]) for key in table}
    details = _counts(question) | {"Estimator": repr(model)}
    if against is not None:
        details["Against"] = str(against)
    if splits:
        details["Splits"] = len(splits)
    details |= {"Version": f"sklearn-bayes-hd {__version__}", "Seed": str(seed)}
    curves = partial(curves_of, question, runs, bool(splits))
    return Report(table, by_cohort, predictions, details, question.level, curves)


def _counts(question: Question) -> dict[str, Any]:
    observed, patients = question.observed, question.patients
    counts: dict[str, Any] = {
        "Rows": len(patients),
        "Patients": int(patients.max()) + 1,
    }
    if question.cohorts is not None:
        counts["Cohorts"] = len(np.unique(question.cohorts))
    if isinstance(observed, ObservedClasses):
        for name, n in zip(observed.classes, observed.target.sum(axis=0), strict=True):
            counts[f"Rows of class {name}"] = int(n)
        if observed.positive is not None:
            counts["Class of the cases"] = observed.classes[observed.positive]
    elif isinstance(observed, ObservedTimes):
        counts["Events"] = int(observed.event.sum())
        if question.pos_label is not None:
            counts["Cause"] = question.pos_label
            counts["Other events"] = int(observed.has_ended.sum()) - counts["Events"]
    return counts
