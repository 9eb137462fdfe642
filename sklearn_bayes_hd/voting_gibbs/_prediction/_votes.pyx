"""Each voter's class probabilities for a tile of rows."""

from cython cimport floating
from libc.stdint cimport uint64_t
from libc.string cimport memset

from ..._numerics._random cimport KeyedStream, extend_key, open_stream, uniform
from ..._numerics._softmax cimport softmax

import numpy as np


cdef extern from "voting_gibbs/_prediction/_tile_loops.h" nogil:
    enum:
        ROWS "VG_TILE_ROWS"

    void standardize "vg_standardize_tile"(
        double* tile, const double* center, const double* scale, const double* means,
        Py_ssize_t n,
    ) noexcept
    void write_logits "vg_tile_logits"(
        double* out, const double* tile, const Py_ssize_t* features,
        const double* weights, Py_ssize_t n,
    ) noexcept
    void add_up "vg_add_up_votes"(
        double* total, const double* votes, Py_ssize_t n_voters
    ) noexcept

TILE_ROWS = ROWS

# Their logits go through one softmax, which is then long enough to run at full speed.
cdef Py_ssize_t VOTERS_AT_ONCE = 32


def fill_tile(
    const floating[:, :] rows,
    const Py_ssize_t[::1] source,
    const double[::1] center,
    const double[::1] scale,
    const double[::1] means,
    double[:, ::1] tile,
):
    """Write ones, then the scaled `source` columns, with `means` in place of NaN.

    The last row pads the tile.
    """
    cdef Py_ssize_t i, j, column, last = rows.shape[0] - 1
    with nogil:
        tile[0, :] = 1
        for j in range(source.shape[0]):
            column = source[j]
            for i in range(ROWS):
                tile[j + 1, i] = rows[min(i, last), column]
        if source.shape[0]:
            standardize(&tile[1, 0], &center[0], &scale[0], &means[0], source.shape[0])


cdef void _harden(
    double[:, :, ::1] proba, Py_ssize_t place, const uint64_t[::1] row_keys,
    uint64_t voter,
) noexcept nogil:
    """Replace one voter's probabilities for each row by a label drawn from them."""
    cdef KeyedStream stream
    cdef Py_ssize_t i, c, label
    cdef double height
    for i in range(row_keys.shape[0]):
        height = uniform(open_stream(&stream, extend_key(row_keys[i], voter)))
        label = 0
        while label < proba.shape[0] - 1 and height >= proba[label, place, i]:
            height -= proba[label, place, i]
            label += 1
        for c in range(proba.shape[0]):
            proba[c, place, i] = c == label


def add_votes(
    const double[:, ::1] tile,
    const Py_ssize_t[::1] bounds,
    const Py_ssize_t[::1] features,
    const double[::1] weights,
    const uint64_t[::1] row_keys,
    Py_ssize_t first_voter,
    double[:, :, ::1] out,
):
    """Add each voter's vote to its own entry of `out`, or to the only one.

    `out` is voters by classes by the tile's rows. The voters' logits are the rows of a
    CSR matrix. With `row_keys`, the votes are hard.
    """
    cdef Py_ssize_t n_classes = out.shape[1]
    cdef Py_ssize_t n_logits = 1 if n_classes == 2 else n_classes
    cdef Py_ssize_t n_voters = (bounds.shape[0] - 1) // n_logits
    cdef Py_ssize_t first = 0, count, place, c, row, entry
    cdef double[:, :, ::1] votes = np.zeros((n_classes, VOTERS_AT_ONCE, ROWS))
    cdef double[::1] scratch = np.empty(VOTERS_AT_ONCE * ROWS)
    cdef bint hard = row_keys is not None, summed = out.shape[0] == 1
    with nogil:
        while first < n_voters:
            count = min(VOTERS_AT_ONCE, n_voters - first)
            if n_logits == 1:
                memset(&votes[0, 0, 0], 0, scratch.shape[0] * sizeof(double))
            for place in range(count):
                for c in range(n_logits):
                    row = (first + place) * n_logits + c
                    entry = bounds[row]
                    write_logits(
                        &votes[n_classes - n_logits + c, place, 0], &tile[0, 0],
                        &features[entry], &weights[entry], bounds[row + 1] - entry,
                    )
            softmax(&votes[0, 0, 0], n_classes, scratch.shape[0], &scratch[0])
            if hard:
                for place in range(count):
                    _harden(votes, place, row_keys, first_voter + first + place)
            for c in range(n_classes):
                if summed:
                    add_up(&out[0, c, 0], &votes[c, 0, 0], count)
                else:
                    for place in range(count):
                        add_up(&out[first + place, c, 0], &votes[c, place, 0], 1)
            first += count
