"""Scaling dense columns in one pass, and eigenvectors in the data's own precision."""

from cython cimport floating
from scipy.linalg.cython_lapack cimport dsyevd, ssyevd

import numpy as np

ctypedef fused precision:
    float
    double


def fill_scaled(
    const floating[:, :] X, const Py_ssize_t[::1] rows, const Py_ssize_t[::1] columns,
    const double[::1] center, const double[::1] factor, precision[:, ::1] out,
):
    """Set out = (X[rows][:, columns] - center) * factor, with 0 in place of NaN."""
    cdef Py_ssize_t i, j, row
    cdef double x
    with nogil:
        for i in range(out.shape[0]):
            row = rows[i]
            for j in range(out.shape[1]):
                x = X[row, columns[j]]
                out[i, j] = <precision>((x - center[j]) * factor[j]) if x == x else 0


def diagonalize(floating[:, ::1] a):
    """Overwrite a symmetric matrix's rows with its eigenvectors; return the values."""
    # NumPy would work in double precision, and SciPy's wrapper would hold the GIL.
    cdef int n = a.shape[0], size = 1 + 38 * n + 2 * n * n, n_k = 3 + 5 * n, info
    cdef floating[::1] w = np.empty(n + size, np.asarray(a).dtype)
    cdef int[::1] k = np.empty(n_k, np.intc)
    with nogil:
        if floating is float:
            ssyevd("V", "L", &n, &a[0, 0], &n, &w[0], &w[n], &size, &k[0], &n_k, &info)
        else:
            dsyevd("V", "L", &n, &a[0, 0], &n, &w[0], &w[n], &size, &k[0], &n_k, &info)
    if info:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    return np.array(w[:n])
