"""Data drawn from the package's models, and tables made from sequences."""

from ._binary import make_mixture, make_naive_bayes
from ._interactions import make_interactions
from ._logistic import make_sparse_logistic
from ._regression import make_sparse_regression
from ._sequences import make_windows, split_sequences
from ._study import make_study
from ._survival import make_sparse_survival

__all__ = [
    "make_interactions",
    "make_mixture",
    "make_naive_bayes",
    "make_sparse_logistic",
    "make_sparse_regression",
    "make_sparse_survival",
    "make_study",
    "make_windows",
    "split_sequences",
]
