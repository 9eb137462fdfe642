"""Turning the training rows into independent ones, which integrates out the dense part.

With X X' / p = U diag(eigenvalues) U' over the candidates, row i of U' (y - X w) has
the variance noise^2 + dense^2 eigenvalue_i (Zhou, Carbonetto and Stephens 2013). U is
orthogonal to the column of ones, which integrates out the intercept too.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from ..._base import check_stored, check_stored_array, check_stored_indices
from ..._mcmc import Arrays
from ..._typing import FloatArray
from .._design import Design, padded_length

# The eigenvectors of a larger matrix take minutes, and gigabytes.
MOST_ROTATED_ROWS = 6000
_MOST_COMPRESSED_COLUMNS = 1000
_BLOCK_VALUES = 2**20
# Rotated columns are dense. Below this share of non-zeros they are never stored.
_SPARSE_SHARE = 1 / 8
# A column whose variance the others explain but for this share is taken as their sum.
_RANK_TOLERANCE = 1e-13


class IndependentRows(NamedTuple):
    """A regression through the origin, equivalent to that on `n_samples` rows.

    Its columns Z are those of `design`, or U' times them if `basis` holds the rows of
    U. Without a dense part `eigenvalues` is empty. `residual_squares` is the part of
    y's sum of squares that lies outside these rows, and so is noise.
    """

    design: Design
    basis: Design | None
    outcomes: FloatArray
    eigenvalues: FloatArray
    n_samples: int
    residual_squares: float

    def times(self, coef: Any) -> FloatArray:
        """Return Z times each row of `coef`, which may be sparse."""
        if self.basis is None:
            return _combine(self.design, coef)
        return _combine(self.basis, coef @ _sparse_columns(self.design))

    def transposed_times(self, vector: FloatArray) -> FloatArray:
        """Return Z' times a vector."""
        if self.basis is None:
            return np.concatenate([part @ vector for _, part in _blocks(self.design)])
        unrotated = np.concatenate([part @ vector for _, part in _blocks(self.basis)])
        return _sparse_columns(self.design) @ unrotated

    def save(self) -> Arrays:
        """Return the rows in a form that a fitted estimator may hold."""
        saved = self._asdict() | {"design": _save(self.design), "basis": {}}
        return saved if self.basis is None else saved | {"basis": _save(self.basis)}

    @classmethod
    def load(cls, saved: Arrays) -> "IndependentRows":
        """Undo `save`."""
        basis = _load(saved["basis"]) if saved["basis"] else None
        designs: Arrays = {"design": _load(saved["design"]), "basis": basis}
        return cls(**saved | designs)

    def check_stored(self, n_columns: int) -> None:
        """Raise unless these are whole rotated rows with so many columns."""
        _check_stored_design(self.design, n_columns)
        is_sparse = self.design.rows is not None
        check_stored(is_sparse == (self.basis is not None), "a basis is out of place")
        if self.basis is not None:
            _check_stored_design(self.basis, self.design.n_rows)
        shape = ((self.basis or self.design).n_rows,)
        for name in ("outcomes", "eigenvalues"):
            check_stored_array(getattr(self, name), name, dtype=float, shape=shape)


class Gram(NamedTuple):
    """Z' Z and Z' y."""

    squares: FloatArray
    cross: FloatArray


def check_dense_part_fits(n_rows: int, n_columns: int) -> None:
    """Refuse a table whose rows cannot be rotated."""
    if min(n_rows, n_columns) > MOST_ROTATED_ROWS:
        raise ValueError(
            f"The dense part needs a square matrix as wide as the shorter side of X, "
            f"which may be {MOST_ROTATED_ROWS} at most; X has the shape "
            f"{(n_rows, n_columns)}. Set dense_scale=0 to leave that part out."
        )


def independent_rows(design: Design, y: FloatArray, n_dense: int) -> IndependentRows:
    """Return the rows for a centred design and y.

    The first `n_dense` columns make the dense part.
    """
    n_rows, n_columns = design.n_rows, len(design.starts)
    rows = IndependentRows(design, None, y, np.empty(0), n_rows, 0.0)
    is_cheap = 2 * n_columns < n_rows and n_columns <= _MOST_COMPRESSED_COLUMNS
    if 0 < n_columns < n_rows and (n_dense or is_cheap):
        rows = _compress(rows)
    return _rotate(rows, n_dense) if n_dense else rows


def gram_of(design: Design, y: FloatArray) -> Gram:
    """Return the inner products of centred columns."""
    if _is_sparse(design):
        columns = _sparse_columns(design)
        of_means = design.n_rows * np.outer(design.shift, design.shift)
        return Gram((columns @ columns.T).toarray(order="C") - of_means, columns @ y)
    n_columns = len(design.starts)
    squares, cross = np.zeros((n_columns, n_columns)), np.zeros(n_columns)
    for some, part in _row_blocks(design):
        squares += part @ part.T
        cross += part @ y[some]
    return Gram(squares, cross)


