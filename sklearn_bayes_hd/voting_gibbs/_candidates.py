"""Which columns compete for a place in the subset, and which are always in it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from .._input import (
    check_bool,
    check_option,
    check_real,
    coding_of,
    covariate_mask,
    values_by_column,
)
from .._rows import Rows, Standardization
from .._typing import BoolArray, FloatArray
from .._warnings import warn
from ._design import Design, Sources, in_given_units, prepare
from ._gaps import fill_gaps
from ._least_squares import LeastSquares
from ._pairs import Pairs, find_pairs
from ._subset_prior import SUBSET_PRIORS, SubsetPrior, subset_prior

_DEFAULT_RATE = 0.5


class Candidates(NamedTuple):
    """The columns that a sampler sees: the candidates, then the forced ones that vary.

    `is_forced` is a mask of all columns of X. `expected_size` is the prior mean number
    of selected candidates under "bernoulli", and otherwise 0.
    """

    design: Design
    columns: Sources
    is_forced: BoolArray
    subset_prior: SubsetPrior
    expected_size: float
    weights: FloatArray | None

    def guides(
        self, targets: FloatArray, *, is_quick: bool = False
    ) -> tuple[Pairs, NDArray[np.float32]]:
        """Return promising pairs, and the candidates' covariances with the targets."""
        fits = self.least_squares
        covariances = fits.covariances(fits.centred(targets))[:, : self.n_candidates]
        return find_pairs(fits, targets, is_quick=is_quick), covariances

    @property
    def least_squares(self) -> LeastSquares:
        return LeastSquares(self.design, self.n_candidates, self.weights)

    @property
    def n_candidates(self) -> int:
        return len(self.subset_prior.feature_log_odds)


def check_subset_parameters(estimator: Any, *, also: tuple[str, ...] = ()) -> None:
    """Check what `choose_candidates` reads, as far as that needs no data."""
    check_option(estimator.subset_prior, "subset_prior", also + SUBSET_PRIORS)
    check_bool(estimator.standardize, "standardize")


def choose_candidates(estimator: Any, rows: Rows) -> Candidates:
    """Apply `always_include`, `subset_prior`, `inclusion_prob` and `standardize`."""
    name = estimator.subset_prior
    is_forced = covariate_mask(estimator)
    rates = _inclusion_rates(estimator)[coding_of(estimator).inputs]
    varies = rows.standardization.varies
    is_candidate = varies & ~is_forced
    expected_size = 0.0
    if name == "bernoulli":
        is_forced |= rates == 1
        is_candidate &= (rates > 0) & (rates < 1)
        expected_size = float(rates[is_candidate].sum())
    elif np.any(rates != _DEFAULT_RATE):
        warn(
            f"inclusion_prob is ignored under subset_prior={name!r}. To use it, set "
            'subset_prior="bernoulli".'
        )
    index = np.concatenate(
        [np.flatnonzero(is_candidate), np.flatnonzero(is_forced & varies)]
    )
    design = prepare(rows.X, rows.standardization, standardize=True).select(index)
    moments = Standardization(*(values[index] for values in rows.standardization))
    fits = LeastSquares(design, int(is_candidate.sum()), rows.weights)
    design, moments = fill_gaps(fits, rows, index, moments)
    center, scale = moments.means.copy(), moments.sds
    if not estimator.standardize:
        design, center, scale = in_given_units(design, moments), 0 * center, scale**0
    return Candidates(
        design,
        Sources(index, center, scale, moments.means),
        is_forced,
        subset_prior(name, rates[is_candidate]),
        expected_size,
        rows.weights,
    )


def prior_log_odds(estimator: Any) -> FloatArray:
    """Return how far the prior favours each column of X over the others."""
    if estimator.subset_prior != "bernoulli":
        return np.broadcast_to(0.0, estimator.n_features_in_)
    return logit(_inclusion_rates(estimator))


def _inclusion_rates(estimator: Any) -> FloatArray:
    """Return one prior inclusion probability for each column of X."""
    n_features = estimator.n_features_in_
    given = values_by_column(estimator, estimator.inclusion_prob, "inclusion_prob")
    if np.ndim(given) == 0:
        check_real(given, "inclusion_prob", low=0, high=1)
        return np.full(n_features, float(given))
    rates = np.asarray(given)
    if rates.shape != (n_features,):
        raise ValueError(
            f"inclusion_prob must be a number, or one for each of the {n_features} "
            f"features; got shape {rates.shape}."
        )
    if rates.dtype.kind not in "fiu" or not np.all((rates >= 0) & (rates <= 1)):
        raise ValueError("inclusion_prob must hold only numbers in [0, 1].")
    return rates.astype(np.float64)
