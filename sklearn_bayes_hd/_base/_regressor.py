"""What a regressor has: a numeric outcome."""

from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from .._input import warn_if_misaligned
from .._outcomes import Numbers
from .._typing import FloatArray, Matrix
from ._base_model import BaseModel


class BaseRegressor(RegressorMixin, BaseModel):
    """A model of finite outcomes in double precision."""

    _outcome = Numbers

    def _adapted_means(self, X: Matrix, means: FloatArray) -> FloatArray:
        adaptation = self._adaptation
        return adaptation.scores(X, means[None])[0] if adaptation else means

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return R squared.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Test rows.
        y : array-like of shape (n_samples,)
            Their outcomes, which are matched by position.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        score : float
            At most 1.
        """
        warn_if_misaligned(X, y)
        return super().score(X, y, sample_weight)
