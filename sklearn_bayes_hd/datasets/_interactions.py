"""Categorical rows from the interaction model."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.utils import Bunch

from .._input import as_generator, check_bool, check_int, check_option, check_real
from .._typing import FloatArray, Seed

_MAX_PATTERNS_PER_ROW = 100_000


def make_interactions(
    n_samples: int = 500,
    n_features: int = 8,
    *,
    order: int = 2,
    structure: str = "all",
    coef_prior: str = "cauchy",
    scales: ArrayLike | None = None,
    n_levels: int = 3,
    n_classes: int = 2,
    return_params: bool = False,
    random_state: Seed = None,
) -> tuple[Any, ...]:
    """Generate categorical columns, and labels that depend on their interactions.

    Levels are uniform and independent. Each pattern that a row expresses gets a random
    coefficient, as in :class:`~sklearn_bayes_hd.CompressedInteractionLogistic`.

    Parameters
    ----------
    n_samples : int, default=500
        The number of rows. Generate training and test rows in one call.
    n_features : int, default=8
        The number of columns.
    order : int, default=2
        The most columns in a pattern. Capped at `n_features`.
    structure : {"all", "sequence"}, default="all"
        Whether a pattern fixes any columns, or the last ones.
    coef_prior : {"cauchy", "gaussian"}, default="cauchy"
        The distribution of the coefficients.
    scales : array-like of shape (order + 1,), default=None
        The scale of the coefficients of each order, from the intercept's. By default,
        those of one order add up to a scale of 1 in each row.
    n_levels : int, default=3
        The number of levels in each column.
    n_classes : int, default=2
        The number of classes.
    return_params : bool, default=False
        Whether to return the true parameters too.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        Levels, from 0.
    y : ndarray of shape (n_samples,)
        Classes, from 0.
    params : Bunch
        Only with `return_params`: ``scales``; ``patterns``, a list of dicts from column
        index to level; their ``coef``, of shape (n_patterns,) for two classes and
        (n_patterns, n_classes) for more; and each row's class probabilities ``proba``.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_interactions
    >>> X, y, params = make_interactions(200, 4, return_params=True, random_state=0)
    >>> X.shape, len(params.patterns), params.patterns[-1]
    ((200, 4), 67, {2: 2, 3: 2})
    """
    check_int(n_samples, "n_samples", low=1)
    check_int(n_features, "n_features", low=1)
    check_int(order, "order", low=0)
    check_option(structure, "structure", ("all", "sequence"))
    check_option(coef_prior, "coef_prior", ("cauchy", "gaussian"))
    check_int(n_levels, "n_levels", low=1)
    check_int(n_classes, "n_classes", low=2)
    check_bool(return_params, "return_params")
    cauchy = coef_prior == "cauchy"
    subsets = _column_subsets(n_features, min(order, n_features), structure)
    scales = _scales_by_order(scales, np.bincount(list(map(len, subsets))), cauchy)

    rng = as_generator(random_state)
    draw = rng.standard_cauchy if cauchy else rng.standard_normal
    X = rng.integers(n_levels, size=(n_samples, n_features))
    n_logits = 1 if n_classes == 2 else n_classes
    logits = np.zeros((n_samples, n_classes))
    patterns, coefs = [], []
    for columns in subsets:
        levels, positions = np.unique(X[:, columns], axis=0, return_inverse=True)
        coefs.append(scales[len(columns)] * draw((len(levels), n_logits)))
        logits[:, -n_logits:] += coefs[-1][positions.ravel()]
        if return_params:
            patterns += [dict(zip(columns, r, strict=True)) for r in levels.tolist()]
    y = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)
    if not return_params:
        return X, y
    coef = np.vstack(coefs)[:, 0] if n_classes == 2 else np.vstack(coefs)
    proba = softmax(logits, axis=1)
    return X, y, Bunch(scales=scales, patterns=patterns, coef=coef, proba=proba)


def _column_subsets(n_features: int, order: int, structure: str) -> list[list[int]]:
    columns, orders = range(n_features), range(order + 1)
    if structure == "sequence":
        return [list(columns[n_features - o :]) for o in orders]
    if sum(math.comb(n_features, o) for o in orders) > _MAX_PATTERNS_PER_ROW:
        raise ValueError(
            f"With n_features={n_features} and order={order}, a row would express more "
            f"than {_MAX_PATTERNS_PER_ROW} patterns. Lower either."
        )
    return [list(subset) for o in orders for subset in combinations(columns, o)]


def _scales_by_order(scales: Any, per_row: NDArray[Any], cauchy: bool) -> FloatArray:
    if scales is None:
        return 1 / (per_row if cauchy else np.sqrt(per_row))
    if np.ndim(scales) != 1 or len(scales) < len(per_row):
        raise ValueError(
            f"scales must be None or a list of {len(per_row)} numbers, one for each "
            f"order from 0; got {scales!r}."
        )
    for scale in scales:
        check_real(scale, "Each of scales", low=0, closed="left")
    return np.array(scales, dtype=np.float64)[: len(per_row)]
