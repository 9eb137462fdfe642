"""The Student's t terms of the Gaussian model, with one log for many features."""

from libc.float cimport DBL_MAX
from libc.math cimport log1p

from ..._numerics._vector_math cimport dispatched, log_in_place


cdef enum:
    TILE_ROWS = 32
    TILE_COLUMNS = 128

MAX_COLUMNS = TILE_COLUMNS
# Standardized values are clipped here, so that their squares stay finite.
cdef double FAR = 1e100


cdef dispatched multiply_terms(
    const double* tile,
    Py_ssize_t n_columns,
    const double* slopes,
    const double* shifts,
    double* out,
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double product[TILE_ROWS]  # local, so that it can stay in registers
    cdef double t
    for i in range(TILE_ROWS):
        product[i] = 1
    for j in range(n_columns):
        for i in range(TILE_ROWS):
            t = tile[j * TILE_ROWS + i] * slopes[j] - shifts[j]
            product[i] *= 1 + t * t
    for i in range(TILE_ROWS):
        out[i] = product[i]


def add_log_terms(
    const double[:, :] X,
    const double[::1] means,
    const double[::1] inverse_scales,
    const double[:, ::1] slopes,
    const double[:, ::1] shifts,
    double[:, ::1] out,
):
    """Add to out[i, m] the sum over j of log(1 + (z slopes[m, j] - shifts[m, j])^2).

    Here z is X[i, j], standardized. `X` has at most `MAX_COLUMNS` columns.
    """
    cdef Py_ssize_t n_rows = X.shape[0], n_columns = X.shape[1]
    cdef Py_ssize_t start = 0, height, i, j, m
    cdef double tile[TILE_COLUMNS][TILE_ROWS]
    cdef double product[TILE_ROWS]
    cdef double z, t
    if n_columns > TILE_COLUMNS:
        raise ValueError(f"X has more than {MAX_COLUMNS} columns.")
    with nogil:
        while start < n_rows:
            height = min(<Py_ssize_t>TILE_ROWS, n_rows - start)
            for j in range(n_columns):
                for i in range(height):
                    z = (X[start + i, j] - means[j]) * inverse_scales[j]
                    tile[j][i] = max(-FAR, min(z, FAR))
                for i in range(height, TILE_ROWS):
                    tile[j][i] = 0

            for m in range(out.shape[1]):
                multiply_terms(
                    &tile[0][0], n_columns, &slopes[m, 0], &shifts[m, 0], product
                )
                for i in range(height):
                    if product[i] > DBL_MAX:  # an outlying row: one log per term
                        product[i] = 1
                        for j in range(n_columns):
                            t = tile[j][i] * slopes[m, j] - shifts[m, j]
                            out[start + i, m] += log1p(t * t)
                log_in_place(product, TILE_ROWS)
                for i in range(height):
                    out[start + i, m] += product[i]
            start += TILE_ROWS
