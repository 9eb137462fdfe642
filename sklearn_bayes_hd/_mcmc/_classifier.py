"""What a classifier gains from having draws: credible intervals."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import sparse

from .._base import BaseClassifier
from .._input import check_level
from .._memory import batches
from .._numerics import ignore_underflow, single_threaded_blas
from .._typing import FloatArray, Matrix
from ._sampled_model import SampledModel


class SampledClassifier(SampledModel, BaseClassifier):
    """A classifier whose `_fit` calls `_sample`."""

    _free_parameters: ClassVar[tuple[str, ...]] = ("class_prior",)

    @abstractmethod
    def _proba_drawer(self) -> Callable[[Matrix], FloatArray]:
        """Return a function from checked rows to each stored draw's probabilities.

        Their shape is (n_samples, n_classes, n_stored).
        """

    def _predict_checked(self, X: Matrix) -> FloatArray:
        with single_threaded_blas():
            return super()._predict_checked(X)

    @ignore_underflow
    def predict_interval(self, X: Matrix, level: float = 0.9) -> FloatArray:
        """Return central credible limits of each class probability.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.
        level : float, default=0.9
            Posterior probability between the limits.

        Returns
        -------
        limits : ndarray of shape (n_samples, n_classes, 2)
            Lower and upper limits, from all stored draws.
        """
        X = self._check_new_rows(X)
        quantiles = check_level(level)
        if sparse.issparse(X):
            X = X.tocsr()  # Or each batch of rows would read the whole matrix.
        n_samples, n_classes = X.shape[0], len(self.classes_)
        values_per_row = n_classes * self._traces_["log_likelihood"].size
        limits = np.empty((n_samples, n_classes, 2))
        with single_threaded_blas():
            proba_draws = self._proba_drawer()
            for rows in batches(n_samples, values_per_row):
                draws = proba_draws(X[rows])
                limits[rows] = np.moveaxis(np.quantile(draws, quantiles, axis=2), 0, 2)
        return self._adapted_limits(X, limits, quantiles[0])
