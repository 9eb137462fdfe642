"""Limits from the Bayesian bootstrap (Rubin 1981), for any outcome.

Resampling alone knows only the errors that it has seen, which a few cases may lack. So
an outcome may add a prior, in the form of a fraction of a patient with another result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from .._input import check_level, read_groups
from .._memory import batches
from .._typing import FloatArray, IntArray

Table: TypeAlias = dict[str, NDArray[Any]]
# Each metric's value under each draw of the weights
Metrics: TypeAlias = dict[str, FloatArray]

_LEAST_DRAWS, _MOST_DRAWS, _ALL_WEIGHTS = 200, 2000, 10**6
# In cross-validation each of two rows helps to predict the other, which about doubles
# the variance. The fit to all rows is also better than a fold's, so that side gets
# more. The AUC needs least. benchmarks/performance_limits.py measures the coverage.
INFLATION, _INFLATION_IF_BETTER, _INFLATIONS_OF_AUC = 2.5, 3.5, (1.4, 2.3)
_LOSSES = ("log loss", "Brier score", "RMSE")
_GAINS = ("AUC", "concordance", "R squared", "Brier skill", "sens", "spec")
_OF_SQUARES, _LEVERAGE = ("calibration slope", "R squared", "RMSE"), 8
_SHARES = ("AUC", "Brier score", "concordance", "sens", "spec", "positive", "negative")


class Prior(NamedTuple):
    """Draws the weights of prior patients, of `size` rows each. 0 means no prior."""

    rng: np.random.Generator
    n_draws: int
    size: float

    def weights(self, n_patients: float) -> FloatArray:
        """Return the total weight of so many patients, in each draw."""
        return self.size * self.rng.gamma(n_patients, size=self.n_draws)

    def add_patient(self, by_class: FloatArray) -> FloatArray:
        """Let the classes share one patient, who has the prediction of any one row.

        The weights are by class, draw and row, and are changed in place.
        """
        for weights in by_class:
            rows = self.rng.integers(weights.shape[1], size=self.n_draws)
            weights[np.arange(self.n_draws), rows] += self.weights(1 / len(by_class))
        return by_class


class Observed(Protocol):
    """What happened to some rows, and the metrics that judge predictions of it."""

    @property
    def target(self) -> FloatArray:
        """Return columns of numbers that are alike where the outcomes are."""

    def take(self, rows: IntArray) -> Self:
        """Return the same of some rows."""

    def weigh(self, weights: FloatArray, prior: Prior) -> Any:
        """Turn weights by draw and row into what the scorers of all models share."""

    def scorer(self, predictions: FloatArray) -> Callable[[Any, Prior], Metrics]:
        """Return a function from the result of `weigh` to one model's metrics."""


def read_patients(groups: Any, n_rows: int) -> IntArray:
    """Return the number of each row's patient."""
    names = np.arange(n_rows) if groups is None else read_groups(groups, n_rows)
    patients = np.unique(names, return_inverse=True)[1]
    if not patients.any():
        raise ValueError("Limits need at least two patients, but there is only one.")
    return patients


