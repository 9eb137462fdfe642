"""What the ensembles share: a `fit` that is told which rows belong together."""

from typing import Any

from numpy.typing import NDArray

from .._base import BaseClassifier
from .._input import warn_if_rows_are_copied
from .._typing import Matrix
from ._folds import find_groups


class GroupedClassifier(BaseClassifier):
    """A classifier whose `_fit` receives the user's `groups` as checked `Groups`."""

    def _check_rows(
        self, X: Matrix, y: NDArray[Any], **fit_params: Any
    ) -> dict[str, Any]:
        groups = find_groups(X, fit_params["groups"])
        if groups.names is None:
            warn_if_rows_are_copied(self, X, y, groups.copies)
        return {"groups": groups}
