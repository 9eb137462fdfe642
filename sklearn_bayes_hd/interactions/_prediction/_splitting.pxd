from libc.math cimport sqrt
from numpy.random cimport bitgen_t

from ..._numerics._random cimport normal, uniform
from .._prior_draws cimport standard_cauchy


cdef inline double draw_part(
    bitgen_t* rng, double total, double spread, double rest, bint cauchy
) noexcept nogil:
    """Draw the first of two terms, of spreads `spread` and `rest`, given the total."""
    cdef double share = spread / (spread + rest), part
    if not cauchy:
        # N(share total, spread rest / (spread + rest))
        return share * total + sqrt(share * rest) * normal(rng)

    # The product of two Cauchy densities is bounded by a mixture of them.
    cdef double squares = spread * spread + rest * rest
    while True:
        part = standard_cauchy(rng)
        part = total + rest * part if uniform(rng) < share else spread * part
        # Accept with chance (total^2 / 2 + squares) / (part^2 + other^2 + squares).
        # Negated, so that NaN ends the loop.
        if not (
            uniform(rng) * (part * part + (total - part) ** 2 + squares)
            > 0.5 * total * total + squares
        ):
            return part
