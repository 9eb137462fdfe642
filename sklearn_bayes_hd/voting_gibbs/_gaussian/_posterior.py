"""What a fitted regressor keeps of its training, and reads from its chains' draws.

It keeps neither the rows nor any rotation of them. A few draws of all coefficients
stand in for the dense part's covariance, which would show the rows' span.
"""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from ..._mcmc import Arrays
from ..._memory import BATCH_VALUES, batches
from ..._rows import filled, standardization_of
from ..._typing import FloatArray, IntArray, Matrix
from .._design import Sources, prepare
from .._draws import Draws
from ._flat import Flat
from ._outcomes import Units
from ._outliers import OutlierRate, shift_draws, shift_variances
from ._predictive import Normals, Predictive, centred_batches
from ._problem import rotate
from ._rows import LEAST_DENSE_DRAWS, IndependentRows

_MOST_PREDICTIVE_DRAWS, _MOST_AVERAGED_DRAWS = 4096, 2048
_MOST_DENSE_DRAWS = 256
_BLOCK_COLUMNS = 1024


class Posterior(NamedTuple):
    """A view of a fit. `chains` holds each chain's draws.

    The sampler saw ``training["n_features"]`` of the `columns`. The others are flat.
    """

    training: Arrays
    chains: list[Arrays]
    traces: Arrays
    columns: Sources

    @property
    def units(self) -> Units:
        return Units(**self.training["units"])

    @property
    def n_draws(self) -> int:
        return self.traces["noise_scale"].size

    def shifts(self) -> sparse.csr_array:
        """Return them by draw and suspect. They must not be sealed."""
        return shift_draws(self.chains, self.training["n_suspects"])

    def thinned(self, most_draws: int) -> IntArray:
        """Return about so many draws at most, evenly spaced in each chain."""
        every = np.arange(self.n_draws).reshape(len(self.chains), -1)
        return every[:, :: -(-every.size // most_draws)].ravel()

    def _spaced(self, count: int) -> IntArray:
        """Return just so many draws, with repeats if the chains have fewer."""
        return np.arange(count) * self.n_draws // count

    def _scales(self, name: str, kept: IntArray) -> FloatArray:
        return self.traces[name].ravel()[kept] / self.units.scale

    def given(self, rows: IndependentRows, flat: Flat, kept: IntArray) -> Predictive:
        """Return some draws, joined to the training rows."""
        n_features = self.training["n_features"]
        draws = Draws.from_chains(self.chains, len(self.columns.source))
        coef = draws.select(kept).matrix[:, 1 : 1 + n_features] / self.units.scale
        if len(flat.slopes) > n_features:
            coef = sparse.hstack([coef, self.shifts()[kept]], format="csr")
        return Predictive(
            coef,
            self._scales("dense_scale", kept),
            self._scales("noise_scale", kept),
            rows,
            flat,
            self.columns,
            self.training["dense_shares"],
            n_features,
        )

    def dense_draws(self, rows: IndependentRows, flat: Flat, seed: int) -> Arrays:
        """Return what a fit with a dense part stores in place of its rows."""
        n_dense = len(self.training["dense_shares"])
        # The draws vary little within the rows' span. If they filled all the directions
        # outside it, it would stand out.
        n_outside = n_dense - len(rows.outcomes)
        most = n_outside // 2 if n_outside > 0 else _MOST_DENSE_DRAWS
        most = min(most, BATCH_VALUES // n_dense, _MOST_DENSE_DRAWS)
        count = max(most, LEAST_DENSE_DRAWS)
        # Whoever could repeat the random numbers could take them off the draws, which
        # would leave sums of the rows. So their seed depends on the rows.
        secret = hashlib.sha256(rows.design.values[:BATCH_VALUES].tobytes())
        secret.update((rows.outcomes > 0).tobytes())
        rng = np.random.default_rng([seed, self.n_draws, *secret.digest()])
        draws, units = self.given(rows, flat, self._spaced(count)).draw_coef(rng)
        return {"coef": draws, "units": units}

    def errors(self, X: Matrix) -> Iterator[Normals]:
        """Yield the law of y about its mean, without a shift, a few rows at a time."""
        dense, kept = self.training["dense_draws"], self.thinned(_MOST_PREDICTIVE_DRAWS)
        if dense:
            kept = self._spaced(len(dense["coef"]))
            parts = _dense_means(X, self.columns, dense["coef"], dense["units"])
        else:
            draws = Draws.from_chains(self.chains, len(self.columns.source)).select(
                kept
            )
            X = X.tocsr() if sparse.issparse(X) else X
            parts = (
                draws.linear_predictors(X[some], self.columns)[0] / self.units.scale
                for some in batches(X.shape[0], len(kept))
            )
        noise = self._scales("noise_scale", kept) ** 2
        for means in parts:
            means = means - means.mean(axis=1, keepdims=True)
            yield Normals(means, np.zeros((len(means), 1)), noise)

    def limits(self, X: Matrix, tail: float) -> FloatArray:
        """Return the limits of those errors, for new rows that may be outliers."""
        n_shifts = np.mean([chain["n_shifts"] for chain in self.chains])
        prior = OutlierRate(**self.training["outlier_rate"])
        rate = float(prior.given(n_shifts, self.training["n_samples"]))
        limits = []
        for means, none, noise in self.errors(X):
            # It takes many draws to imitate a rare shift, so dense ones are repeated.
            repeats = max(min(self.n_draws, _MOST_PREDICTIVE_DRAWS) // len(noise), 1)
            shifts = shift_variances(rate, repeats * len(noise))
            means, noise = means.repeat(repeats, axis=1), noise.repeat(repeats)
            limits.append(Normals(means, none, noise + shifts).limits(tail))
        return self.units.scale * np.concatenate(limits)

    def left_out_means(self, X: Matrix, y: FloatArray) -> FloatArray:
        """Return what the other training rows say of each. y must have no outliers."""
        columns, training, units = self.columns, self.training, self.units
        own = filled(X[:, columns.source], columns.fill)
        moments = standardization_of(own)
        design = prepare(own, moments, standardize=True)
        gain = moments.sds / columns.scale
        shift = (moments.means - columns.fill) / columns.scale
        rows, flat = rotate(
            design._replace(gain=gain, shift=design.shift * gain + shift),
            training["n_features"],
            units.standardize(y),
            np.ones(len(y)),
            np.empty(0, dtype=np.intp),
            training["dense_shares"],
        )
        predictive = self.given(rows, flat, self.thinned(_MOST_AVERAGED_DRAWS))
        return units.mean + units.scale * predictive.left_out_means(
            X, units.standardize(y)
        )


def _dense_means(
    X: Matrix, columns: Sources, draws: NDArray[np.float32], units: FloatArray
) -> Iterator[FloatArray]:
    """Yield a few rows' means under each draw, in double precision."""
    for _, batch in centred_batches(X, columns, _MOST_PREDICTIVE_DRAWS):
        batch = np.column_stack([np.ones(len(batch)), batch]) * units
        blocks = gen_batches(len(units), _BLOCK_COLUMNS)
        yield np.sum([batch[:, some] @ draws[:, some].T for some in blocks], axis=0)
