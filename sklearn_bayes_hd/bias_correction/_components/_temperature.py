"""What the automatic temperature needs of the mixture."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, expit

from ..._typing import FloatArray, IntArray, Matrix
from .._binary._beta_bernoulli import BinaryModel, log_likelihood_given_alpha
from .._binary._scores import distinct_counts
from .._shared._luck import binary_overstatement
from .._shared._prevalidation import HeldOutProba
from .._shared._repetition import repetition, score_residuals
from .._shared._screening import Discards

_N_DRAWS = 16  # so many stand for the posterior
_FALSE_ALARM = 1e-3  # how often independent features may get a temperature above 1


class Labellings(NamedTuple):
    """A few of the stored draws. Each field has a row for each."""

    labels: IntArray
    slopes: FloatArray  # by feature and component
    alphas: FloatArray  # the features', then the response's


def few_labellings(
    packed_labels: NDArray[np.uint8], n: int, slopes: FloatArray, alphas: FloatArray
) -> Labellings:
    """Thin the stored draws, which lie along the last axis of `slopes` and `alphas`."""
    few = slice(None, None, 1 + (len(packed_labels) - 1) // _N_DRAWS)
    labels = np.unpackbits(packed_labels[few], axis=1, count=n).astype(np.intp)
    return Labellings(labels, np.moveaxis(slopes, 2, 0)[few], alphas[[0, -1], 0, few].T)


def mean_repetition(features: Matrix, y: IntArray, draws: Labellings) -> float:
    """Average over draws how many times the features repeat their evidence.

    An average that independent features could well have given counts as 1.
    """
    estimates = []
    for labels, slopes in zip(draws.labels, draws.slopes, strict=True):
        # Screening alone correlates features through y, so y's share is removed too.
        cells = 2 * labels + y
        _, groups, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        ones = (groups == np.arange(sizes.size)[:, None]).astype(float) @ features
        within = np.sum(ones * (sizes[:, None] - ones) / sizes[:, None], axis=0)
        estimates.append(repetition(score_residuals(features, groups, slopes, within)))
    mean, freedom = float(np.mean(estimates)), max(y.size - 4, 1)
    return mean if mean * freedom > chdtri(freedom, _FALSE_ALARM) else 1.0


def luck_factor(
    ones: IntArray,
    sizes: IntArray,
    prior: tuple[float, float],
    discards: Discards,
    design_effect: float,
) -> float:
    """Return naive Bayes's factor for luck on the same screened features.

    The mixture's own alpha will not do: it shrinks effects on the components, and
    the scores measure effects on the class, which are weaker.
    """
    if not discards.total:
        return 1.0
    pairs, pair_of = distinct_counts(ones[0], ones[1], sizes[1])
    model = BinaryModel(sizes, pairs, np.bincount(pair_of), np.array(prior), discards)
    return binary_overstatement(ones, sizes, discards, model.shrinkage(), design_effect)


def held_out_proba(
    folds: Iterable[tuple[IntArray, Matrix]], y: IntArray, draws: Labellings
) -> HeldOutProba:
    """Predict each fold from the other rows' labels, features and classes.

    A fold is its rows, and all rows of the features that screening keeps without them.
    """
    states = list(zip(draws.labels, draws.alphas, strict=True))
    parts = [
        np.stack([_predict(rows, X, y, *state) for state in states], axis=1)
        for rows, X in folds
    ]
    evidence, prior_odds, first_rate, second_rate = np.concatenate(parts, axis=2)

    def proba(temperatures: FloatArray) -> FloatArray:
        results = []
        for temperature in temperatures:
            share = expit(evidence / temperature + prior_odds)
            second = np.mean(first_rate + share * (second_rate - first_rate), axis=0)
            results.append([1 - second, second])
        return np.array(results)

    return proba


def _predict(
    rows: IntArray, X: Matrix, y: IntArray, labels: IntArray, alphas: FloatArray
) -> FloatArray:
    """Return, for each held-out row, four numbers that the other rows give it.

    They are the log-likelihood ratio and the prior log odds of component 1, and each
    component's probability of the second class.
    """
    members = np.array([1 - labels, labels], dtype=np.float64)
    members[:, rows] = 0
    sizes, ones = members.sum(axis=1).astype(np.intp), (members @ X).astype(np.intp)
    log_likelihood = log_likelihood_given_alpha(X[rows], ones, sizes, alphas[0])
    n_second = members @ y
    rates = (n_second + alphas[1] * n_second.sum() / sizes.sum()) / (sizes + alphas[1])
    prior_odds = np.log((sizes[1] + 1) / (sizes[0] + 1))
    evidence = log_likelihood[:, 1] - log_likelihood[:, 0]
    return np.array(np.broadcast_arrays(evidence, prior_odds, *rates))
