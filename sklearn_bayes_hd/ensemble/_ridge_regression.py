"""Two ways to fit scores that are linear in some columns, with a ridge penalty.

Both return a row of coefficients and an intercept for each of the outcome's contrasts.
"""

import numpy as np
from scipy.optimize import minimize

from .._outcomes import Classes, Outcome
from .._tasks import raise_if_stopped
from .._typing import FloatArray, IntArray
from ._linear_operators import LinearOperator, PrincipalComponents

# About p (1 - p) at the optimum. It only scales the variables for L-BFGS.
_CURVATURE = 0.1
_LBFGS = {"ftol": 1e-4, "gtol": 1e-4, "maxiter": 60, "maxcor": 5}
_PENALTIES = np.logspace(-2, 2, 9)


def fit_likelihood(
    design: LinearOperator, outcome: Outcome, penalty: float, row_scales: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Minimise -sum_i log p(y_i | b + s_i B z_i) + penalty |B|^2 / 2."""
    contrasts = outcome.own_contrasts
    curvatures = _CURVATURE * design.squares(axis=0) + penalty
    steps = np.append([_CURVATURE * len(row_scales)], curvatures) ** -0.5
    null_intercept = contrasts @ outcome.null_scores()[:, None]

    def unpack(variables: FloatArray) -> tuple[FloatArray, FloatArray]:
        table = variables.reshape(len(contrasts), -1) * steps
        return table[:, 1:], table[:, :1] + null_intercept

    def loss_and_gradient(variables: FloatArray) -> tuple[float, FloatArray]:
        raise_if_stopped()
        coef, intercept = unpack(variables)
        linear = design.predict(coef) * row_scales + intercept
        loss, errors = outcome.loss(contrasts.T @ linear)
        errors, pull = contrasts @ errors, penalty * coef
        gradient = np.empty((len(contrasts), len(steps)))
        gradient[:, 0] = errors.sum(axis=1)
        gradient[:, 1:] = design.correlate(errors * row_scales) + pull
        return loss + np.vdot(pull, coef) / 2, (gradient * steps).ravel()

    start = np.zeros(len(contrasts) * len(steps))
    fit = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options=_LBFGS
    )
    coef, intercept = unpack(fit.x)
    return coef, intercept[:, 0]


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
    contrasts = Classes.contrasts(n_classes - 1)
    targets = contrasts[:, y] - (contrasts @ counts / n_rows)[:, None]
    coefs, held_outs = least_squares(design, targets, _PENALTIES)
    best = np.sum((held_outs - targets) ** 2, axis=(1, 2)).argmin()
    coef, held_out = coefs[best], held_outs[best]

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
    design: PrincipalComponents, targets: FloatArray, penalties: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return ridge coefficients, and each row's prediction by a fit to the others.

    Both go by penalty and target, and leave out the mean of the fitted targets. That
    mean falls when a row's own target rises, so noise would seem to speak against it.
    """
    n_rows = design.shape[0]
    inverse = 1 / (design.eigenvalues + penalties[:, None])
    coef = design.correlate(targets) * inverse[:, None]
    fitted = design.predict(np.concatenate(coef)).reshape(len(coef), *targets.shape)
    leverages = inverse.astype(design.squared.dtype) @ design.squared + 1 / n_rows
    held_out = targets - (targets - fitted) / (1 - leverages[:, None])
    return coef, held_out + targets / (n_rows - 1)
