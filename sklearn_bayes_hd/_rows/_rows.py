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
from ._centring import Centring
from ._sample import Sample
from ._standardization import Standardization, standardization_of


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked features, with each row's outcome and, if given, weight and group.

    `given` is the X of the call to `fit`, in the user's own container. If some of its
    rows were left out, `whole` has them all, and `is_kept` marks the others.

    `cohorts` are the names that were given. If there are several, the outcome numbers
    them, and X is what `centring` has made of the `uncentred` rows.
    """

    X: Matrix
    outcome: Outcome
    weights: FloatArray | None = None
    groups: NDArray[Any] | None = None
    given: Matrix = None
    whole: "Rows | None" = None
    is_kept: BoolArray | None = None
    cohorts: NDArray[Any] | None = None
    uncentred: "Rows | None" = None
    centring: Centring | None = None

    @property
    def y(self) -> NDArray[Any]:
        return self.outcome.y

    @property
    def arrays(self) -> tuple[Any, ...]:
        """X, y, and any weights and cohorts: what a warm start knows its data by."""
        others = [a for a in (self.weights, self.outcome.cohorts) if a is not None]
        return self.X, self.outcome.as_numbers, *others

    @property
    def positions(self) -> IntArray:
        """Where each row stands in the X that was given."""
        if self.is_kept is None:
            return np.arange(len(self.y))
        return np.flatnonzero(self.is_kept)

    def as_given(self, values: FloatArray, fill: FloatArray | float) -> FloatArray:
        """Return values by row, with `fill` for the rows that were left out."""
        table = np.full((len((self.whole or self).y), *values.shape[1:]), fill, float)
        table[self.positions] = values
        return table

    def without(self, is_dropped: BoolArray) -> Self:
        """Return the rows as if some had not been given."""
        if not is_dropped.any():
            return self
        kept, whole = np.flatnonzero(~is_dropped), self.whole or self
        return replace(
            self.take(kept),
            outcome=self.outcome.of(self.outcome.as_given[kept]),
            whole=whole,
            is_kept=np.isin(whole.positions, self.positions[kept]),
        )

    @cached_property
    def copies(self) -> IntArray:
        """Each row's first copy, which is itself unless the row was seen before."""
        return row_groups(self.X)

    @cached_property
    def standardization(self) -> Standardization:
        return standardization_of(self.X, self.weights)

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.X)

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
            cohorts=None if self.cohorts is None else self.cohorts[rows],
            uncentred=None,
            centring=None,
            whole=None,
            is_kept=None,
        )
