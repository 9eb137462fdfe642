"""What the ensembles share: a `fit` that is told which rows belong together."""

from typing import Any, Self

from numpy.typing import ArrayLike, NDArray

from .._base import BaseClassifier
from .._input import warn_if_misaligned, warn_if_rows_are_copied
from .._typing import Matrix
from ._folds import find_groups


class GroupedClassifier(BaseClassifier):
    """A classifier whose `_fit` receives the user's `groups` as checked `Groups`."""

    def _check_and_fit(self, X: Matrix, y: ArrayLike, **fit_params: Any) -> Self:
        warn_if_misaligned(X, fit_params["groups"], "groups")
        return super()._check_and_fit(X, y, **fit_params)

    def _check_rows(
        self, X: Matrix, y: NDArray[Any], **fit_params: Any
    ) -> dict[str, Any]:
        groups = find_groups(X, fit_params["groups"])
        if groups.names is None:
            warn_if_rows_are_copied(self, X, y, groups.copies)
        return {"groups": groups}
