"""Bayesian classifiers for data with far more features than cases."""

from ._version import __version__

__all__ = [
    "__version__",
]
