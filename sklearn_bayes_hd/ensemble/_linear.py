"""Two ways to fit scores that are linear in some columns, with a ridge penalty.

Both return a row of coefficients and an intercept for each of the outcome's contrasts.
"""

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import minimize

from .._outcomes import Outcome
from .._tasks import raise_if_stopped
from .._typing import FloatArray, IntArray
from ._scaled import LinearMap, PrincipalComponents

# About p (1 - p) at the optimum. It only scales the variables for L-BFGS.
_CURVATURE = 0.1
_LBFGS = {"ftol": 1e-4, "gtol": 1e-4, "maxiter": 60, "maxcor": 5}
_PENALTIES = np.logspace(-2, 2, 9)


def fit_likelihood(
    design: LinearMap, outcome: Outcome, penalty: float, row_scales: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Minimise -sum_i log p(y_i | b + s_i B z_i) + penalty |B|^2 / 2."""
    contrasts = outcome.contrasts(max(outcome.n_outputs - 1, 1))
    steps = 1 / np.sqrt(_CURVATURE * design.squares(axis=0) + penalty)
    intercept_step = 1 / np.sqrt(_CURVATURE * len(row_scales))
    null_intercept = contrasts @ outcome.null_scores()

    def unpack(variables: FloatArray) -> tuple[FloatArray, FloatArray]:
        table = variables.reshape(len(contrasts), -1)
        return table[:, 1:] * steps, null_intercept + table[:, 0] * intercept_step

    def loss_and_gradient(variables: FloatArray) -> tuple[float, FloatArray]:
        raise_if_stopped()
        coef, intercept = unpack(variables)
        linear = design.predict(coef) * row_scales + intercept[:, None]
        loss, errors = outcome.misfit(contrasts.T @ linear)
        loss, errors = loss + penalty * np.sum(coef**2) / 2, contrasts @ errors
        of_coef = (design.correlate(errors * row_scales) + penalty * coef) * steps
        of_intercept = errors.sum(axis=1) * intercept_step
        return loss, np.column_stack([of_intercept, of_coef]).ravel()

    start = np.zeros(len(contrasts) * (1 + design.shape[1]))
    fit = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options=_LBFGS
    )
    return unpack(fit.x)


def fit_discriminant(
    design: PrincipalComponents, y: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Regress the labels by least squares, and discriminate on the fitted values.

    Leave-one-out fitted values choose the penalty, and give each class's mean and the
    common covariance. Without that second step, a class that lies between others or
    is small would seldom be predicted.
    """
    counts = np.bincount(y)
    n_rows, n_classes = len(y), len(counts)
    contrasts = helmert(n_classes)
    targets = contrasts[:, y] - (contrasts @ counts / n_rows)[:, None]
    fits = [least_squares(design, targets, penalty) for penalty in _PENALTIES]
    coef, held_out = min(fits, key=lambda fit: np.sum((fit[1] - targets) ** 2))

    means = held_out @ (y[:, None] == np.arange(n_classes)) / counts
    residuals = held_out - means[:, y]
    covariance = residuals @ residuals.T / n_rows
    # One more row for each class, spread evenly, keeps the covariance invertible.
    spread = np.trace(covariance) / (n_classes - 1) + 1e-6
    covariance += np.eye(n_classes - 1) * spread * n_classes / n_rows
    # logit_k = m_k' S^-1 f - m_k' S^-1 m_k / 2 + log n_k
    directions = np.linalg.solve(covariance, means)
    intercept = np.log(counts) - np.sum(means * directions, axis=0) / 2
    return contrasts @ directions.T @ coef, contrasts @ intercept


def least_squares(
    design: PrincipalComponents, targets: FloatArray, penalty: float
) -> tuple[FloatArray, FloatArray]:
    """Return ridge coefficients, and each row's prediction by a fit to the others.

    Both leave out the mean of the targets that were fitted. That mean falls when a
    row's own target rises, which would make noise look like evidence against it.
    """
    n_rows = design.shape[0]
    inverse = 1 / (design.eigenvalues + penalty)
    coef = design.correlate(targets) * inverse
    leverages = inverse @ design.values**2 + 1 / n_rows
    held_out = targets - (targets - design.predict(coef)) / (1 - leverages)
    return coef, held_out + targets / (n_rows - 1)
