"""Generators of data from the package's models."""

from ._binary import make_mixture, make_naive_bayes

__all__ = [
    "make_mixture",
    "make_naive_bayes",
]
