"""The dense members: ridges with equal, and with learned, prior variances.

A member's state is a list of stages. A stage holds scaled columns, in which the average
row has length 1, and two linear models of them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base import Training
from .._outcomes import Classes, Outcome
from .._typing import FloatArray, Matrix
from ._linear_operators import (
    LinearOperator,
    PrincipalComponents,
    check_stored_scaling,
    scaled_columns,
)
from ._ridge_regression import fit_discriminant, fit_likelihood
from ._screening import evenness, squared_t, varying_columns

Stage = dict[str, Any]


MODELS_PER_STAGE = 2
# Columns below this share of the mean variance are left out, to save time.
_LEAST_VARIANCE = 0.1
_LENGTH_FLOOR, _LENGTH_LIMIT = 0.3, 3.0
_MOST_COMPONENTS, _MOST_COMPONENT_VALUES = 1500, 2**23


@dataclass(frozen=True)
class Ridge:
    """A `MemberKind`. Columns get like variances, but less if they have outliers.

    `penalties` are the prior precisions of an average row's score in the two models.
    """

    penalties: tuple[float, float] = (0.03, 1.0)
    sees_ranks: bool = False
    concentration, samples = 0.15, False

    @property
    def n_models(self) -> int:
        return MODELS_PER_STAGE

    def fit(self, training: Training) -> list[Stage]:
        return [_fit_stage(training, evenness(training.rows), self.penalties)]

    def scores(self, state: Any, X: Matrix, outcome: type[Outcome]) -> FloatArray:
        models = []
        for stage in state:
            Z = scaled_columns(X, stage["columns"], stage["center"], stage["factor"])
            linear = Z.predict(np.concatenate(stage["coef"]))
            linear = linear.reshape(*stage["intercept"].shape, -1)
            linear[0] *= _row_scales(Z)
            models.extend(linear + stage["intercept"][:, :, None])
        return outcome.contrasts(len(models[0])).T @ np.array(models)

    def terms(self, state: Any, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        coef = state[0]["coef"]
        linear = np.zeros((len(state), *coef.shape[:2], row.size))
        for of_stage, stage in zip(linear, state, strict=True):
            scaling = stage["columns"], stage["center"], stage["factor"]
            Z = scaled_columns(row, *scaling)
            of_stage[..., stage["columns"]] = stage["coef"] * Z.correlate(np.eye(1))
            of_stage[0] *= _row_scales(Z)
        return outcome.contrasts(coef.shape[1]).T @ np.concatenate(linear)

    def importances(self, state: Any, n_features: int) -> FloatArray:
        sizes = np.zeros((len(state), MODELS_PER_STAGE, n_features))
        for of_stage, stage in zip(sizes, state, strict=True):
            norms = np.linalg.norm(stage["coef"], axis=1)
            of_stage[:, stage["columns"]] = norms * stage["deviations"]
        return sizes.reshape(-1, n_features)

    def load(self, state: Any, n_features: int) -> list[Stage]:
        for stage in state:
            check_stored_scaling(stage, n_features)
        return state


@dataclass(frozen=True)
class WeightedRidge(Ridge):
    """Prior variances follow t^4, and in a second stage that fit's squared effects."""

    has_second_stage: bool = True

    @property
    def n_models(self) -> int:
        return MODELS_PER_STAGE * (1 + self.has_second_stage)

    def fit(self, training: Training) -> list[Stage]:
        rows = training.rows
        strengths = squared_t(rows) ** 2
        # Each class gets an equal share, or the most distinct would take it all.
        strengths /= np.maximum(strengths.sum(axis=1, keepdims=True), 1e-20)
        first = _fit_stage(training, strengths.sum(axis=0), self.penalties)
        if not self.has_second_stage:
            return [first]
        sizes = self.importances([first], rows.X.shape[1])[0, varying_columns(rows)[0]]
        return [first, _fit_stage(training, sizes**2, self.penalties)]


def _row_scales(design: LinearOperator) -> FloatArray:
    """Return factors that bring the rows near to unit length.

    A long row is then no surer for its length. Beyond a limit the factor is constant,
    so that the rows of a shifted batch keep their order.
    """
    return 1 / np.sqrt(design.squares(axis=1).clip(max=_LENGTH_LIMIT) + _LENGTH_FLOOR)


def _fit_stage(
    training: Training, variances: FloatArray, penalties: tuple[float, float]
) -> Stage:
    """Fit a model, and a discriminant or else a more strongly penalized model.

    `variances` are the relative prior variances of the standardized coefficients.
    """
    rows, outcome = training.rows, training.rows.outcome
    kept = variances * len(variances) > _LEAST_VARIANCE * variances.sum()
    deviations = np.sqrt(variances[kept] / variances[kept].sum())
    columns, center, sds = (values[kept] for values in varying_columns(rows))
    scaling = {"columns": columns, "center": center, "factor": deviations / sds}
    # Choose the solver by the size of the whole study, so that all folds agree.
    rank = min(training.n_rows, rows.X.shape[1])
    rotates = rank <= min(_MOST_COMPONENTS, _MOST_COMPONENT_VALUES / training.n_rows)
    # Among many rows a leverage can be nearer to 1 than single precision tells.
    allows_single = not rotates or len(rows.y) <= len(columns)
    Z = scaled_columns(
        rows.by_row, **scaling, is_reused=not rotates, allows_single=allows_single
    )
    components = PrincipalComponents(Z) if rotates and len(columns) else None
    design = components or Z
    fits = [fit_likelihood(design, outcome, penalties[0], _row_scales(design))]
    if components and isinstance(outcome, Classes):
        fits.append(fit_discriminant(components, rows.y))
    else:
        ones = np.ones(len(rows.y))
        fits.append(fit_likelihood(design, outcome, penalties[1], ones))
    coef, intercept = map(np.array, zip(*fits, strict=True))
    if components:
        coef = components.unrotate(np.concatenate(coef)).reshape(*intercept.shape, -1)
    return scaling | {"deviations": deviations, "coef": coef, "intercept": intercept}
