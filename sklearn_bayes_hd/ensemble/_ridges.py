"""The linear members: ridges of the features, and one of the covariates.

They are fitted to rows whose X is a `Table`. A member's state is a list of stages. A
stage holds scaled columns, in which the average row has length 1, and models of them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils import gen_batches

from .._base import Training, check_stored_indices, check_stored_shapes
from .._outcomes import Classes, Outcome
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix
from ._linear_operators import Dense, Design, scaled
from ._ridge_regression import fit_discriminant, fit_likelihood, log_evidence

Stage = dict[str, Any]

# Columns below this share of the mean variance are left out, to save time.
_LEAST_VARIANCE = 0.1
_BATCH_VALUES = 2**18
_LENGTH_FLOOR, _LENGTH_LIMIT = 0.3, 3.0
# A column that separates the classes perfectly must not take all the prior variance.
_LEAST_UNEXPLAINED_SHARE = 1e-3
# The covariates' prior sds of the linear predictor, which are equally likely.
_SIGNALS = np.geomspace(0.125, 8, 7)


@dataclass(frozen=True)
class Ridge:
    """A `MemberKind`. The standardized columns get equal prior variances.

    `penalties` are the prior precisions of an average row's score in the two models.
    """

    penalties: tuple[float, float] = (0.03, 1.0)
    sees_ranks: bool = False
    n_models: int = 2
    concentration, samples = 0.15, False

    def fit(self, training: Training) -> list[Stage]:
        return [self._fit_stage(training.rows, training.rows.X.equal)]

    def _fit_stage(self, rows: Rows, deviations: FloatArray) -> Stage:
        design, unrotate = rows.X.design(deviations, rows.outcome.cohorts)
        coef, intercept = map(
            np.array, zip(*self._fit_models(design, rows), strict=True)
        )
        coef = unrotate(np.concatenate(coef)).reshape(*intercept.shape, -1)
        models = {"coef": coef, "intercept": intercept}
        sizes = {"deviations": deviations[deviations > 0]}
        return rows.X.scaling(deviations) | sizes | models

    def _fit_models(self, Z: Design, rows: Rows) -> list[tuple[FloatArray, FloatArray]]:
        """Fit a model, and a discriminant or else a more strongly penalized model."""
        first = fit_likelihood(Z, rows.outcome, self.penalties[0], _row_scales(Z))
        if rows.X.rotates and Z.shape[1] and isinstance(rows.outcome, Classes):
            assert isinstance(Z, Dense)
            return [first, fit_discriminant(Z, rows.y, rows.outcome.cohorts)]
        return [first, fit_likelihood(Z, rows.outcome, self.penalties[1])]

    def scores(self, state: Any, X: Matrix, outcome: type[Outcome]) -> FloatArray:
        rows = np.arange(X.shape[0])
        size = 1 + _BATCH_VALUES * len(rows) // (1 + X.size)
        linear = [
            np.concatenate([_linear(stage, X, rows[some]) for stage in state])
            for some in gen_batches(len(rows), size)
        ]
        return outcome.contrasts(linear[0].shape[1]).T @ np.dstack(linear)

    def terms(self, state: Any, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        linear = np.zeros((len(state), *state[0]["intercept"].shape, row.size))
        for of_stage, stage in zip(linear, state, strict=True):
            Z = _scaled(stage, row, np.arange(1))
            of_stage[..., stage["columns"]] = stage["coef"] * Z.correlate(np.eye(1))
            of_stage[:-1] *= _row_scales(Z)
        return outcome.contrasts(linear.shape[2]).T @ np.concatenate(linear)

    def importances(self, state: Any, n_features: int) -> FloatArray:
        sizes = np.zeros((len(state), len(state[0]["coef"]), n_features))
        for of_stage, stage in zip(sizes, state, strict=True):
            norms = np.linalg.norm(stage["coef"], axis=1)
            of_stage[:, stage["columns"]] = norms * stage["deviations"]
        return np.concatenate(sizes)

    def load(self, state: Any, n_features: int) -> list[Stage]:
        if isinstance(state, dict):  # Format 3 held the covariates' model alone.
            models = {name: state[name][None] for name in ("coef", "intercept")}
            state = [state | models | {"deviations": np.ones(len(state["columns"]))}]
        for stage in state:
            check_stored_indices(stage["columns"], "columns", below=n_features)
            check_stored_shapes(stage, stage["columns"].shape, "center", "factor")
        return state


@dataclass(frozen=True)
class WeightedRidge(Ridge):
    """Prior variances follow t^4, and in a second stage that fit's squared effects.

    With `n_models=2` there is no second stage.
    """

    n_models: int = 4

    def fit(self, training: Training) -> list[Stage]:
        rows = training.rows
        strengths = squared_t(rows) ** 2
        # Each class gets an equal share, or the most distinct would take it all.
        strengths /= np.maximum(strengths.sum(axis=1, keepdims=True), 1e-20)
        deviations = _deviations(strengths.sum(axis=0))
        first = self._fit_stage(rows, deviations)
        if self.n_models == len(first["coef"]):
            return [first]
        deviations[deviations > 0] *= np.linalg.norm(first["coef"][0], axis=0)
        return [first, self._fit_stage(rows, _deviations(deviations**2))]


@dataclass(frozen=True)
class Covariates(Ridge):
    """One model, which learns how far to shrink its coefficients."""

    n_models: int = 1
    concentration = np.inf

    def _fit_models(self, Z: Design, rows: Rows) -> list[tuple[FloatArray, FloatArray]]:
        fits = {p: fit_likelihood(Z, rows.outcome, p) for p in _SIGNALS**-2}
        masses = softmax([log_evidence(Z, rows.outcome, p, *fits[p]) for p in fits])
        coefs, intercepts = map(np.array, zip(*fits.values(), strict=True))
        return [(np.tensordot(masses, coefs, axes=1), masses @ intercepts)]


def squared_t(rows: Rows) -> FloatArray:
    """Return the squared t statistics, by output and column of the table.

    With classes, each is compared with all others, against the variance within them.
    """
    targets, n_rows = rows.outcome.targets, len(rows.y)
    residuals = targets - targets.mean(axis=1, keepdims=True)
    gram, products = residuals @ residuals.T, rows.X.correlate(residuals)
    explained = np.sum(products * (np.linalg.pinv(gram, 1e-10) @ products), axis=0)
    unexplained = np.maximum(1 - explained / n_rows, _LEAST_UNEXPLAINED_SHARE)
    return products**2 / np.maximum(gram.diagonal(), 1e-300)[:, None] / unexplained


def _deviations(variances: FloatArray) -> FloatArray:
    """Turn relative prior variances into sds whose squares sum to 1, or into zeros."""
    kept = variances * (variances * len(variances) > _LEAST_VARIANCE * variances.sum())
    return np.sqrt(kept / (kept.sum() or 1))


def _scaled(stage: Stage, X: Matrix, rows: IntArray) -> Design:
    return scaled(X, rows, stage["columns"], stage["center"], stage["factor"])


def _linear(stage: Stage, X: Matrix, rows: IntArray) -> FloatArray:
    """Return the linear predictors. The last model of a stage does not scale rows."""
    Z, intercept = _scaled(stage, X, rows), stage["intercept"]
    linear = Z.predict(np.concatenate(stage["coef"])).reshape(*intercept.shape, -1)
    linear[:-1] *= _row_scales(Z)
    return linear + intercept[:, :, None]


def _row_scales(Z: Design) -> FloatArray:
    """Return factors that bring the rows near to unit length.

    A long row is then no surer for its length. Beyond a limit the factor is constant,
    so that the rows of a shifted batch keep their order.
    """
    return 1 / np.sqrt(Z.squares(axis=1).clip(max=_LENGTH_LIMIT) + _LENGTH_FLOOR)
