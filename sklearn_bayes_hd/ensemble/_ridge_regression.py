"""Two ways to fit scores that are linear in some columns, with a ridge penalty.

Both return a row of coefficients and an intercept for each of the outcome's contrasts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._outcomes import Classes, Outcome
from .._tasks import raise_if_stopped
from .._typing import FloatArray, IntArray
from ._linear_operators import Dense, Design, less_means

Objective = Callable[[FloatArray], tuple[float, FloatArray]]

# The loss's curvature at the optimum is about this share of that at the start.
_CURVATURE_LEFT = 0.1
_TOLERANCE, _MOST_STEPS, _MEMORY, _FIRST_LENGTH = 1e-3, 1000, 3, 0.25
_PENALTIES = np.logspace(-4, 2, 13)
# A penalty below this share of the median eigenvalue would change next to nothing.
_LEAST_PENALTY = 0.005


def fit_likelihood(
    design: Design, outcome: Outcome, penalty: float, row_scales: FloatArray | float = 1
) -> tuple[FloatArray, FloatArray]:
    """Minimise -sum_i log p(y_i | b + s_i B z_i) + penalty |B|^2 / 2."""
    contrasts, null = outcome.own_contrasts, outcome.null_scores()[:, None]

    def objective(weights: FloatArray) -> tuple[float, FloatArray]:
        linear = design.predict(weights[:, 1:]) * row_scales + weights[:, :1]
        loss, errors = outcome.loss(contrasts.T @ linear)
        errors, gradient = contrasts @ errors, penalties * weights
        loss += np.vdot(gradient, weights) / 2
        gradient[:, 0] = errors.sum(axis=1)
        gradient[:, 1:] += design.correlate(errors * row_scales)
        return loss, gradient

    squares = np.append([design.shape[0]], design.squares(axis=0))
    penalties = np.append([0.0], np.full(design.shape[1], penalty))
    start = np.zeros((len(contrasts), len(squares)))
    start[:, :1] = contrasts @ null
    curvature = _mean_curvature(outcome, null.repeat(design.shape[0], 1))
    variances = 1 / (_CURVATURE_LEFT * curvature * squares + penalties)
    weights = minimize(objective, start, variances, _TOLERANCE)
    return weights[:, 1:], weights[:, 0]


def _mean_curvature(outcome: Outcome, scores: FloatArray) -> float:
    """Return the loss's second derivative, for an average row and contrast."""
    total = outcome.curvatures(scores).sum(axis=0).mean()
    return max(total / len(outcome.own_contrasts), 1e-6)


def minimize(
    objective: Objective, x: FloatArray, variances: FloatArray, tolerance: float
) -> FloatArray:
    """Run L-BFGS on a convex function, from a diagonal guess at its inverse Hessian.

    SciPy's would spend several times as long on its own checks as on a small problem.
    """
    history: list[Any] = []
    (value, gradient), length = objective(x), _FIRST_LENGTH

    def solve(vector: FloatArray, n_left: int) -> FloatArray:
        if not n_left:
            return length * variances * vector
        step, change, product = history[n_left - 1]
        share = np.vdot(step, vector) / product
        solved = solve(vector - share * change, n_left - 1)
        return solved + (share - np.vdot(change, solved) / product) * step

    step = solve(-gradient, 0)
    for _ in range(_MOST_STEPS):
        raise_if_stopped()
        if -np.vdot(step, gradient) < tolerance * max(abs(value), 1):
            return x + step
        new_value, new_gradient = objective(x + step)
        if not new_value < value:
            step = step / 4
            continue
        change = new_gradient - gradient
        x, value, gradient = x + step, new_value, new_gradient
        if (product := np.vdot(step, change)) > 0:
            history = [*history[1 - _MEMORY :], (step, change, product)]
            length = float(product / np.vdot(change, variances * change))
        step = solve(-gradient, len(history))
    return x


def log_evidence(
    design: Design,
    outcome: Outcome,
    penalty: float,
    coef: FloatArray,
    intercept: FloatArray,
) -> float:
    """Return Laplace's approximation for a penalty, given its fit to components."""
    scores = outcome.own_contrasts.T @ (design.predict(coef) + intercept[:, None])
    loss = outcome.loss(scores)[0] + penalty * np.sum(coef**2) / 2
    # -loss - log det(1 + curvature Z'Z / penalty) / 2, for each contrast
    curvature = _mean_curvature(outcome, scores)
    log_det = np.log1p(curvature * design.squares(axis=0) / penalty).sum()
    return -loss - len(coef) * log_det / 2


def fit_discriminant(
    design: Dense, y: IntArray, cohorts: IntArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """Regress the labels by least squares, and discriminate on the fitted values.

    Leave-one-out fitted values choose the penalty, and give each class's mean and the
    common covariance. Without that second step, a class that lies between others or
    is small would seldom be predicted.
    """
    counts = np.bincount(y)
    n_rows, n_classes = len(y), len(counts)
    contrasts = Classes.contrasts(n_classes - 1)
    least = _LEAST_PENALTY * min(design.squares(axis=0)[design.shape[1] // 2], 1)
    penalties = _PENALTIES[least < _PENALTIES]
    coef, held_out = least_squares(design, contrasts[:, y], penalties, cohorts)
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
    design: Dense, targets: FloatArray, penalties: FloatArray, cohorts: IntArray | None
) -> tuple[FloatArray, FloatArray]:
    """Return the best ridge's coefficients, and each row's prediction by the others.

    The predictions leave out the mean of the other targets. That mean falls when a
    row's own target rises, so noise would seem to speak against it.

    Each cohort gets an intercept. Otherwise a centred row, being minus the sum of its
    cohort's other rows, would be predicted from their targets.
    """
    if cohorts is not None:
        design = Dense(less_means(design.values, cohorts))
    targets, squares = less_means(targets.T, cohorts).T, Dense(design.values**2)
    sizes = (
        design.shape[0] if cohorts is None else np.bincount(cohorts).clip(2)[cohorts]
    )
    inverse = 1 / (squares.values.sum(axis=0, dtype=float) + penalties[:, None])
    coefs = design.correlate(targets) * inverse[:, None]
    fitted = design.predict(np.concatenate(coefs)).reshape(len(coefs), *targets.shape)
    leverages = squares.predict(inverse) + 1 / sizes
    errors = (targets - fitted) / (1 - leverages[:, None])
    best = np.sum(errors**2, axis=(1, 2)).argmin()
    return coefs[best], targets * sizes / (sizes - 1) - errors[best]