def bootstrap_table(
    observed: Observed,
    runs: list[list[FloatArray]],
    patients: IntArray,
    level: float,
    rng: np.random.Generator,
    *,
    slope_factors: FloatArray | None = None,
    n_rows_in_study: int = 0,
) -> Table:
    """Return each metric's mean over the runs, with its limits.

    A run holds a model's predictions for all rows, and perhaps those of a rival.
    Cross-validated ones have `slope_factors`, by model and fit: the multiple of the
    calibration slope that each fit would have by itself.
    """
    tail, patients = check_level(level)[0], np.unique_inverse(patients)[1]
    n_rows, n_patients = len(patients), patients.max() + 1
    n_draws = _ALL_WEIGHTS // max(n_rows, n_rows_in_study)
    n_draws = -(-min(max(n_draws, _LEAST_DRAWS), _MOST_DRAWS) // len(runs))
    size = _design_effect(observed.target, patients)
    values, draws = [], []
    with np.errstate(all="ignore"):  # A metric that the rows do not define is NaN.
        for run in runs:
            scorers = [observed.scorer(predictions) for predictions in run]
            as_seen = np.ones((1, n_rows)), Prior(rng, 1, 0)
            metrics = _metrics(observed, scorers, *as_seen)
            values.append(np.hstack([*metrics.values()]))
            for batch in batches(n_draws, n_rows, is_cached=True):
                prior = Prior(rng, batch.stop - batch.start, size)
                weights = rng.exponential(size=(prior.n_draws, n_patients))
                factors = (
                    1.0
                    if slope_factors is None
                    else rng.choice(slope_factors, prior.n_draws, axis=1)
                )
                drawn = _metrics(
                    observed, scorers, weights.take(patients, 1), prior, factors
                )
                draws.append(np.array([*drawn.values()]))
        names, value = [*metrics], np.mean(values, axis=0)
        lower, median, upper = _quantiles(np.hstack(draws), tail)
        # Widen from the normal quantile to Student's. Also correct the bootstrap's
        # variance, which is too small by the factor (n - 1) / (n + 1).
        n = n_patients
        stretch = stdtrit(n - 1, tail) / ndtri(tail) * np.sqrt((n + 1) / (n - 1))
        # A few rows of high leverage decide the metrics in _OF_SQUARES, so their draws
        # vary too little and repeat the estimate's bias. Widen their limits, and centre
        # them on the estimate.
        is_of_squares = np.array([name.startswith(_OF_SQUARES) for name in names])
        stretch *= np.where(is_of_squares, np.sqrt(1 + _LEVERAGE * size / n_rows), 1)
        centre = np.where(is_of_squares & np.isfinite(value), value, median)
        limits = np.array([lower, upper])
        if slope_factors is not None:
            stretch = stretch * np.sqrt(np.transpose([*map(_inflations, names)]))
        limits = np.where(
            np.isinf(median), limits, centre + stretch * (limits - median)
        )
    return table_of(names, value, *limits)


def _inflations(name: str) -> tuple[float, float]:
    """Return the factors on a cross-validated metric's variance, for each limit."""
    if name == "AUC":
        return _INFLATIONS_OF_AUC
    return (
        _INFLATION_IF_BETTER if name.startswith(_LOSSES) else INFLATION,
        _INFLATION_IF_BETTER if name.startswith(_GAINS) else INFLATION,
    )


def table_of(
    names: list[str], value: FloatArray, lower: FloatArray, upper: FloatArray
) -> Table:
    """Return a table whose limits are possible values, and include the value."""
    least, most = np.transpose([_range_of(name) for name in names])
    return {
        "metric": np.array(names, dtype=object),
        "value": value,
        "lower": np.minimum(np.maximum(lower, least), value),
        "upper": np.maximum(np.minimum(upper, most), value),
    }


def _range_of(name: str) -> tuple[float, float]:
    if name.endswith("difference") or name in ("calibration slope", "mean error"):
        return -np.inf, np.inf
    if name.startswith(("R squared", "Brier skill", "net benefit")):
        return -np.inf, 1
    return 0, 1 if name.startswith(_SHARES) else np.inf


def _metrics(
    observed: Observed,
    scorers: list[Any],
    weights: FloatArray,
    prior: Prior,
    slope_factors: FloatArray | float = 1.0,
) -> Metrics:
    shared = observed.weigh(weights, prior)
    own, *rivals = models = [scorer(shared, prior) for scorer in scorers]
    for metrics, factors in zip(
        models,
        np.broadcast_to(slope_factors, (len(models), prior.n_draws)),
        strict=True,
    ):
        metrics["calibration slope"] *= factors
    return own | {
        f"{name} difference": own[name] - rival[name]
        for rival in rivals
        for name in own
    }


def _quantiles(draws: FloatArray, tail: float) -> FloatArray:
    """Return each row's two limits and its median. A NaN may lie on either side."""
    n_draws = draws.shape[1]
    # On average, k / (n + 1) of the distribution lies below the k-th of n draws.
    k = max(round(tail * (n_draws + 1)), 1) - 1
    low, high = (
        np.sort(np.where(np.isnan(draws), end, draws)) for end in (-np.inf, np.inf)
    )
    return np.array([low[:, k], low[:, n_draws // 2], high[:, -1 - k]])


def _design_effect(target: FloatArray, patients: IntArray) -> float:
    """Return how many rows tell as much of the outcome as one independent row."""
    deviations = target - target.mean(axis=0)
    of_patients = sum(np.sum(np.bincount(patients, d) ** 2) for d in deviations.T)
    return max(of_patients / (np.sum(deviations**2) or 1), 1.0)
