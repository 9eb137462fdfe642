"""The weighted regression as it is given, and an equivalent one with fewer rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..._memory import batches
from ..._typing import FloatArray, IntArray
from .._design import Design
from ._blocks import (
    column_blocks,
    dense_columns,
    empty_design,
    inner_products,
    sparse_columns,
)

# A column whose squares the others explain but for this share is taken as their sum.
_RANK_TOLERANCE = 1e-14


class Table(NamedTuple):
    """A regression of `y` on the columns of `design`, on shifts and on `flat`.

    Each of the `suspects` has a shift: a column that is 1 in that row alone. Every row
    is to be multiplied by its entry of `roots`, the root of its weight.
    `residual_squares` is a part of y's sum of squares that no column can explain.
    """

    design: Design
    flat: FloatArray
    y: FloatArray
    roots: FloatArray
    suspects: IntArray
    residual_squares: float = 0.0

    @property
    def gain(self) -> FloatArray:
        return np.append(self.design.gain, np.ones(len(self.suspects)))

    def blocks(self) -> Iterator[tuple[slice, FloatArray]]:
        """Yield a few weighted columns at a time, each as a row. Shifts are last."""
        for some, part in column_blocks(self.design):
            yield some, np.multiply(part, self.roots, out=part)
        first, shifts = len(self.design.starts), self._shifts()
        for some in batches(*shifts.shape):
            yield slice(first + some.start, first + some.stop), shifts[some].toarray()

    def as_sparse(self) -> sparse.csr_array:
        """Return what `blocks` yields, for a sparse design."""
        features = sparse_columns(self.design) @ sparse.diags_array(self.roots)
        return sparse.vstack([features, self._shifts()], format="csr")

    def _shifts(self) -> sparse.csr_array:
        count = len(self.suspects)
        parts = self.roots[self.suspects], self.suspects, np.arange(count + 1)
        return sparse.csr_array(parts, shape=(count, len(self.y)))

    def compressed(self) -> "Table":
        """Replace all rows but the suspects by a factor of their inner products."""
        design, suspects = self.design, self.suspects
        factors = self.roots.copy()
        factors[suspects] = 0
        # Without their gains the columns are alike in size, and so is their rounding.
        plain = design._replace(gain=np.ones_like(design.gain))
        products = inner_products(plain, np.vstack([self.flat, self.y]), factors)
        tolerance = _RANK_TOLERANCE * products.diagonal()[:-1].max()
        factor, order, rank, _ = linalg.lapack.dpstrf(products[:-1, :-1], tol=tolerance)
        factor, order = np.triu(factor[:rank]), order - 1
        y = linalg.solve_triangular(
            factor[:, :rank], products[-1, order[:rank]], trans="T"
        )
        kept = np.vstack([dense_columns(plain, suspects), self.flat[:, suspects]])
        columns = np.hstack([kept, factor.T[np.argsort(order)]])
        short = empty_design(columns.shape[1], design.gain)
        short.table()[:] = columns[: len(design.starts)]
        return Table(
            short,
            columns[len(design.starts) :],
            np.append(self.y[suspects], y),
            np.append(self.roots[suspects], np.ones(rank)),
            np.arange(len(suspects)),
            max(float(products[-1, -1] - y @ y), 0.0),
        )
