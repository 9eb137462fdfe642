"""Generators of data from the package's models."""

from ._binary import make_mixture, make_naive_bayes
from ._interactions import make_interactions, make_windows
from ._logistic import make_sparse_logistic

__all__ = [
    "make_interactions",
    "make_mixture",
    "make_naive_bayes",
    "make_sparse_logistic",
    "make_windows",
]
