"""What a regressor has: a numeric outcome."""

from sklearn.base import RegressorMixin

from .._outcomes import Numbers
from .._typing import FloatArray, Matrix
from ._base_model import BaseModel


class BaseRegressor(RegressorMixin, BaseModel):
    """A model of finite outcomes in double precision."""

    _outcome = Numbers

    def _adapted_means(self, X: Matrix, means: FloatArray) -> FloatArray:
        adaptation = self._adaptation
        return adaptation.scores(X, means[None])[0] if adaptation else means