def _compress(rows: IndependentRows) -> IndependentRows:
    """Replace tall columns by the Cholesky factor of their inner products."""
    design, y = rows.design, rows.outcomes
    # Without their gains the columns are alike in size, and so is their rounding.
    ones = np.ones_like(design.gain)
    gram, cross = gram_of(
        design._replace(gain=ones, shift=design.shift / design.gain), y
    )
    tolerance = _RANK_TOLERANCE * design.n_rows
    factor, order, rank, _ = linalg.lapack.dpstrf(gram, tol=tolerance)
    factor, order = np.triu(factor[:rank]), order - 1
    outcomes = linalg.solve_triangular(factor[:, :rank], cross[order[:rank]], trans="T")
    compressed = _empty_design(rank, design.gain)
    compressed.table()[order] = factor.T
    left = max(float(y @ y - outcomes @ outcomes), 0.0)
    return rows._replace(design=compressed, outcomes=outcomes, residual_squares=left)


def _rotate(rows: IndependentRows, n_dense: int) -> IndependentRows:
    design = rows.design
    candidates = design.select(np.arange(n_dense))
    kernel = np.zeros((design.n_rows, design.n_rows))
    if _is_sparse(design):
        columns = _sparse_columns(candidates)
        for some in gen_batches(design.n_rows, 1 + _BLOCK_VALUES // design.n_rows):
            kernel[some] = (columns[:, some].T @ columns).toarray()
    else:
        for _, part in _blocks(candidates):
            kernel += part.T @ part
    kernel /= n_dense
    # Rows that were compressed have lost the direction of the intercept already.
    has_intercept = design.n_rows == rows.n_samples
    if has_intercept:
        kernel -= kernel.mean(axis=0)
        kernel -= kernel.mean(axis=1, keepdims=True)
        # This gives that direction the lowest eigenvalue, well apart from any zeros.
        kernel -= np.trace(kernel) / design.n_rows**2
    driver = "evd" if len(kernel) > 1 else "ev"  # SciPy 1.13.0 fails on 1 x 1.
    eigenvalues, basis = linalg.eigh(kernel.T, overwrite_a=True, driver=driver)
    first = int(has_intercept)
    eigenvalues, basis = eigenvalues[first:], basis[:, first:]
    rows = rows._replace(
        outcomes=rows.outcomes @ basis, eigenvalues=np.maximum(eigenvalues, 0)
    )
    if _is_sparse(design):
        stored = _empty_design(len(eigenvalues), np.ones(design.n_rows))
        stored.table()[:] = basis
        return rows._replace(basis=stored)
    rotated = _empty_design(len(eigenvalues), design.gain)
    for some, part in _blocks(design):
        rotated.table()[some] = part @ basis / design.gain[some, None]
    return rows._replace(design=rotated)


def _is_sparse(design: Design) -> bool:
    n_values = design.n_rows * len(design.starts)
    n_stored = (design.stops - design.starts).sum()
    return design.rows is not None and n_stored < _SPARSE_SHARE * n_values


def _empty_design(n_rows: int, gain: FloatArray) -> Design:
    stride = padded_length(n_rows)
    starts = np.arange(len(gain)) * stride
    values = np.zeros(len(gain) * stride, dtype=np.float32)
    return Design(n_rows, values, None, starts, starts + stride, gain, 0 * gain)


def _sparse_columns(design: Design) -> sparse.csr_array:
    """Return a row for each column of a sparse design, without its shift."""
    return sparse.diags_array(design.gain) @ design.as_sparse()


def _blocks(design: Design) -> Iterator[tuple[slice, FloatArray]]:
    """Yield a few whole columns at a time, each as a dense row."""
    positions = np.arange(len(design.starts))
    for some in gen_batches(len(positions), 1 + _BLOCK_VALUES // design.n_rows):
        yield some, design.standardized(positions[some]) * design.gain[some, None]


def _row_blocks(design: Design) -> Iterator[tuple[slice, FloatArray]]:
    """Yield a few rows of all columns at a time."""
    batches = gen_batches(design.n_rows, 1 + _BLOCK_VALUES // len(design.starts))
    if design.rows is None:
        stored = design.starts // padded_length(design.n_rows)
        for some in batches:
            yield some, design.table()[stored, some] * design.gain[:, None]
    else:
        columns = _sparse_columns(design).tocsc()
        for some in batches:
            yield some, columns[:, some].toarray() + design.shift[:, None]


def _combine(design: Design, coef: Any) -> FloatArray:
    """Return a dense design times each row of `coef`."""
    if sparse.issparse(coef):
        used = np.unique(coef.indices)
        design, coef = design.select(used), coef[:, used].tocsc()
    total = np.zeros((coef.shape[0], design.n_rows))
    if len(design.starts):
        for some, part in _blocks(design):
            total += coef[:, some] @ part
    return total


def _save(design: Design) -> Arrays:
    return {name: item for name, item in design._asdict().items() if item is not None}


def _load(saved: Arrays) -> Design:
    if_dense: Arrays = {"rows": None}
    return Design(**if_dense | saved)


def _check_stored_design(design: Design, n_columns: int) -> None:
    check_stored_array(design.values, "a column", dtype=np.float32, shape=(None,))
    check_stored_array(design.gain, "a gain", dtype=float, shape=(n_columns,))
    for bounds in (design.starts, design.stops):
        check_stored_indices(bounds, "a column", below=len(design.values) + 1)
        check_stored(bounds.shape == (n_columns,), "columns are missing")
    lengths = design.stops - design.starts
    if design.rows is None:
        check_stored(np.all(lengths == padded_length(design.n_rows)), "a column is cut")
    else:
        check_stored_indices(design.rows, "a column", below=design.n_rows)
        is_whole = design.rows.shape == design.values.shape and np.all(lengths >= 0)
        check_stored(is_whole, "a column is cut")
