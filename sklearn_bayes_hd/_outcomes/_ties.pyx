"""The hazard that passes while some tied events happen, in an unknown order.

Time is measured by the survivors' total hazard t. All the tied events come before any
survivor's with the chance (Kalbfleisch and Prentice, 1973)

    integral of prod (1 - exp(-ratio t))^weight exp(-t) dt.
"""

from libc.math cimport INFINITY, exp, expm1, log, log1p, sqrt
from numpy.random cimport bitgen_t

from .._numerics._random cimport accept, bitgen_of, exponential, uniform

import numpy as np

cdef double SHORT_STEP = 1e-4
cdef int MAX_STEPS = 200


cdef (double, double) find_peak(const Tie* tie, double power) noexcept nogil:
    """Return the t at which t^power times the integrand peaks, and the log's curvature.

    With y = ratio t and q = y / (exp(y) - 1), that t is power + sum(weight q). Newton's
    method on the log of their quotient, which is convex in t, rises to it from below.
    """
    cdef Py_ssize_t i
    cdef double t, y, q, step, count = power, exposure = 1, curvature = 0
    for i in range(tie.n):
        count += tie.weights[i]
        exposure += tie.weights[i] * tie.ratios[i] / 2
    t = count / exposure
    for _ in range(MAX_STEPS):
        count = curvature = power
        for i in range(tie.n):
            y = tie.ratios[i] * t
            q = y / expm1(y) if y > 0 else 1
            count += tie.weights[i] * q
            curvature += tie.weights[i] * q * (q + y)
        step = log(count / t) * count / curvature
        t += t * step
        if not step > SHORT_STEP:
            break
    return t, curvature


cdef (double, double) log_density(const Tie* tie, double u) noexcept nogil:
    """Return the log of the integrand over u = log t, and its slope."""
    cdef Py_ssize_t i
    cdef double y, chance, t = exp(u)
    cdef double value = u - t, slope = 1 - t
    for i in range(tie.n):
        y = tie.ratios[i] * t
        chance = -expm1(-y)
        value += tie.weights[i] * log(chance)
        slope += tie.weights[i] * y * (1 - chance) / chance
    return value, slope


cdef double draw_next_event(bitgen_t* rng, const Tie* tie) noexcept nogil:
    """Draw t from the integrand, by rejection under two tangents of its concave log."""
    cdef double peak, curvature, left, right, rise, fall, drop, u
    peak, curvature = find_peak(tie, 1)
    cdef double width = 1 / sqrt(curvature)
    left, rise = log_density(tie, log(peak) - width)
    right, fall = log_density(tie, log(peak) + width)
    # The tangents cross this far from the peak.
    cdef double offset = (right - left - (rise + fall) * width) / (rise - fall)
    cdef double top = left + rise * (offset + width)
    for _ in range(MAX_STEPS):
        drop = exponential(rng)
        u = log(peak) + offset
        u -= drop / (rise if uniform(rng) * (fall - rise) > fall else fall)
        if accept(rng, log_density(tie, u)[0] - top + drop):
            return exp(u)
    # Weights this large leave t no spread beyond rounding error.
    return peak


cdef double draw_last_event(
    bitgen_t* rng, const Tie* tie, Py_ssize_t* last
) noexcept nogil:
    """Draw the t of the last of the tied events, and write whose event that is."""
    cdef Py_ssize_t i
    cdef double t, level, latest = -INFINITY, end = draw_next_event(rng, tie)
    last[0] = 0
    for i in range(tie.n):
        # A row's last event is before t with a chance of (1 - exp(-ratio t))^weight.
        level = exp(-exponential(rng) / tie.weights[i])
        t = -log1p(level * expm1(-tie.ratios[i] * end)) / tie.ratios[i]
        if t > latest:
            latest, last[0] = t, i
    return min(max(latest, 1e-300), end)


def tied_hazards(
    const double[:, ::1] ratios, const double[::1] weights,
    const Py_ssize_t[::1] bounds, bit_generator,
):
    """Return each tie's likeliest t, or a draw of it, for each row of `ratios`.

    Tie k has the columns from ``bounds[k]`` to ``bounds[k + 1]``.
    """
    cdef bitgen_t* rng = NULL if bit_generator is None else bitgen_of(bit_generator)
    cdef double[:, ::1] hazards = np.empty((ratios.shape[0], bounds.shape[0] - 1))
    cdef Py_ssize_t d, k, start, last
    cdef Tie tie
    with nogil:
        for d in range(hazards.shape[0]):
            for k in range(hazards.shape[1]):
                start = bounds[k]
                tie = Tie(bounds[k + 1] - start, &ratios[d, start], &weights[start])
                if rng == NULL:
                    hazards[d, k] = find_peak(&tie, 0)[0]
                else:
                    hazards[d, k] = draw_last_event(rng, &tie, &last)
    return np.asarray(hazards)
