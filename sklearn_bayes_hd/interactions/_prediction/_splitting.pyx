"""Recovering a part of a group's sum."""

from ..._numerics._random cimport bitgen_of


def split_sums(
    const double[::1] totals,
    const double[::1] spreads,
    const double[::1] rests,
    bint cauchy,
    bit_generator,
    double[::1] parts,
):
    """Fill `parts` with draws of the first of the two terms of each total."""
    cdef bitgen_t* rng = bitgen_of(bit_generator)
    cdef Py_ssize_t i
    with nogil:
        for i in range(totals.shape[0]):
            parts[i] = draw_part(rng, totals[i], spreads[i], rests[i], cauchy)
