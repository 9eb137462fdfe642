"""Turning the training rows into independent ones, which integrates out the dense part.

Each candidate has a share of the dense part's variance. With X diag(shares) X' =
U diag(eigenvalues) U', row i of U' (y - X w) has the variance noise^2 + dense^2
eigenvalue_i (Zhou, Carbonetto and Stephens 2013). U is orthogonal to the flat columns,
which integrates out their coefficients too.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..._memory import batches, check_memory
from ..._typing import FloatArray
from .._design import Design
from ._blocks import (
    column_blocks,
    empty_design,
    inner_products,
    is_mostly_zero,
    sparse_columns,
    sparse_design,
)
from ._flat import Flat, span_of
from ._table import Table

# The eigenvectors of a larger matrix take minutes, and gigabytes.
MOST_ROTATED_ROWS = 6000
_MOST_COMPRESSED_COLUMNS = 1000
LEAST_DENSE_DRAWS = 128


class IndependentRows(NamedTuple):
    """A regression through the origin, worth `n_samples` rows with an intercept.

    Its columns Z are those of `design`, or U' times them if `basis` holds the rows of
    U. Without a dense part `eigenvalues` is empty, and sparse columns still hold their
    `projection` on the flat ones: a basis, and each column's loadings on it.
    `residual_squares` is the part of y's sum of squares that lies outside these rows.
    """

    design: Design
    basis: Design | None
    outcomes: FloatArray
    eigenvalues: FloatArray
    n_samples: float
    residual_squares: float
    projection: tuple[FloatArray, FloatArray] | None = None

    def times(self, coef: Any) -> FloatArray:
        """Return Z times each row of `coef`, which may be sparse."""
        if self.basis is None:
            return _combine(self.design, coef)
        return _combine(self.basis, coef @ sparse_columns(self.design))

    def transposed_times(self, vectors: FloatArray) -> FloatArray:
        """Return Z' times a vector, or times each column of a matrix."""
        blocks = column_blocks(self.basis or self.design)
        products = np.concatenate([part @ vectors for _, part in blocks])
        return (
            products if self.basis is None else sparse_columns(self.design) @ products
        )


class Gram(NamedTuple):
    """Z' Z and Z' y."""

    squares: FloatArray
    cross: FloatArray


def check_dense_part_fits(n_rows: int, n_columns: int) -> None:
    """Refuse a table whose rows cannot be rotated, or whose draws are too large."""
    check_memory(
        4 * LEAST_DENSE_DRAWS * n_columns,
        cause=f"The dense part of {n_columns} columns",
        remedy="Set dense_scale=0 to leave it out.",
    )
    if min(n_rows, n_columns) > MOST_ROTATED_ROWS:
        raise ValueError(
            f"The dense part needs a square matrix as wide as the shorter side of X, "
            f"which may be {MOST_ROTATED_ROWS} at most; X has the shape "
            f"{(n_rows, n_columns)}. Set dense_scale=0 to leave that part out."
        )


def independent_rows(
    table: Table, n_samples: float, shares: FloatArray
) -> tuple[IndependentRows, Flat]:
    """Return the rows for a table whose first columns have `shares` of the dense part.

    `n_samples` is the sum of its weights.
    """
    n_rows, n_columns = len(table.y), len(table.gain) + len(table.flat)
    is_dense = len(shares) > 0
    is_cheap = 2 * n_columns < n_rows and n_columns <= _MOST_COMPRESSED_COLUMNS
    if n_columns < n_rows and (is_dense or is_cheap):
        table = table.compressed()
    span, root = span_of(table.flat * table.roots)
    y = table.y * table.roots
    eigenvalues, basis = _spectrum(table, span, shares) if is_dense else (y[:0], None)
    outcomes = y - span @ y @ span if basis is None else y @ basis
    stored_basis = projection = None
    if table.design.rows is not None and (
        basis is None or is_mostly_zero(table.design)
    ):
        design = sparse_design(table.as_sparse(), table.gain)
        loadings = np.ascontiguousarray(sparse_columns(design) @ span.T)
        if basis is None:
            projection = np.ascontiguousarray(span), loadings
        else:
            stored_basis = empty_design(len(outcomes), np.ones(len(y)))
            stored_basis.table()[:] = basis
    else:
        design = empty_design(len(outcomes), table.gain)
        loadings = np.empty((len(design.gain), len(span)))
        for some, part in table.blocks():
            loadings[some] = part @ span.T
            part = part - loadings[some] @ span if basis is None else part @ basis
            design.table()[some] = part / design.gain[some, None]
    rows = IndependentRows(
        design,
        stored_basis,
        outcomes,
        eigenvalues,
        n_samples - (len(span) - 1),
        table.residual_squares,
        projection,
    )
    inverse = root[: len(span)]
    return rows, Flat(span @ y @ inverse, loadings @ inverse, root)


def gram_of(rows: IndependentRows) -> Gram:
    """Return the inner products of rows that are not rotated."""
    ones = np.ones(rows.design.n_rows)
    products = inner_products(rows.design, rows.outcomes[None], ones)
    squares = products[:-1, :-1].copy()
    if rows.projection is not None:
        squares -= rows.projection[1] @ rows.projection[1].T
    return Gram(squares, products[-1, :-1].copy())


def _spectrum(
    table: Table, span: FloatArray, shares: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the eigenvalues and U."""
    candidates, n_rows = table.design.select(np.arange(len(shares))), len(table.y)
    candidates = candidates._replace(gain=candidates.gain * np.sqrt(shares))
    kernel = np.zeros((n_rows, n_rows))
    if is_mostly_zero(table.design):
        columns = sparse_columns(candidates)
        for some in batches(n_rows, n_rows):
            kernel[some] = (columns[:, some].T @ columns).toarray()
    else:
        for _, part in column_blocks(candidates):
            kernel += part.T @ part
    kernel *= table.roots
    kernel *= table.roots[:, None]
    typical = np.trace(kernel) / n_rows
    kernel -= span.T @ (span @ kernel)
    # The last term gives the flat directions the lowest eigenvalue, well below 0.
    kernel -= (kernel @ span.T + typical * span.T) @ span
    driver = "evd" if n_rows > 1 else "ev"  # SciPy 1.13.0 fails on 1 x 1.
    eigenvalues, basis = linalg.eigh(kernel.T, overwrite_a=True, driver=driver)
    return np.maximum(eigenvalues[len(span) :], 0), basis[:, len(span) :]


def _combine(design: Design, coef: Any) -> FloatArray:
    """Return a dense design times each row of `coef`."""
    if sparse.issparse(coef):
        used = np.unique(coef.indices)
        design, coef = design.select(used), coef[:, used].tocsc()
    total = np.zeros((coef.shape[0], design.n_rows))
    for some, part in column_blocks(design):
        total += coef[:, some] @ part
    return total
