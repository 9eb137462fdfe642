"""The member that sees only the covariates."""

from typing import Any

import numpy as np
from scipy.special import softmax

from .._base import Training
from .._outcomes import Outcome
from .._typing import FloatArray, Matrix
from ._linear_operators import PrincipalComponents, check_stored_scaling, scaled_columns
from ._ridge_regression import fit_likelihood
from ._screening import varying_columns

# The prior standard deviations of the linear predictor, which are equally likely.
_SIGNALS = np.geomspace(0.125, 8, 7)


class Covariates:
    """A `MemberKind`: a linear model that learns how far to shrink its coefficients."""

    concentration, n_models = np.inf, 1
    sees_ranks, samples = False, False

    def fit(self, training: Training) -> dict[str, Any]:
        rows, outcome = training.rows, training.rows.outcome
        columns, center, sds = varying_columns(rows)
        state = {"columns": columns, "center": center, "factor": 1 / sds}
        contrasts = outcome.own_contrasts
        coef = np.zeros((len(contrasts), 0))
        intercept = contrasts @ outcome.null_scores()
        if len(columns):
            Z = scaled_columns(rows.by_row, columns, center, 1 / sds)
            design, penalties = PrincipalComponents(Z), len(columns) / _SIGNALS**2
            fits = [_fit(design, outcome, penalty) for penalty in penalties]
            coefs, intercepts, log_evidence = zip(*fits, strict=True)
            masses = softmax(log_evidence)
            coef = design.unrotate(np.tensordot(masses, coefs, axes=1))
            intercept = masses @ np.array(intercepts)
        return state | {"coef": coef, "intercept": intercept}

    def scores(self, state: Any, X: Matrix, outcome: type[Outcome]) -> FloatArray:
        Z = scaled_columns(X, state["columns"], state["center"], state["factor"])
        linear = Z.predict(state["coef"]) + state["intercept"][:, None]
        return (outcome.contrasts(len(linear)).T @ linear)[None]

    def terms(self, state: Any, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        Z = scaled_columns(row, state["columns"], state["center"], state["factor"])
        linear = np.zeros((len(state["coef"]), row.size))
        linear[:, state["columns"]] = state["coef"] * Z.correlate(np.eye(1))
        return (outcome.contrasts(len(linear)).T @ linear)[None]

    def importances(self, state: Any, n_features: int) -> FloatArray:
        sizes = np.zeros((1, n_features))
        sizes[0, state["columns"]] = np.linalg.norm(state["coef"], axis=0)
        return sizes

    def load(self, state: Any, n_features: int) -> dict[str, Any]:
        check_stored_scaling(state, n_features)
        return state


def _fit(
    design: PrincipalComponents, outcome: Outcome, penalty: float
) -> tuple[FloatArray, FloatArray, float]:
    """Return the coefficients, the intercepts and the log evidence for a penalty."""
    coef, intercept = fit_likelihood(design, outcome, penalty, np.ones(len(outcome.y)))
    linear = design.predict(coef) + intercept[:, None]
    scores = outcome.contrasts(len(coef)).T @ linear
    loss = outcome.loss(scores)[0] + penalty * np.sum(coef**2) / 2
    # Laplace: -loss - log det(1 + curvature Z'Z / penalty) / 2, for each contrast
    curvature = outcome.curvatures(scores).sum(axis=0).mean() / len(coef)
    log_det = np.log1p(curvature * design.eigenvalues / penalty).sum()
    return coef, intercept, -loss - len(coef) * log_det / 2
