"""Taking, centring and scaling dense columns in one pass."""

from cython cimport floating

ctypedef fused tiled:
    float
    double


def fill_tile(
    const floating[:, :] X, const Py_ssize_t[::1] columns, const double[::1] center,
    const double[::1] factor, tiled[:, ::1] out,
):
    """Set out = (X[:, columns] - center) * factor, with 0 in place of NaN."""
    cdef Py_ssize_t i, j
    cdef double x
    with nogil:
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                x = X[i, columns[j]]
                out[i, j] = <tiled>((x - center[j]) * factor[j]) if x == x else 0
