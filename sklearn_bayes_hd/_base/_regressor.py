"""What a regressor has: a numeric outcome."""

from typing import Any

from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from .._input import read_outcomes
from .._typing import FloatArray
from ._model import BaseModel


class BaseRegressor(RegressorMixin, BaseModel):
    """A model whose `_fit` receives finite outcomes in double precision."""

    def _check_target(self, y: ArrayLike) -> FloatArray:
        return read_outcomes(y, self)

    def _encode_target(self, y: NDArray[Any]) -> FloatArray:
        return y
