"""Rows that are far more alike than any others, as one patient's samples are."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from .._memory import batches
from .._numerics import single_threaded_blas
from .._tasks import raise_if_stopped
from .._typing import FloatArray, IntArray
from ._rows import Rows
from ._sample import take_columns

# With fewer rows or columns than this, rows are alike by chance.
_LEAST_SIZE = 20
_WIDTH, _MOST_SCORE, _MOST_FACTORS = 2048, 3.0, 10
_MOST_NEIGHBOURS, _PROBED_ROWS = 30, 256
# A row's near-duplicates end where its sorted distances jump by this factor, or by so
# many standard deviations of its distances to all rows.
_JUMP_FACTOR, _JUMP_SDS = 1 / 0.6, 3.0
# Comparing all pairs is slow beyond _MANY_ROWS. It is then done only if at least
# _LEAST_SHARE of a sample of the rows have a candidate near-duplicate.
_MANY_ROWS, _LEAST_SHARE = 4000, 0.05


def near_duplicates_of(rows: Rows) -> IntArray:
    """Return a number for each row, which only its near-duplicates share.

    Real data that look independent often have a few, and spectra have many.
    """
    n_rows, n_columns = rows.X.shape
    is_tall = n_rows > max(_MANY_ROWS, 4 * n_columns)
    if is_tall or min(n_rows, rows.standardization.varies.sum()) < _LEAST_SIZE:
        return np.arange(n_rows)
    with single_threaded_blas():
        scores = _of_length_one(_sketch(rows))
        # Search both with and without the leading principal components. They can hide a
        # close pair, but a patient with many rows may be one of them.
        links = _links(scores) + _links(_without_strong_factors(scores))
    return connected_components(links.multiply(links.T) > 0, directed=False)[1]


def _sketch(rows: Rows) -> FloatArray:
    """Return bounded standard scores, summed with random signs into few columns."""
    X, moments = rows.by_row, rows.standardization
    few = X[:: 1 + X.shape[0] // _LEAST_SIZE]
    per_row = int((few != 0).sum()) // few.shape[0]
    columns = np.flatnonzero(moments.varies)[:: 1 + per_row // _WIDTH]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], len(columns))
    sketch = np.zeros((X.shape[0], min(len(columns), _WIDTH)), np.float32)
    if sparse.issparse(X):
        S, sds = X[:, columns], moments.sds[columns]
        centres = moments.means[columns] / sds
        scores = np.nan_to_num(S.data / sds[S.indices] - centres[S.indices])
        # Less the score of 0, so that zeros stay zeros. Centring removes that constant.
        values = _bounded(scores) + _bounded(centres)[S.indices]
        values = (values * signs[S.indices]).astype(np.float32)
        S = sparse.csr_array((values, S.indices % _WIDTH, S.indptr), sketch.shape)
        S.toarray(out=sketch)
    else:
        for some in gen_batches(len(columns), _WIDTH):
            scores = moments.apply(take_columns(X, columns[some]), columns[some])
            sketch[:, : scores.shape[1]] += _bounded(scores) * signs[some]
    return np.subtract(sketch, sketch.mean(axis=0), out=sketch)


def _bounded(scores: FloatArray) -> FloatArray:
    return scores.clip(-_MOST_SCORE, _MOST_SCORE, out=scores)


def _without_strong_factors(scores: FloatArray) -> FloatArray:
    """Shrink the leading principal components to the size of the next."""
    n_factors = min(_MOST_FACTORS, min(scores.shape) // 8)
    U, sizes, Vt = randomized_svd(scores, n_factors + 1, n_iter=2, random_state=0)
    return _of_length_one(scores - (U * (sizes - sizes[-1])) @ Vt)


def _of_length_one(scores: FloatArray) -> FloatArray:
    scores /= np.sqrt(np.vecdot(scores, scores))[:, None].clip(1e-30)
    return scores


def _links(scores: FloatArray) -> sparse.csr_array:
    """Return each row's candidates for near-duplicates, from rows of length 1."""
    n_rows = len(scores)
    if n_rows > _MANY_ROWS:
        probes = _links_of(scores, slice(0, n_rows, n_rows // _PROBED_ROWS))
        if np.mean(probes.sum(axis=1) > 1) < _LEAST_SHARE:
            return sparse.csr_array((n_rows, n_rows), dtype=bool)
    parts = [_links_of(scores, rows) for rows in batches(n_rows, n_rows)]
    return sparse.vstack(parts, format="csr")


def _links_of(scores: FloatArray, rows: slice) -> sparse.csr_array:
    raise_if_stopped()
    n_rows = len(scores)
    distances = 1 - scores[rows] @ scores.T
    ordered = np.sort(distances)
    sds = ordered[:, [n_rows // 2]] - ordered[:, [n_rows // 6]]
    # The nearest is the row itself.
    near = ordered[:, 1 : 2 + min(_MOST_NEIGHBOURS, n_rows // 4)]
    inner, outer = near[:, :-1], near[:, 1:]
    is_jump = (outer > _JUMP_FACTOR * inner) | (outer > inner + _JUMP_SDS * sds)
    is_jump &= outer - inner > 1e-3  # Rounding error must not count as a jump.
    reach = np.where(is_jump, inner, -np.inf).max(axis=1, keepdims=True)
    return sparse.csr_array(distances <= reach)
