"""Sums over the lattice of a binary feature's counts of ones in two classes.

Each kernel integrates over theta, for one alpha, by a quadrature rule whose nodes
increase, are symmetric about 1/2 and are even in number.
"""

from libc.math cimport log

from ..._numerics._lanes cimport LANES
from ..._numerics._vector_math cimport dispatched, exp_in_place, log_in_place

cdef enum:
    RUN = 16  # factors multiplied before a log is taken: few enough to stay in range

# Neighbouring nodes share a pass, one in each lane of a vector.
N_LANES = LANES
# Beta-binomial terms this far below the one at the mean are left out.
cdef double NEGLIGIBLE = 1e-22
# So are the nodes this far below the largest, in logs.
cdef double LOG_NEGLIGIBLE = -50


cdef struct Window:
    Py_ssize_t first
    Py_ssize_t last


cdef dispatched add_log_factors(
    const double* bases,
    Py_ssize_t n_bases,
    double step,
    Py_ssize_t start,
    Py_ssize_t stop,
    double* product,
    double* out,
) noexcept nogil:
    """Add to out[q] the sum of log(bases[q] + i step) over start <= i < stop."""
    cdef Py_ssize_t i, q
    while start < stop:
        for q in range(n_bases):
            product[q] = bases[q] + start * step
        for i in range(start + 1, min(start + RUN, stop)):
            for q in range(n_bases):
                product[q] *= bases[q] + i * step
        log_in_place(product, n_bases)
        for q in range(n_bases):
            out[q] += product[q]
        start += RUN


def log_rising_factorials(
    const double[::1] bases,
    double step,
    const Py_ssize_t[::1] lengths,
    double[::1] product,
    double[:, ::1] out,
):
    """Set out[v, q] to the sum of log(bases[q] + i step) over i < lengths[v].

    `lengths` must increase. A difference of log-gammas would lose all its digits
    when `step` is tiny. `product` is scratch space, one value per base.
    """
    cdef Py_ssize_t n_bases = bases.shape[0], done = 0, q, v
    with nogil:
        for v in range(lengths.shape[0]):
            for q in range(n_bases):
                out[v, q] = out[v - 1, q] if v else 0
            add_log_factors(
                &bases[0], n_bases, step, done, lengths[v], &product[0], &out[v, 0]
            )
            done = lengths[v]


def integrate_theta(
    const double[:, ::1] log_rising,
    const Py_ssize_t[:, ::1] rows,
    const double[::1] theta,
    const double[::1] log_weights,
    double[::1] terms,
    double[::1] log_integral,
    double[::1] mean_theta,
):
    """Integrate each feature's likelihood over theta, and find theta's mean.

    rows[u] locates in `log_rising` the feature's ones in each class, then its zeros
    in each class. `terms` is scratch space, one value per node.
    """
    cdef Py_ssize_t n_nodes = theta.shape[0], last = n_nodes - 1, start, stop, q, u
    cdef const double *ones0
    cdef const double *ones1
    cdef const double *zeros0
    cdef const double *zeros1
    cdef double top, total, moment
    with nogil:
        for u in range(rows.shape[0]):
            ones0, ones1 = &log_rising[rows[u, 0], 0], &log_rising[rows[u, 1], 0]
            zeros0, zeros1 = &log_rising[rows[u, 2], 0], &log_rising[rows[u, 3], 0]
            for q in range(n_nodes):
                terms[q] = (
                    log_weights[q] + ones0[q] + ones1[q]
                    + zeros0[last - q] + zeros1[last - q]
                )
            # The terms have one peak, since their logs are concave in theta.
            start, stop = 0, last
            while start < stop:
                q = (start + stop) // 2
                start, stop = (q + 1, stop) if terms[q] < terms[q + 1] else (start, q)
            top, stop = terms[start], start + 1
            while start > 0 and terms[start - 1] > top + LOG_NEGLIGIBLE:
                start -= 1
            while stop < n_nodes and terms[stop] > top + LOG_NEGLIGIBLE:
                stop += 1

            for q in range(start, stop):
                terms[q] -= top
            exp_in_place(&terms[start], stop - start)
            total = moment = 0
            for q in range(start, stop):
                total += terms[q]
                moment += terms[q] * theta[q]
            log_integral[u] = top + log(total)
            mean_theta[u] = moment / total


