"""What a regressor has: a numeric outcome."""

from sklearn.base import RegressorMixin

from .._outcomes import Numbers
from ._base_model import BaseModel


class BaseRegressor(RegressorMixin, BaseModel):
    """A model of finite outcomes in double precision."""

    _outcome = Numbers
