"""Checks that a total has not taken the place of its parts."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ..._typing import FloatArray, IntArray, Matrix
from ..._warnings import warn
from .._candidates import Candidates
from .._draws import Draws
from .._totals import Total
from ._model import Model

# In the log posterior, of which this is a rough estimate.
_LEAST_GAIN = 5.0
# A column with fewer is no score. Genotypes are often sums of others, by descent.
_LEAST_VALUES_OF_SCORE = 10


def warn_of_totals(diagnostics: dict[str, Any], names: list[str]) -> None:
    """Warn of the whole and the parts that are "overlooked", or a "stand_in"."""
    for key, category, verdict in [
        (
            "overlooked",
            ConvergenceWarning,
            "explain y better. The chains are stuck, so do not trust their findings",
        ),
        (
            "stand_in",
            UserWarning,
            "explain y about as well. It won for being one column, and may only stand "
            "in for them",
        ),
    ]:
        if key in diagnostics:
            whole, *parts = (repr(names[j]) for j in diagnostics[key])
            warn(
                f"{whole} is close to a weighted sum of {', '.join(parts)}, which "
                f"together {verdict}. To judge them, fit without {whole}.",
                category,
            )


def stand_in(
    totals: list[Total], inclusion: FloatArray, source: IntArray, X: Matrix
) -> Total | None:
    """Return a selected score that the data cannot tell from the sum of its parts."""
    for total in totals:
        if total.is_close and inclusion[source[total.whole]] > 0.5:
            values = X[:, source[[total.whole]]]
            values = values.toarray() if sparse.issparse(values) else values
            if len(np.unique(values)) >= _LEAST_VALUES_OF_SCORE:
                return total
    return None


def overlooked(
    totals: list[Total],
    candidates: Candidates,
    model: Model,
    last_draws: Draws,
    scales: FloatArray,
) -> Total | None:
    """Return a total whose parts would improve the last draw of every chain.

    `scales` holds each of those draws' s.
    """
    for total in totals:
        if all(
            _best_gain(total, candidates, model, last_draws.select(np.array([d])), s)
            > _LEAST_GAIN
            for d, s in enumerate(scales)
        ):
            return total
    return None


def _best_gain(
    total: Total, candidates: Candidates, model: Model, draw: Draws, scale: float
) -> float:
    """Estimate what the parts would add to the log posterior, in the best predictor."""
    outcome, fits, prior = model.outcome, candidates.least_squares, model.subset_prior
    seen = draw.seen_columns()
    scores = np.zeros(outcome.targets.shape)
    scores[-draw.n_predictors :] = draw.matrix[:, np.append([0], seen + 1)] @ _terms(
        candidates, seen
    )
    weights = fits.n * fits.shares
    slopes = (-outcome.misfit(scores)[1] * weights)[-draw.n_predictors :]
    roots = np.sqrt(outcome.curvatures(scores) * weights)[-draw.n_predictors :]
    gains = []
    for k, (slope, root) in enumerate(zip(slopes, roots, strict=True)):
        held = draw.matrix[[k]].indices[1:] - 1
        new, size = np.setdiff1d(total.parts, held), np.sum(held < fits.n_candidates)
        # What the terms that are there could not do as well
        old, added = _terms(candidates, held), _terms(candidates, new)[1:]
        added -= np.linalg.lstsq((old * root).T, (added * root).T)[0].T @ old
        added *= scale / np.sqrt(max(size + len(new), 1) ** model.scales.is_total)
        # Bayes factor ~ exp(g' A^-1 g / 2) / sqrt(det A), where A = I + X' C X
        precision = np.eye(len(new)) + (added * root**2) @ added.T
        gradient = added @ slope
        gain = 0.5 * gradient @ np.linalg.solve(precision, gradient)
        gain -= 0.5 * np.linalg.slogdet(precision)[1]
        gain += prior.feature_log_odds[new].sum()
        # The whole is then needless, and gives its place to one of them.
        gain -= prior.feature_log_odds[total.whole] * (total.whole in held)
        gain += prior.size_log_odds[
            size : size + len(new) - (total.whole in held)
        ].sum()
        gains.append(gain if len(new) > 1 else 0.0)
    return float(max(gains))


def _terms(candidates: Candidates, columns: IntArray) -> FloatArray:
    """Return a row of ones, and then some columns as the model scales them."""
    _, center, scale, means = (values[columns, None] for values in candidates.columns)
    values = candidates.least_squares.columns(columns)
    values = values * candidates.design.gain[columns, None] + (means - center) / scale
    return np.vstack([np.ones(candidates.design.n_rows), values])