cdef dispatched extend_upwards(
    double* row,
    Py_ssize_t stride,
    double i,
    double n,
    const double* a,
    const double* b,
    Py_ssize_t heaviest,
    double floor,
    Py_ssize_t* n_filled,
) noexcept nogil:
    """Continue LANES beta-binomials upwards from i, where each is 1, until negligible.

    `heaviest` is the lane that reaches the furthest.
    """
    cdef double term[LANES]
    cdef double up[LANES]
    cdef double down[LANES]
    cdef Py_ssize_t count = 0, v
    for v in range(LANES):
        term[v], up[v], down[v] = 1, a[v], b[v]
    while i < n and row[heaviest] > floor:
        row += stride
        for v in range(LANES):
            term[v] *= (n - i) * (up[v] + i) / ((i + 1) * (down[v] + (n - 1 - i)))
        for v in range(LANES):
            row[v] = term[v]
        i += 1
        count += 1
    n_filled[0] = count


cdef Window beta_binomials(
    Py_ssize_t n, double alpha, const double* theta, double* mass
) noexcept nogil:
    """Fill `mass`, unnormalised, from the mean outwards for as long as it matters.

    Row i of `mass` holds the probability of i ones, at LANES values of theta.
    """
    cdef Py_ssize_t start = <Py_ssize_t>(n * theta[0] + 0.5), above, below, v
    # With alpha <= 2 the distribution may rise again towards the far end.
    cdef double floor = NEGLIGIBLE if alpha > 2 else -1
    cdef double *row = mass + start * LANES
    cdef double a[LANES]
    cdef double b[LANES]
    for v in range(LANES):
        row[v], a[v], b[v] = 1, alpha * theta[v], alpha * (1 - theta[v])
    extend_upwards(row, LANES, start, n, a, b, LANES - 1, floor, &above)
    # Fewer ones are more zeros.
    extend_upwards(row, -LANES, n - start, n, b, a, 0, floor, &below)
    return Window(start - below, start + above)


cdef dispatched accumulate(
    const double* rows, Py_ssize_t start, Py_ssize_t end, double* out
) noexcept nogil:
    """Take running sums of the rows from `start` to `end`, in either order."""
    cdef Py_ssize_t step = 1 if start < end else -1, v
    cdef double total[LANES]
    for v in range(LANES):
        total[v] = 0
    while start != end + step:
        for v in range(LANES):
            total[v] += rows[start * LANES + v]
        for v in range(LANES):
            out[start * LANES + v] = total[v]
        start += step


cdef dispatched tails_given_theta(
    double alpha,
    const double* theta,
    const Py_ssize_t* edge,
    Py_ssize_t n0,
    Py_ssize_t n1,
    double* mass0,
    double* at_least,
    double* at_most,
    double* out,
) noexcept nogil:
    """Set `out` to the probability of both tails, at LANES values of theta."""
    cdef Window class0 = beta_binomials(n0, alpha, theta, mass0)
    cdef Window class1 = beta_binomials(n1, alpha, theta, at_least)
    cdef Py_ssize_t i, v, cut
    cdef double tails[LANES]
    cdef double total[LANES]
    accumulate(at_least, class1.first, class1.last, at_most)
    accumulate(at_least, class1.last, class1.first, at_least)

    for v in range(LANES):
        tails[v] = total[v] = 0
    for i in range(class0.first, class0.last + 1):
        for v in range(LANES):
            total[v] += mass0[i * LANES + v]
        cut = max(edge[i], class1.first)
        if cut <= class1.last:
            for v in range(LANES):
                tails[v] += mass0[i * LANES + v] * at_least[cut * LANES + v]
        cut = min(n1 - edge[n0 - i], class1.last)
        if cut >= class1.first:
            for v in range(LANES):
                tails[v] += mass0[i * LANES + v] * at_most[cut * LANES + v]
    for v in range(LANES):
        out[v] = tails[v] / (total[v] * at_most[class1.last * LANES + v])


def tail_probability(
    double alpha,
    const double[::1] theta,
    const double[::1] weights,
    const Py_ssize_t[::1] edge,
    Py_ssize_t n1,
    double[:, :, ::1] scratch,
):
    """Return the probability of the cells with ones1 >= edge[ones0], or their mirror.

    A cell's mirror is that of the flipped column. `scratch` has the shape
    (3, max(n0, n1) + 1, N_LANES).
    """
    # The two tails together are the same at theta and at 1 - theta.
    cdef Py_ssize_t half = theta.shape[0] // 2, start = 0, v
    cdef double nodes[LANES]
    cdef double tails[LANES]
    cdef double total = 0
    with nogil:
        while start < half:
            for v in range(LANES):
                nodes[v] = theta[min(start + v, half - 1)]
            tails_given_theta(
                alpha,
                nodes,
                &edge[0],
                edge.shape[0] - 1,
                n1,
                &scratch[0, 0, 0],
                &scratch[1, 0, 0],
                &scratch[2, 0, 0],
                tails,
            )
            for v in range(min(<Py_ssize_t>LANES, half - start)):
                total += 2 * weights[start + v] * tails[v]
            start += LANES
    return total
