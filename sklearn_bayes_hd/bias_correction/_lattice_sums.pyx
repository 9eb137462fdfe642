"""Sums over the lattice of a binary feature's counts of ones in two classes.

Each kernel integrates over theta, for one alpha, by a quadrature rule that is
symmetric about 1/2 and has an even number of nodes.
"""

from libc.math cimport log

from .._vector_math cimport exp_in_place, log_in_place

# Factors multiplied before a log is taken: few enough to stay within range.
cdef Py_ssize_t RUN = 16
# Beta-binomial terms this far below the one at the mean are left out.
cdef double NEGLIGIBLE = 1e-22


cdef struct Window:
    Py_ssize_t first
    Py_ssize_t last
    double total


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
    cdef Py_ssize_t n_bases = bases.shape[0], done = 0, stop, i, q, v
    with nogil:
        for v in range(lengths.shape[0]):
            for q in range(n_bases):
                out[v, q] = out[v - 1, q] if v else 0
            while done < lengths[v]:
                stop = min(done + RUN, lengths[v])
                for q in range(n_bases):
                    product[q] = bases[q] + done * step
                for i in range(done + 1, stop):
                    for q in range(n_bases):
                        product[q] *= bases[q] + i * step
                log_in_place(&product[0], n_bases)
                for q in range(n_bases):
                    out[v, q] += product[q]
                done = stop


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
    cdef Py_ssize_t n_nodes = theta.shape[0], last = n_nodes - 1, q, u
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
            top = terms[0]
            for q in range(n_nodes):
                top = max(top, terms[q])
            for q in range(n_nodes):
                terms[q] = max(terms[q] - top, -600)  # subnormal products are slow
            exp_in_place(&terms[0], n_nodes)
            total = moment = 0
            for q in range(n_nodes):
                total += terms[q]
                moment += terms[q] * theta[q]
            log_integral[u] = top + log(total)
            mean_theta[u] = moment / total


cdef Window beta_binomial(
    Py_ssize_t n, double a, double b, double* mass
) noexcept nogil:
    """Fill `mass`, unnormalised, from the mean outwards for as long as it matters."""
    cdef Py_ssize_t start = <Py_ssize_t>(n * a / (a + b) + 0.5), i
    # With a + b <= 2 the distribution may rise again towards the far end.
    cdef double floor = NEGLIGIBLE if a + b > 2 else 0
    cdef double term = 1
    cdef Window window
    mass[start] = window.total = 1

    i = start
    while i < n and term > floor:
        term *= (n - i) * (a + i) / ((i + 1) * (b + (n - 1 - i)))
        i += 1
        mass[i] = term
        window.total += term
    window.last = i

    i, term = start, 1
    while i > 0 and term > floor:
        i -= 1
        term *= (i + 1) * (b + (n - 1 - i)) / ((n - i) * (a + i))
        mass[i] = term
        window.total += term
    window.first = i
    return window


def tail_probability(
    double alpha,
    const double[::1] theta,
    const double[::1] weights,
    const Py_ssize_t[::1] edge,
    Py_ssize_t n1,
    double[:, ::1] scratch,
):
    """Return the probability of the cells with ones1 >= edge[ones0], or their mirror.

    A cell's mirror is that of the flipped column. `scratch` has three rows, each
    longer than both classes.
    """
    cdef Py_ssize_t n0 = edge.shape[0] - 1, i, q, cut
    cdef double *mass0 = &scratch[0, 0]
    cdef double *at_least = &scratch[1, 0]
    cdef double *at_most = &scratch[2, 0]
    cdef double a, b, tails, total = 0
    cdef Window class0, class1
    with nogil:
        # The two tails together are the same at theta and at 1 - theta.
        for q in range(theta.shape[0] // 2):
            a, b = alpha * theta[q], alpha * (1 - theta[q])
            class0 = beta_binomial(n0, a, b, mass0)
            class1 = beta_binomial(n1, a, b, at_least)
            tails = 0
            for i in range(class1.first, class1.last + 1):
                tails += at_least[i]
                at_most[i] = tails
            tails = 0
            for i in range(class1.last, class1.first - 1, -1):
                tails += at_least[i]
                at_least[i] = tails

            tails = 0
            for i in range(class0.first, class0.last + 1):
                cut = edge[i]
                if cut <= class1.last:
                    tails += mass0[i] * at_least[max(cut, class1.first)]
                cut = n1 - edge[n0 - i]
                if cut >= class1.first:
                    tails += mass0[i] * at_most[min(cut, class1.last)]
            total += 2 * weights[q] * tails / (class0.total * class1.total)
    return total
