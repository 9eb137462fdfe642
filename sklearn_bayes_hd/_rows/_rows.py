"""What a fit is given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._input import row_groups
from .._outcomes import Outcome
from .._typing import BoolArray, FloatArray, IntArray, Matrix
from ._standardization import Standardization, standardization_of


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked features, with each row's outcome and, if given, weight and group.

    `given` is the X of the call to `fit`, in the user's own container. If rows of it
    were left out for their weight of 0, `is_kept` marks the others.
    """

    X: Matrix
    outcome: Outcome
    weights: FloatArray | None = None
    groups: NDArray[Any] | None = None
    given: Matrix = None
    is_kept: BoolArray | None = None

    @property
    def y(self) -> NDArray[Any]:
        return self.outcome.y

    @property
    def arrays(self) -> tuple[Any, ...]:
        """X, y and any weights: what a warm start knows its data by."""
        return (self.X, self.y) + (() if self.weights is None else (self.weights,))

    @property
    def positions(self) -> IntArray:
        """Where each row stands in the X that was given."""
        return (
            np.arange(len(self.y))
            if self.is_kept is None
            else np.flatnonzero(self.is_kept)
        )

    @cached_property
    def copies(self) -> IntArray:
        """Each row's first copy, which is itself unless the row was seen before."""
        return row_groups(self.X)

    @cached_property
    def standardization(self) -> Standardization:
        return standardization_of(self.X, self.weights)

    @cached_property
    def by_row(self) -> Matrix:
        """X, in a format whose rows are quick to take."""
        return self.X.tocsr() if sparse.issparse(self.X) else self.X

    def of_columns(self, columns: IntArray) -> Self:
        """Return the rows with only some of their features."""
        return replace(self, X=self.X[:, columns])

    def take(self, rows: IntArray) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            X=self.by_row[rows],
            outcome=self.outcome.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            is_kept=None,
        )
