"""The two dense members: ridges with equal, and with learned, prior variances.

A member's state is a list of stages. A stage holds a `Scaling`, under which the
average row has length 1, and two linear models of those columns.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import helmert

from .._base import check_stored_floats, check_stored_indices
from .._typing import FloatArray, IntArray, Matrix
from ._anova import Anova
from ._design import Design, PrincipalComponents, Scaling
from ._linear import fit_discriminant, fit_logistic

Stage = dict[str, Any]


class _Settings(NamedTuple):
    logistic_penalty: float
    discriminant_penalties: Sequence[float]
    discriminant_slope: float
    # Columns below this share of the mean variance are left out, to save time.
    least_variance: float


MODELS_PER_STAGE = 2
_PLAIN = _Settings(0.03, np.logspace(-2, 2, 9).tolist(), 1.0, 0.0)
# Learned variances have seen every label, so leave-one-out flatters these two: it
# cannot choose their penalty, and it overstates how far apart the classes lie.
_WEIGHTED = _Settings(0.03, [0.3], 0.6, 0.1)
_REWEIGHTED = _Settings(0.1, [0.3], 0.5, 0.3)
_CAUTIOUS_PENALTY = 1.0
_LENGTH_FLOOR, _LENGTH_LIMIT = 0.3, 3.0
_MOST_COMPONENTS, _MOST_COMPONENT_VALUES = 1500, 2**23


def can_decompose(shape: tuple[int, int]) -> bool:
    """Whether principal components of data of this shape are quick, and small."""
    rank = min(shape)
    return rank <= _MOST_COMPONENTS and shape[0] * rank <= _MOST_COMPONENT_VALUES


def fit_ridge(X: Matrix, y: IntArray, anova: Anova, decompose: bool) -> list[Stage]:
    """Give the standardized columns like variances, but less to those with outliers."""
    return [_fit_stage(X, y, anova, anova.evenness, _PLAIN, decompose)]


def fit_weighted_ridge(
    X: Matrix, y: IntArray, anova: Anova, decompose: bool
) -> list[Stage]:
    """Set prior variances by t^4, and then again by that fit's squared coefficients."""
    strengths = anova.squared_t**2
    # Each class gets an equal share, or the most distinct would take it all.
    strengths /= np.maximum(strengths.sum(axis=1, keepdims=True), 1e-20)
    first = _fit_stage(X, y, anova, strengths.sum(axis=0), _WEIGHTED, decompose)
    logistic_sizes = ridge_importances([first], X.shape[1])[0, anova.columns]
    return [first, _fit_stage(X, y, anova, logistic_sizes**2, _REWEIGHTED, decompose)]


def ridge_logits(stages: list[Stage], X: Matrix) -> FloatArray:
    """Return logits, by model, class and row."""
    logits = []
    for stage in stages:
        design = Scaling(stage["columns"], stage["center"], stage["factor"]).design(X)
        n_models, n_contrasts, n_columns = stage["coef"].shape
        linear = design.predict(
            stage["coef"].reshape(n_models * n_contrasts, n_columns)
        )
        linear = linear.reshape(n_models, n_contrasts, -1)
        linear[0] *= _row_scales(design)
        logits.append(linear + stage["intercept"][:, :, None])
    return helmert(n_contrasts + 1).T @ np.concatenate(logits)


def ridge_importances(stages: list[Stage], n_features: int) -> FloatArray:
    """Return the size of each model's coefficients, for standardized columns."""
    sizes = np.zeros((len(stages), MODELS_PER_STAGE, n_features))
    for of_stage, stage in zip(sizes, stages, strict=True):
        norms = np.linalg.norm(stage["coef"], axis=1)
        of_stage[:, stage["columns"]] = norms * stage["deviations"]
    return sizes.reshape(-1, n_features)


def check_stored_stage(stage: Stage, n_features: int, n_classes: int) -> None:
    """Raise if a loaded stage is damaged."""
    check_stored_indices(stage["columns"], "a ridge's columns", below=n_features)
    columns, models = stage["columns"].shape, (MODELS_PER_STAGE, n_classes - 1)
    shapes = dict.fromkeys(["center", "factor", "deviations"], columns)
    for name, shape in (
        shapes | {"coef": models + columns, "intercept": models}
    ).items():
        check_stored_floats(stage[name], f"a ridge's {name}", shape)


def _row_scales(design: Design) -> FloatArray:
    """Return factors that even out the rows' lengths, and so their confidence.

    Beyond a limit they are constant, so that rows of a shifted batch keep their order.
    """
    return 1 / np.sqrt(design.squares(axis=1).clip(max=_LENGTH_LIMIT) + _LENGTH_FLOOR)


def _fit_stage(
    X: Matrix,
    y: IntArray,
    anova: Anova,
    variances: FloatArray,
    settings: _Settings,
    decompose: bool,
) -> Stage:
    """Fit a logistic model, and a discriminant or else a more cautious logistic one.

    `variances` are the relative prior variances of the standardized coefficients.
    """
    kept = variances * len(variances) > settings.least_variance * variances.sum()
    deviations = np.sqrt(variances[kept] / variances[kept].sum())
    factor = deviations / anova.deviations[kept]
    scaling = Scaling(anova.columns[kept], anova.means[kept], factor)
    design = scaling.design(X, is_reused=not decompose)
    row_scales = _row_scales(design)
    if decompose and len(scaling.columns):
        components = PrincipalComponents(design)
        fits = [
            fit_logistic(components, y, settings.logistic_penalty, row_scales),
            fit_discriminant(
                components,
                y,
                settings.discriminant_penalties,
                settings.discriminant_slope,
            ),
        ]
        rotated, intercept = map(np.array, zip(*fits, strict=True))
        coef = components.unrotate(np.concatenate(rotated))
        coef = coef.reshape(*intercept.shape, -1)
    else:
        fits = [
            fit_logistic(design, y, settings.logistic_penalty, row_scales),
            fit_logistic(design, y, _CAUTIOUS_PENALTY, np.ones(len(y))),
        ]
        coef, intercept = map(np.array, zip(*fits, strict=True))
    fitted = {"deviations": deviations, "coef": coef, "intercept": intercept}
    return scaling._asdict() | fitted
