"""The coefficients with a flat prior: the intercept, and those of forced columns.

The sampler sees only what their columns F leave of y and of every other column. Given
all other coefficients c, they are normal about the least-squares fit F+ (y - X c).
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._typing import FloatArray

# Columns are held to about 1e-7, so smaller shares of squares are rounding.
_NEGLIGIBLE = 1e-10
# Where forced columns sum to a constant, their coefficients can trade freely. In that
# direction they get this standard deviation, in those of the noise.
_UNDETERMINED = 10.0


class Flat(NamedTuple):
    """They are ``estimate - c @ slopes + noise * normals @ noise_root``."""

    estimate: FloatArray
    slopes: FloatArray
    noise_root: FloatArray


class DensePull(NamedTuple):
    """For the dense part v, ``v @ slopes`` is ``dense * (u @ seen + z @ unseen)``.

    Rotated row i holds ``dense * sqrt(eigenvalue_i) * u_i``, and no row holds z. The
    prior of both is standard normal.
    """

    seen: FloatArray
    unseen: FloatArray

    @classmethod
    def of(
        cls,
        slopes: FloatArray,
        shares: FloatArray,
        products: FloatArray,
        eigenvalues: FloatArray,
    ) -> "DensePull":
        """`slopes` and `shares` go by candidate. `products` is Z (shares * slopes)."""
        is_seen = eigenvalues > _NEGLIGIBLE * eigenvalues.max(initial=0)
        roots = np.sqrt(np.where(is_seen, eigenvalues, np.inf))
        seen = np.ascontiguousarray(products.T / roots[:, None])
        left = (slopes.T * shares) @ slopes - seen.T @ seen
        # The columns may be in any units.
        sizes = np.linalg.norm(slopes, axis=0) + np.finfo(float).tiny ** 0.5
        variances, axes = np.linalg.eigh(left / np.outer(sizes, sizes))
        unseen = (axes * np.sqrt(variances.clip(0))).T * sizes
        return cls(seen, np.ascontiguousarray(unseen))


def span_of(columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return orthonormal rows that span these rows, and a root of (F' F)^-1.

    The root's first rows turn the columns into the orthonormal ones.
    """
    squares, axes = linalg.eigh(columns @ columns.T)
    squares, axes = squares[::-1], axes.T[::-1]
    is_spanned = squares > _NEGLIGIBLE * squares[0]
    root = axes / np.sqrt(np.where(is_spanned, squares, _UNDETERMINED**-2))[:, None]
    return root[is_spanned] @ columns, root
