"""The inner folds of every estimator, which keep related rows on the same side."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._input import check_int
from .._typing import IntArray
from .._warnings import warn
from ._near_duplicates import near_duplicates_of
from ._rows import Rows

Split = tuple[IntArray, IntArray]

_DEFAULT_FOLDS = 5


def check_cv_parameter(cv: Any) -> None:
    """Require what scikit-learn takes for `cv`."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        try:
            check_int(cv, "cv", low=2, also=(None,))
        except (TypeError, ValueError) as error:
            raise type(error)(
                "cv must be an integer >= 2, a splitter or an iterable of (train, "
                f"test) pairs; got {cv!r}."
            ) from None


def relatives_of(rows: Rows, copies: IntArray | None = None) -> IntArray:
    """Return a number for each row, which only its relatives share.

    Those are its group, or else its near-duplicates, and its copies.
    """
    copies = rows.copies if copies is None else copies
    if rows.groups is not None:
        return _join(np.unique(rows.groups, return_inverse=True)[1], copies)
    joined, strata = _join(near_duplicates_of(rows), copies), rows.outcome.strata
    # Rows that make up most of a class are alike because they are that class.
    counts = sparse.coo_array((np.ones(len(strata)), (joined, strata))).toarray()
    is_class = np.any(2 * counts > np.maximum(counts.sum(axis=0), 2), axis=1)
    return _join(np.where(is_class[joined], copies, _firsts(joined)), copies)


def stratified_folds(
    y: IntArray, groups: IntArray, n_folds: int, rng: np.random.Generator | None = None
) -> IntArray:
    """Return each row's fold. Groups stay whole, and are dealt out by their mean class.

    With fewer groups than folds, the last folds are empty. With no `rng`, the order of
    the rows decides. `StratifiedGroupKFold` would take longer than a small fit does.
    """
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    tie_break = first if rng is None else rng.permutation(len(first))
    fold_of_group = np.empty(len(first), dtype=np.intp)
    order = np.lexsort((tie_break, -sizes, np.bincount(group, y) / sizes))
    fold_of_group[order] = np.arange(len(first)) % n_folds
    return fold_of_group[group]


def inner_splits(
    cv: Any, rows: Rows, relatives: IntArray, rng: np.random.Generator
) -> list[Split]:
    """Return the training and held-out rows of each split."""
    y = rows.outcome.strata
    if cv is None or isinstance(cv, Integral):
        n_folds = min(int(cv or _DEFAULT_FOLDS), len(y))
        folds = stratified_folds(y, relatives, n_folds, rng)
        splits = [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in np.unique(folds)
        ]
    else:
        whole = rows.whole or rows  # The user's splits count all the rows.
        if hasattr(cv, "split"):
            cv = cv.split(whole.by_row, whole.outcome.strata, whole.groups)
        patients, alike = np.arange(len(y)), relatives
        if rows.groups is not None:
            patients = np.unique(rows.groups, return_inverse=True)[1]
            alike = rows.copies
        splits = [_kept_apart(_as_indices(s, rows), patients, alike) for s in cv]
    return [(train, test) for train, test in splits if len(test)]


def check_splits(splits: list[Split], y: IntArray, labels: list[Any]) -> None:
    """Raise if held-out rows can test no class, and warn of any that they miss."""
    is_tested = np.zeros(len(labels), dtype=bool)
    for train, test in splits:
        if len(seen := np.unique(y[train])) > 1:
            is_tested[np.intersect1d(seen, y[test])] = True
    # A class of one row can never be tested, which is no fault of the splits.
    untested = np.flatnonzero(~is_tested & (np.bincount(y) > 1))
    if not splits or (len(untested) and not is_tested.any()):
        raise ValueError(
            "No inner fold can test the members: its training rows must hold two "
            "classes, one of which is also held out. Each class needs rows in at "
            "least two groups, and cv must split them."
        )
    if len(untested):
        warn(
            f"No inner fold has rows of class {labels[untested[0]]!r} both in training "
            "and held out, as when one group holds the whole class. The fit cannot "
            "tell that class from its group, and may be overconfident."
        )


def _join(first: IntArray, second: IntArray) -> IntArray:
    """Return the finest grouping that keeps the groups of both whole."""
    n = len(first)
    links = sparse.coo_array((np.ones(n), (first, n + second)), shape=(2 * n, 2 * n))
    return connected_components(links, directed=False)[1][first]


def _firsts(groups: IntArray) -> IntArray:
    """Return the first row of each row's group. Groups are numbered from 0."""
    return np.unique(groups, return_index=True)[1][groups]


def _as_indices(split: Any, rows: Rows) -> Split:
    places = rows.as_given(np.arange(len(rows.y), dtype=float), -1).astype(np.intp)
    try:
        train, test = (
            places[np.asarray(part)] if len(part) else places[:0] for part in split
        )
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"cv must give (train, test) pairs of row indices: {error}."
        ) from None
    return train[train >= 0], np.unique(test[test >= 0])


def _kept_apart(split: Split, patients: IntArray, alike: IntArray) -> Split:
    """Refuse a split that divides a group, and train on no test row's relative."""
    train, test = split
    if np.isin(train, test).any():
        raise ValueError("cv puts a row on both sides of a split.")
    if np.isin(patients[train], patients[test]).any():
        raise ValueError(
            "cv puts rows of one group on both sides of a split. Pass an integer, or "
            "a splitter that uses groups, such as StratifiedGroupKFold."
        )
    return train[~np.isin(alike[train], alike[test])], test
