"""What a fitted regressor keeps of its training, and reads from its chains' draws."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._base import check_stored, check_stored_array, check_stored_indices
from ..._mcmc import Arrays, checksum
from ..._typing import FloatArray, IntArray, Matrix
from .._design import Sources
from .._draws import Draws
from ._chain import check_stored_state
from ._flat import Flat
from ._model import Model
from ._outcomes import Units
from ._outliers import OutlierRate, check_stored_shifts, shift_draws, shift_variances
from ._predictive import Normals, Predictive
from ._rows import IndependentRows


def training_of(
    model: Model, units: Units, rate: OutlierRate, suspects: IntArray
) -> Arrays:
    """Return what a fit must store of its model. `suspects` are given rows."""
    return {
        "units": units._asdict(),
        "n_candidates": model.n_candidates,
        "rows": model.rows.save() if len(model.rows.eigenvalues) else {},
        "dense_shares": model.dense_shares,
        "flat": model.flat._asdict(),
        "outlier_rate": rate._asdict(),
        "suspects": suspects,
    }


def migrated(training: Arrays, n_columns: int) -> Arrays:
    """Complete what format 2 stored: it had no shifts, and only a flat intercept."""
    root = np.full((1, 1), training["n_samples"] ** -0.5)
    n_dense = training["n_candidates"] * bool(training["rows"])
    return training | {
        "dense_shares": np.ones(n_dense) / n_dense,
        "flat": Flat(np.zeros(1), np.zeros((n_columns, 1)), root)._asdict(),
        "outlier_rate": OutlierRate.of(0)._asdict(),
        "suspects": np.empty(0, dtype=np.intp),
        "at_means": training["units"]["mean"],
    }


class Posterior(NamedTuple):
    """A view of a fit. `chains` holds each chain's draws."""

    training: Arrays
    chains: list[Arrays]
    traces: Arrays
    columns: Sources

    @property
    def units(self) -> Units:
        return Units(**self.training["units"])

    @property
    def n_features(self) -> int:
        """The number of columns that the sampler sees, and that are no shifts."""
        return len(self.columns.source) + 1 - len(self.training["flat"]["estimate"])

    def shifts(self) -> sparse.csr_array:
        """Return them by draw and suspect."""
        return shift_draws(self.chains, len(self.training["suspects"]))

    def predictive(self, most_draws: int | None = None) -> Predictive:
        """Return the draws, thinned evenly in each chain to about `most_draws`."""
        training, unit = self.training, self.units.scale
        draws = Draws.from_chains(self.chains, len(self.columns.source))
        every = np.arange(draws.n_draws).reshape(len(self.chains), -1)
        kept = every[:, :: -(-every.size // (most_draws or every.size))].ravel()
        coef = draws.select(kept).matrix[:, 1 : 1 + self.n_features] / unit
        return Predictive(
            sparse.hstack([coef, self.shifts()[kept]], format="csr"),
            self.traces["dense_scale"].ravel()[kept] / unit,
            self.traces["noise_scale"].ravel()[kept] / unit,
            IndependentRows.load(training["rows"]) if training["rows"] else None,
            Flat(**training["flat"]),
            self.columns,
            training["dense_shares"],
            self.n_features,
        )

    def limits(self, X: Matrix, tail: float, most_draws: int) -> FloatArray:
        """Return the limits of new outcomes, which may be outliers."""
        predictive = self.predictive(most_draws)
        rate = self._outlier_rates(np.diff(self.shifts().indptr)).mean()
        variances = shift_variances(rate, len(predictive.noise_scales))
        limits = [
            part._replace(noise=part.noise + variances).limits(tail)
            for _, part in predictive.normals(X)
        ]
        return self.units.mean + self.units.scale * np.concatenate(limits)

    def log_likelihoods(self, X: Matrix, y: FloatArray) -> FloatArray:
        """Return log p(y | draw) by row and draw. The row's shift is integrated out."""
        training, units, shifts = self.training, self.units, self.shifts()
        is_training = checksum(y) == training["outcomes_checksum"]
        outcomes, own = (
            units.standardize(y)[:, None],
            np.zeros((len(y), shifts.shape[0])),
        )
        if is_training:
            own[training["suspects"]] = shifts.T.toarray()
        rates = self._outlier_rates(np.diff(shifts.indptr) - (own != 0), is_training)
        if not training["rows"]:
            draws = Draws.from_chains(self.chains, len(self.columns.source))
            means = units.standardize(draws.linear_predictors(X, self.columns)[0])
            noise = (self.traces["noise_scale"].ravel() / units.scale) ** 2
            given = Normals(means, 0 * noise, noise)
            return given.log_densities(outcomes, rates) - np.log(units.scale)
        # No draw holds the dense part, so it is integrated out given the other rows.
        densities = []
        for some, part in self.predictive().normals(X):
            given = part.left_out(outcomes[some] - own[some]) if is_training else part
            densities.append(given.log_densities(outcomes[some], rates[some]))
        return np.concatenate(densities) - np.log(units.scale)

    def left_out_means(self, X: Matrix, y: FloatArray, most_draws: int) -> FloatArray:
        """Return the training rows' means, with their own y out of the dense part."""
        predictive, units = self.predictive(most_draws), self.units
        outcomes = np.tile(units.standardize(y)[:, None], len(predictive.noise_scales))
        shifts = predictive.coef[:, self.n_features :]
        outcomes[self.training["suspects"]] -= shifts.T.toarray()
        parts = []
        for some, part in predictive.normals(X):
            own = part.left_out(outcomes[some])
            # By precision, since a draw with next to no noise magnifies rounding.
            weights = own.noise / (own.variances + own.noise)
            parts.append(np.average(own.means, axis=1, weights=weights))
        return units.mean + units.scale * np.concatenate(parts)

    def _outlier_rates(self, n_shifts: FloatArray, n_left_out: int = 0) -> FloatArray:
        prior = OutlierRate(**self.training["outlier_rate"])
        return prior.given(n_shifts, self.training["n_samples"] - n_left_out)

    def check_stored(self, states: list[Arrays], n_draws: int, n_rows: int) -> None:
        """Raise if a loaded fit, whose chains have these states, is damaged."""
        training = self.training
        suspects, n_candidates = training["suspects"], training["n_candidates"]
        n_columns = self.n_features + len(suspects)
        check_stored(0 <= n_candidates <= self.n_features, "its columns are miscounted")
        check_stored_indices(suspects, "a suspect row", below=n_rows)
        Flat(**training["flat"]).check_stored(n_columns)
        if training["rows"]:
            IndependentRows.load(training["rows"]).check_stored(n_columns)
            shares = training["dense_shares"]
            check_stored_array(shares, "the shares", dtype=float, shape=(n_candidates,))
        for chain in self.chains:
            check_stored_shifts(chain, n_draws, len(suspects))
        forced = range(n_candidates, self.n_features)
        for state in states:
            check_stored_state(state, forced, n_columns, n_draws)
