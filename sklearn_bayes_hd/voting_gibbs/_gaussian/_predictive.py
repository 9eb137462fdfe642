"""The distribution of a new outcome: a mixture of normals, one for each draw.

Given a draw's coefficients w and scales, the dense part v is normal: with
G = dense^2 diag(shares) and D = 1 / (noise^2 + dense^2 eigenvalues),

    mean of v         G Z' D (y - Z w)
    covariance of v   G - G Z' D Z G

Here w includes the shifts. Given both, the flat coefficients are normal too.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr, ndtri
from sklearn.utils import gen_batches

from ..._memory import BATCH_VALUES, batches
from ..._rows import filled
from ..._typing import FloatArray, Matrix
from .._design import Sources
from ._flat import Flat
from ._rows import IndependentRows

_LEAST_BATCH = 16
# A rotated row whose eigenvalue is a smaller share of the largest holds only rounding.
_ROUNDING = 1e-14
_MOST_NEWTON_STEPS = 60
_QUANTILE_TOLERANCE = 1e-10


class Normals(NamedTuple):
    """The mean of y given each draw, as an array of shape (n_samples, n_draws).

    `variances` is that mean's own uncertainty, and `noise` the variance of y about it.
    """

    means: FloatArray
    variances: FloatArray
    noise: FloatArray

    def standard_deviations(self) -> FloatArray:
        """Return that of a new y, for each row."""
        within = (self.variances + self.noise).mean(axis=1)
        return np.sqrt(within + self.means.var(axis=1))

    def limits(self, tail: float) -> FloatArray:
        """Return for each row the limits that leave out this much on either side."""
        reflected = self._replace(means=-self.means)
        return np.column_stack([self._quantiles(tail), -reflected._quantiles(tail)])

    def _quantiles(self, tail: float) -> FloatArray:
        """Solve by Newton's method, between the least and the greatest draw's."""
        means, spreads = self.means, np.sqrt(self.variances + self.noise)
        each = means + ndtri(tail) * spreads
        low, high, guess = each.min(axis=1), each.max(axis=1), each.mean(axis=1)
        tolerance = _QUANTILE_TOLERANCE * spreads.mean(axis=1)
        rows = np.arange(len(guess))
        for _ in range(_MOST_NEWTON_STEPS):
            now = guess[rows]
            z = (now[:, None] - means[rows]) / spreads[rows]
            excess = ndtr(z).mean(axis=1) - tail
            density = (np.exp(-0.5 * z**2) / spreads[rows]).mean(axis=1)
            low[rows] = np.where(excess < 0, now, low[rows])
            high[rows] = np.where(excess < 0, high[rows], now)
            with np.errstate(all="ignore"):
                newton = now - excess * np.sqrt(2 * np.pi) / density
            is_inside = (low[rows] <= newton) & (newton <= high[rows])
            guess[rows] = np.where(is_inside, newton, (low + high)[rows] / 2)
            rows = rows[np.abs(guess[rows] - now) > tolerance[rows]]
            if len(rows) == 0:
                break
        return guess

    def left_out(self, y: FloatArray) -> "Normals":
        """Return what the other rows say of these training rows, whose y is given."""
        # A row of leverage h has its residual and its noise divided by 1 - h.
        kept = np.maximum(1 - self.variances / self.noise, 1e-9)
        return Normals(y - (y - self.means) / kept, self.variances / kept, self.noise)


class Predictive(NamedTuple):
    """Draws in the sampler's units, with the training rows, which no fit stores.

    `coef` has the sampler's columns: `n_features` of `columns`, and then the shifts.
    """

    coef: sparse.csr_array
    dense_scales: FloatArray
    noise_scales: FloatArray
    rows: IndependentRows
    flat: Flat
    columns: Sources
    dense_shares: FloatArray
    n_features: int

    @property
    def _shares(self) -> FloatArray:
        return np.pad(
            self.dense_shares, (0, self.coef.shape[1] - len(self.dense_shares))
        )

    def mean_coef(self) -> tuple[float, FloatArray]:
        """Return the mean intercept, and each of the columns' mean coefficient."""
        n_draws = len(self.noise_scales)
        total = np.asarray(self.coef.sum(axis=0))
        if len(self.dense_shares):
            parts = batches(n_draws, len(self.rows.outcomes))
            sums = [self._duals(some)[0].sum(axis=0) for some in parts]
            dual = np.sum(sums, axis=0)
            dense = self.rows.transposed_times(dual)
            total += self._shares * dense
        flat = self.flat.estimate - total / n_draws @ self.flat.slopes
        return flat[0], np.append(total[: self.n_features] / n_draws, flat[1:])

    def draw_coef(
        self, rng: np.random.Generator
    ) -> tuple[NDArray[np.float32], FloatArray]:
        """Return each draw's intercept and coefficients, with a dense part drawn too.

        They are to be multiplied by the second array, which holds their units.
        """
        rows, flat, n_features = self.rows, self.flat, self.n_features
        shares, (n_draws, n_columns) = self._shares, self.coef.shape
        of_flat = np.abs(flat.noise_root).max(axis=0)
        units = np.hstack([of_flat[0], 1 / rows.design.gain[:n_features], of_flat[1:]])
        draws = np.empty((n_draws, len(units)), dtype=np.float32)
        size = 1 + max(BATCH_VALUES // 4, len(rows.design.values) // 8) // n_columns
        for some in gen_batches(n_draws, size):
            noise = self.noise_scales[some, None]
            duals, gains = self._duals(some)
            # v = u + G Z' D (y - Z w - Z u - e), for u and e drawn from their priors.
            coef = rng.standard_normal((len(noise), n_columns))
            coef *= self.dense_scales[some, None] * np.sqrt(shares)
            duals -= gains * (
                rows.times(coef) + noise * rng.standard_normal(duals.shape)
            )
            coef += shares * rows.transposed_times(duals.T).T
            coef += self.coef[some].toarray()
            errors = noise * rng.standard_normal((len(noise), len(of_flat)))
            rest = flat.estimate - coef @ flat.slopes + errors @ flat.noise_root
            draws[some] = (
                np.hstack([rest[:, :1], coef[:, :n_features], rest[:, 1:]]) / units
            )
        return draws, units

    def left_out_means(self, X: Matrix, y: FloatArray) -> FloatArray:
        """Return the training rows' means, with their own y out of the dense part."""
        parts = []
        for some, part in self.normals(X):
            own = part.left_out(y[some, None])
            # By precision, since a draw with next to no noise magnifies rounding.
            weights = own.noise / (own.variances + own.noise)
            parts.append(np.average(own.means, axis=1, weights=weights))
        return np.concatenate(parts)

    def normals(self, X: Matrix) -> Iterator[tuple[slice, Normals]]:
        """Yield the draws' distributions for a few checked rows at a time."""
        noise = self.noise_scales**2
        if len(self.dense_shares):
            duals, gains = self._duals(slice(None))
            shares = self._shares
        width = max(len(noise), len(self.flat.slopes))
        for some, whole in centred_batches(X, self.columns, width):
            flat = np.column_stack([np.ones(len(whole)), whole[:, self.n_features :]])
            # What the flat columns leave of each of the sampler's columns.
            batch = -flat @ self.flat.slopes.T
            batch[:, : self.n_features] += whole[:, : self.n_features]
            means = (self.coef @ batch.T + flat @ self.flat.estimate).T
            leverage = np.sum((flat @ self.flat.noise_root.T) ** 2, axis=1)
            variances = np.outer(leverage, noise)
            if len(self.dense_shares):
                products = self.rows.times(batch * shares)
                means = means + products @ duals.T
                left = (batch**2 @ shares)[:, None] - products**2 @ gains.T
                variances = variances + self.dense_scales**2 * np.maximum(left, 0)
            yield some, Normals(means, variances, noise)

    def _duals(self, draws: slice) -> tuple[FloatArray, FloatArray]:
        """Return dense^2 D (y - Z w) and dense^2 D, with a row for each draw."""
        dense = self.dense_scales[draws, None] ** 2
        variances = self.noise_scales[draws, None] ** 2 + dense * self.rows.eigenvalues
        eigenvalues = self.rows.eigenvalues
        gains = (
            dense / variances * (eigenvalues > _ROUNDING * eigenvalues.max(initial=0))
        )
        return gains * (self.rows.outcomes - self.rows.times(self.coef[draws])), gains


def linear_prediction(X: Matrix, columns: Sources, coef: FloatArray) -> FloatArray:
    """Return (X - means) @ coef, with NaN as a column's mean."""
    means = np.zeros(X.shape[1])
    means[columns.source] = columns.fill
    if sparse.issparse(X):
        return filled(X.tocsr(), means) @ coef - means @ coef
    result = np.empty(X.shape[0])
    for some in batches(X.shape[0], X.shape[1]):
        result[some] = np.subtract(filled(X[some], means), means, order="C") @ coef
    return result


def centred_batches(
    X: Matrix, columns: Sources, width: int
) -> Iterator[tuple[slice, FloatArray]]:
    """Yield a few rows at a time, scaled as in the model and with NaN as 0."""
    if sparse.issparse(X):
        X = X.tocsr()
    size = max(BATCH_VALUES // max(width, X.shape[1]), _LEAST_BATCH)
    for some in gen_batches(X.shape[0], size):
        batch = X[some][:, columns.source]
        batch = (batch.toarray() if sparse.issparse(X) else batch) - columns.fill
        batch /= columns.scale
        batch[np.isnan(batch)] = 0
        yield some, batch
