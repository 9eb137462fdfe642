"""Each voter's class probabilities for a tile of rows."""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from .._mcmc._random cimport KeyedStream, extend_key, open_stream, uniform
from ._row_loops cimport add_scaled, softmax

import numpy as np


cdef void _harden(
    double[:, ::1] proba, const uint64_t[::1] row_keys, uint64_t voter
) noexcept nogil:
    """Replace each row's probabilities by one label drawn from them."""
    cdef KeyedStream stream
    cdef Py_ssize_t i, c, label
    cdef double height
    for i in range(row_keys.shape[0]):
        height = uniform(open_stream(&stream, extend_key(row_keys[i], voter)))
        label = 0
        while label < proba.shape[0] - 1 and height >= proba[label, i]:
            height -= proba[label, i]
            label += 1
        for c in range(proba.shape[0]):
            proba[c, i] = c == label


def add_votes(
    const double[:, ::1] tile,
    const Py_ssize_t[::1] bounds,
    const Py_ssize_t[::1] columns,
    const double[::1] weights,
    const uint64_t[::1] row_keys,
    Py_ssize_t first_voter,
    double[:, :, ::1] out,
):
    """Add each voter's vote to its own entry of `out`, or to the only one.

    `tile` is features by padded rows, and `out` voters by classes by padded rows. The
    voters' logits are the rows of a CSR matrix. With `row_keys`, the votes are hard.
    """
    cdef Py_ssize_t n_classes = out.shape[1], n = out.shape[2]
    cdef Py_ssize_t n_logits = 1 if n_classes == 2 else n_classes
    cdef Py_ssize_t voter, k, row, entry
    cdef double[:, ::1] votes = np.empty((n_classes, n))
    cdef double[::1] scratch = np.empty(n)
    cdef bint hard = row_keys is not None
    with nogil:
        for voter in range((bounds.shape[0] - 1) // n_logits):
            memset(&votes[0, 0], 0, n_classes * n * sizeof(double))
            for k in range(n_logits):
                row = voter * n_logits + k
                for entry in range(bounds[row], bounds[row + 1]):
                    add_scaled(
                        &votes[n_classes - n_logits + k, 0], weights[entry],
                        &tile[columns[entry], 0], n,
                    )
            softmax(&votes[0, 0], n_classes, n, &scratch[0])
            if hard:
                _harden(votes, row_keys, first_voter + voter)
            add_scaled(&out[voter % out.shape[0], 0, 0], 1, &votes[0, 0], n_classes * n)
