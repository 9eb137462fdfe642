"""The headers' functions on arrays, so that they can be compared with NumPy's."""

from sklearn_bayes_hd._numerics._softmax cimport (
    begin_sweep,
    complete_rivals,
    log_add_exp,
    softmax,
)
from sklearn_bayes_hd._numerics._vector_math cimport exp_in_place, log_in_place

import numpy as np


def vector_exp(values):
    cdef double[::1] out = np.array(values, dtype=float)
    exp_in_place(&out[0], out.shape[0])
    return np.asarray(out)


def vector_log(values):
    cdef double[::1] out = np.array(values, dtype=float)
    log_in_place(&out[0], out.shape[0])
    return np.asarray(out)


def vector_log_add_exp(first, double factor, const double[::1] second):
    cdef double[::1] out = np.array(first, dtype=float)
    log_add_exp(&out[0], factor, &second[0], min(out.shape[0], second.shape[0]))
    return np.asarray(out)


def vector_softmax(logits):
    cdef double[:, ::1] out = np.array(logits, dtype=float, order="C")
    cdef double[::1] scratch = np.empty(out.shape[1])
    softmax(&out[0, 0], out.shape[0], out.shape[1], &scratch[0])
    return np.asarray(out)


def rivals_in_a_sweep(before, const double[:, ::1] after):
    """Return each class's rivals, as its logits change in turn to those of `after`."""
    cdef double[:, ::1] logits = np.array(before, dtype=float, order="C")
    cdef double[:, ::1] rivals = np.empty_like(logits)
    cdef Py_ssize_t c, n_classes = logits.shape[0], n = logits.shape[1]
    cdef double[::1] earlier = np.empty(n)
    begin_sweep(&logits[0, 0], &rivals[0, 0], &earlier[0], n_classes, n)
    for c in range(n_classes):
        complete_rivals(&logits[0, 0], &rivals[0, 0], &earlier[0], c, n)
        logits[c, :] = after[c, :]
    return np.asarray(rivals)
