"""The figures of a validation, with their limits."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, ndtr, stdtrit
from sklearn.utils import check_consistent_length, gen_batches

from .._input import (
    as_generator,
    check_level,
    read_groups,
    read_labels,
    warn_if_misaligned,
)
from .._numerics import ignore_underflow
from .._typing import FloatArray, IntArray, Seed
from ._probabilities import check_proba

_METRICS = ("AUC", "log loss", "Brier score", "calibration slope")
_N_DRAWS, _BATCH_VALUES = 2000, 2**17
_EPSILON = np.finfo(float).eps
_MOST_STEPS = 50


@ignore_underflow
def performance_table(
    y: ArrayLike,
    proba: ArrayLike,
    *,
    against: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    level: float = 0.9,
    random_state: Seed = None,
) -> dict[str, NDArray[Any]]:
    """Return the AUC, log loss, Brier score and calibration slope, with limits.

    The limits tell what many more patients of the same kind would give. For
    cross-validated probabilities they are too narrow. Read more in the
    :ref:`manual <performance>`.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The true labels of rows that the model was not fitted to.
    proba : array-like of shape (n_samples, n_classes) or (n_samples,)
        The output of ``predict_proba``, with columns in the order of the sorted labels,
        or for two classes its second column.
    against : array-like of the same shape, default=None
        Another model's probabilities for the same rows.
    groups : array-like of shape (n_samples,), default=None
        Each row's patient, if some have several rows.
    level : float, default=0.9
        The probability between the limits.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the bootstrap.

    Returns
    -------
    table : dict of ndarray
        Each "metric", its "value", and its "lower" and "upper" limits. With `against`,
        four more rows hold the differences: `proba`'s figure less the other's. With
        more than two classes, each is set against the others: the AUC is their mean,
        and one slope is fitted to them all.

    Examples
    --------
    >>> from sklearn_bayes_hd.metrics import performance_table
    >>> y, proba = [0, 0, 0, 0, 1, 1], [0.1, 0.2, 0.3, 0.6, 0.5, 0.9]
    >>> table = performance_table(y, proba, random_state=0)
    >>> print(table["metric"][0], table["value"][0].round(3), table["lower"][0] < 0.5)
    AUC 0.875 True
    """
    (tail, _), rng = check_level(level), as_generator(random_state)
    classes, labels = np.unique(read_labels(y, estimator=None), return_inverse=True)
    models = []
    candidates = {"proba": proba} | ({} if against is None else {"against": against})
    for name, given in candidates.items():
        models.append(check_proba(given, name))
        check_consistent_length(labels, models[-1])
        warn_if_misaligned(given, y)
        if models[-1].shape[1] != len(classes):
            raise ValueError(
                f"{name} is of {models[-1].shape[1]} classes, but y holds "
                f"{classes.tolist()}. Every class needs a row."
            )
    patients = np.arange(len(labels))
    if groups is not None:
        patients = np.unique(read_groups(groups, len(labels)), return_inverse=True)[1]
    if (n := patients.max() + 1) < 2:
        raise ValueError("Limits need at least two patients, but groups holds one.")
    # Student's quantile, of a variance that the bootstrap has (n - 1) / (n + 1) of
    tail = ndtr(stdtrit(n - 1, tail) * np.sqrt((n + 1) / (n - 1)))

    def figures(weights: FloatArray) -> FloatArray:
        own, *others = (_figures(weights, each) for each in models)
        with np.errstate(invalid="ignore"):
            return np.vstack([own, *(own - other for other in others)])

    seen = 1.0 * (labels == np.arange(len(classes))[:, None])
    batches = gen_batches(_N_DRAWS, 1 + _BATCH_VALUES // seen.size)
    draws = [figures(_weights(seen, patients, b.stop - b.start, rng)) for b in batches]
    lower, upper = np.quantile(np.hstack(draws), [tail, 1 - tail], 1, method="nearest")
    values = figures(seen[:, None])[:, 0]
    names = [*_METRICS, *(f"{name} difference" for name in _METRICS)]
    return {
        "metric": np.array(names[: len(values)], dtype=object),
        "value": values,
        "lower": np.minimum(lower, values),
        "upper": np.maximum(upper, values),
    }


def _weights(
    seen: FloatArray, patients: IntArray, n_draws: int, rng: np.random.Generator
) -> FloatArray:
    """Return Bayesian bootstrap weights by class, draw and row (Rubin 1981).

    Resampling alone knows only the errors that it has seen, which a few cases may lack.
    So the classes share one more patient, who has the prediction of any one row.
    """
    n_rows, sizes = len(patients), np.bincount(patients)
    weights = seen[:, None] * rng.exponential(size=(n_draws, len(sizes)))[:, patients]
    for of_class in weights:
        prior = sizes.mean() * rng.gamma(1 / len(seen), size=n_draws)
        of_class[np.arange(n_draws), rng.integers(n_rows, size=n_draws)] += prior
    return weights


def _figures(weights: FloatArray, proba: FloatArray) -> FloatArray:
    """Return each metric under each draw of `_weights`."""
    weights = weights / weights.sum(axis=(0, 2))[:, None]
    is_binary = len(weights) == 2
    log_losses = -np.log(proba.T.clip(_EPSILON))
    # sum over classes of ([class is true] - p)^2, halved for two as in scikit-learn
    squares = (1 - 2 * proba.T + np.sum(proba**2, axis=1)) / (1 + is_binary)
    aucs, rivalries = [], []
    for k in range(is_binary, len(weights)):
        cases, controls = weights[k], np.delete(weights, k, axis=0).sum(axis=0)
        others = np.delete(proba, k, axis=1).sum(axis=1)
        log_odds = -log_losses[k] - np.log(others.clip(_EPSILON))
        aucs.append(_auc(cases, controls, proba[:, k]))
        rivalries.append((cases, controls, log_odds))
    means = np.einsum("kdi,mki->md", weights, [log_losses, squares])
    slopes = _slope(*map(np.hstack, zip(*rivalries, strict=True)))
    return np.array([np.mean(aucs, axis=0), *means, slopes])


def _auc(cases: FloatArray, controls: FloatArray, scores: FloatArray) -> FloatArray:
    order = np.argsort(scores)
    starts = np.unique(scores[order], return_index=True)[1]
    cases, controls = (
        np.add.reduceat(w[:, order], starts, 1) for w in (cases, controls)
    )
    # A tie counts for half.
    wins = np.sum(cases * (np.cumsum(controls, axis=1) - controls / 2), axis=1)
    return (wins / cases.sum(axis=1) / controls.sum(axis=1)).clip(max=1)


def _slope(cases: FloatArray, controls: FloatArray, x: FloatArray) -> FloatArray:
    """Return the slope of a logistic regression on x, by Newton's method.

    It is infinite if x separates the classes, and NaN if x is constant.
    """
    if np.ptp(x) < 1e-12:
        return np.full(len(cases), np.nan)

    def lies_above(upper: FloatArray, lower: FloatArray) -> NDArray[np.bool_]:
        least = np.where(upper > 0, x, np.inf).min(axis=1)
        return least >= np.where(lower > 0, x, -np.inf).max(axis=1)

    result = np.where(lies_above(cases, controls), np.inf, 0.0)
    result[lies_above(controls, cases)] = -np.inf
    active = np.flatnonzero(result == 0)
    scores = np.log(cases.sum(axis=1) / controls.sum(axis=1))[:, None] + 0 * x
    for _ in range(_MOST_STEPS):
        p, totals = expit(scores[active]), cases[active] + controls[active]
        errors, variances = cases[active] - totals * p, totals * p * (1 - p) + 1e-300
        centred = x - (variances @ x / variances.sum(axis=1))[:, None]
        step = np.sum(errors * centred, 1) / np.sum(variances * centred**2, 1)
        scores[active] += step[:, None] * centred
        scores[active] += (errors.sum(axis=1) / variances.sum(axis=1))[:, None]
        result[active] += step
        active = active[np.abs(step) > 1e-4 * np.abs(result[active])]
        if not len(active):
            break
    return result
