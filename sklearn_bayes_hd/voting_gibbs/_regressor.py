"""The Voting Gibbs regressor."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from .._base import BaseRegressor, Terms
from .._input import check_level, check_real
from .._mcmc import (
    Arrays,
    Budget,
    Precision,
    checksum,
    pooled_precision,
    probe_rows,
    warn_if_unmixed,
)
from .._numerics import ignore_underflow, single_threaded_blas
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._candidates import check_subset_parameters, choose_candidates
from ._draws import BYTES_PER_TERM
from ._gaussian._chain import TRACE_NAMES, GaussianChain
from ._gaussian._copies import repeated
from ._gaussian._model import SCALE_NAMES, build_model, dense_shares
from ._gaussian._outliers import (
    MOST_OUTLYING_SHARE,
    OutlierRate,
    can_tell_outliers,
    no_shifts,
)
from ._gaussian._posterior import Posterior, migrated, training_of
from ._gaussian._predictive import linear_prediction
from ._gaussian._rows import check_dense_part_fits
from ._gaussian._warnings import (
    warn_if_exact,
    warn_if_too_many_are_forced,
    warn_of_outcomes,
)
from ._model import VotingGibbs
from ._tally import mean_inclusion

_BUDGET = Budget(n_warmup=60, first_draws=128, most_draws=4096, most_warmup=2000)
# Steps are cheap then, and credible sets gain from every draw.
_BUDGET_WITH_GRAM = _BUDGET._replace(first_draws=512, most_draws=8192)
_MOST_PREDICTIVE_DRAWS = 4096
_MOST_ASSESSED_DRAWS, _N_PROBES, _FOREIGN_SHARE = 2048, 24, 0.25
# As shares of a new outcome's standard deviation. Their squares add to its variance.
_GOAL, _LIMIT = 0.05, 0.15


class VotingGibbsRegressor(VotingGibbs, BaseRegressor):
    """Linear regression with a few large effects and many small ones.

    The large effects belong to a subset of the features, which Markov chains draw from
    its posterior. The small ones, the dense part, belong to all. Predictions average
    over the draws. Read more in the :ref:`manual <regressor>`.

    Parameters
    ----------
    subset_prior : {"sparse", "uniform", "bernoulli"}, default="sparse"
        The prior of a subset of r features. Under "uniform" every r is equally likely,
        and under "sparse" r has weight ``(r + 1) ** -2``. Under "bernoulli" each
        feature is included on its own, with probability `inclusion_prob`.
    inclusion_prob : float, array-like of shape (n_features,) or dict, default=0.5
        Prior inclusion probability under "bernoulli". For a single feature, 0 rules it
        out and 1 forces it in. A dict or a Series is matched by name.
    coef_scale : float or "auto", default="auto"
        Prior standard deviation of an included feature's coefficient, in the units of
        y. Like the next two, "auto" learns it.
    dense_scale : float or "auto", default="auto"
        Prior standard deviation of the sum of the small effects, in the units of y.
        Each of the p features that may be selected has one, with the variance
        ``dense_scale ** 2 / p``. 0 leaves them out, as for fine-mapping.
    noise_scale : float or "auto", default="auto"
        Standard deviation of the noise.
    outlier_prob : float or "auto", default="auto"
        The prior probability, below 0.25, that a row's outcome has a shift of its own.
        0 makes all noise normal. "auto" learns it, but is 0 if `noise_scale` is a
        number or if half the rows have the same outcome.
    standardize : bool, default=True
        Whether the priors apply to features of unit variance. Sparse input stays
        sparse.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of the columns that are in every subset.
        Their coefficients have a flat prior, unless `coef_scale` is a number.
    n_chains : int, default=4
        The number of independent chains.
    n_warmup : int or "auto", default="auto"
        Steps of each chain that tune the sampler and are then dropped.
    n_draws : int or "auto", default="auto"
        Draws kept from each chain. "auto" runs until the predictions and the inclusion
        probabilities have settled.
    warm_start : bool, default=False
        Whether `fit` continues the last fit's chains, up to `n_draws` in all.
    n_jobs : int or None, default=None
        The number of chains to run at once. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the chains.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        Posterior mean coefficients in the units of X, the dense part included.
    intercept_ : float
        The posterior mean intercept, for X as it was given.
    inclusion_probabilities_ : ndarray of shape (n_features,)
        Each feature's posterior probability of being in the subset. See
        :ref:`findings`.
    inclusion_errors_ : ndarray of shape (n_features,)
        Their Monte Carlo standard errors.
    class_inclusion_probabilities_ : ndarray of shape (n_features,)
        A copy of the inclusion probabilities, so that code can read the classifier
        and the regressor alike.
    feature_importances_ : ndarray of shape (n_features,)
        The inclusion probabilities. Selectors rank by `coef_` unless they are given
        ``importance_getter="feature_importances_"``.
    outlier_probabilities_ : ndarray of shape (n_samples,)
        Each training row's posterior probability of being an outlier. It is 0 for a
        row of weight 0.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain kept.
    diagnostics_ : dict
        The "r_hat" and "ess" of "log_likelihood", "model_size" and each scale. Under
        "chains" are the Monte Carlo errors and each move's acceptance rate.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names that are all strings.

    References
    ----------
    X. Zhou, P. Carbonetto and M. Stephens (2013). Polygenic modeling with Bayesian
    sparse linear mixed models. PLoS Genetics 9(2).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import VotingGibbsRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(80, 2000))
    >>> y = X[:, 7] - X[:, 42] + rng.normal(scale=0.5, size=80)
    >>> regressor = VotingGibbsRegressor(random_state=0).fit(X, y)
    >>> regressor.get_support(indices=True)
    array([ 7, 42])
    """

    _speed_advice = "To shorten it, raise n_jobs or lower n_draws."
    _added_parameters: ClassVar[dict[str, Any]] = {"outlier_prob": 0}

    def __init__(
        self,
        *,
        subset_prior: str = "sparse",
        inclusion_prob: ArrayLike = 0.5,
        coef_scale: float | str = "auto",
        dense_scale: float | str = "auto",
        noise_scale: float | str = "auto",
        outlier_prob: float | str = "auto",
        standardize: bool = True,
        always_include: ArrayLike | None = None,
        n_chains: int = 4,
        n_warmup: int | str = "auto",
        n_draws: int | str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.subset_prior = subset_prior
        self.inclusion_prob = inclusion_prob
        self.coef_scale = coef_scale
        self.dense_scale = dense_scale
        self.noise_scale = noise_scale
        self.outlier_prob = outlier_prob
        self.standardize = standardize
        self.always_include = always_include
        self.n_chains = n_chains
        self.n_warmup = n_warmup
        self.n_draws = n_draws
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_params(self) -> None:
        super()._check_params()
        check_subset_parameters(self)
        for name in SCALE_NAMES:
            closed = "left" if name == "dense_scale" else "neither"
            check_real(getattr(self, name), name, low=0, closed=closed, also=("auto",))
        check_real(
            self.outlier_prob,
            "outlier_prob",
            low=0,
            high=MOST_OUTLYING_SHARE,
            closed="left",
            also=("auto",),
        )

    def _fit(self, given: Rows) -> None:
        if self.dense_scale != 0:
            check_dense_part_fits(*given.X.shape)
        rate = self._outlier_rate(given.y)
        rows, owners = repeated(given) if rate.outlying else (given, given.positions)
        weights = np.ones(len(owners)) if rows.weights is None else rows.weights
        candidates = choose_candidates(self, rows)
        scales = [getattr(self, name) for name in SCALE_NAMES]
        shares = dense_shares(rows.X, candidates, self.dense_scale)
        model, outcomes = build_model(candidates, rows.y, weights, scales, shares, rate)
        units, columns = outcomes.units, candidates.columns
        # The draws' intercepts go with centred columns.
        self._columns_: Arrays = columns._replace(center=columns.fill)._asdict()
        self._is_forced_ = candidates.is_forced
        self._training_: Arrays = training_of(
            model, units, rate, owners[outcomes.suspects]
        ) | {
            "n_samples": len(weights),
            "outcomes_checksum": checksum(given.y),
        }
        n_forced = len(columns.source) - model.n_candidates
        bytes_per_draw = BYTES_PER_TERM * (1 + n_forced + candidates.expected_size)
        del candidates  # Its columns may be as large as the rotated ones.
        self._sample(
            partial(GaussianChain, model, units),
            trace_names=TRACE_NAMES,
            data=given.arrays,
            budget=_BUDGET if model.gram is None else _BUDGET_WITH_GRAM,
            assess=partial(self._assess, probe_rows(rows.X, _N_PROBES, _FOREIGN_SHARE)),
            bytes_per_draw=bytes_per_draw,
        )
        self._set_coefficients()
        self._set_inclusion()
        self._set_outliers(
            owners, len(given.y if given.is_kept is None else given.is_kept)
        )

    def _outlier_rate(self, y: FloatArray) -> OutlierRate:
        if self.outlier_prob != "auto":
            return OutlierRate.of(float(self.outlier_prob))
        is_learned = self.noise_scale == "auto" and can_tell_outliers(y)
        return OutlierRate.of(None if is_learned else 0)

    @property
    def _posterior(self) -> Posterior:
        return Posterior(self._training_, self._draws_, self._traces_, self._sources)

    def _set_coefficients(self) -> None:
        columns, units = self._sources, self._posterior.units
        at_means, coef = self._posterior.predictive().mean_coef()
        self._training_["at_means"] = at_means = float(
            units.mean + units.scale * at_means
        )
        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[columns.source] = coef = coef * units.scale / columns.scale
        self.intercept_ = float(at_means - columns.fill @ coef)

    def _set_outliers(self, owners: IntArray, n_given: int) -> None:
        """`owners` tells which of the given rows each of the model's is a copy of."""
        tallies = [state["tally"] for state in self._resume_["states"]]
        chances = mean_inclusion(tallies, self.n_draws_)[0][
            self._posterior.n_features :
        ]
        totals = np.bincount(self._training_["suspects"], chances, n_given)
        self.outlier_probabilities_ = totals / np.bincount(owners, None, n_given).clip(
            1
        )

    def _warn_of_fit(self, rows: Rows) -> None:
        super()._warn_of_fit(rows)
        posterior, chances = self._posterior, self.outlier_probabilities_
        if self.coef_scale == "auto":
            warn_if_too_many_are_forced(posterior)
        if self.noise_scale == "auto":
            warn_if_exact(posterior, len(rows.y))
        y, shifts = np.full(len(chances), np.nan), np.zeros(len(chances))
        y[rows.positions] = rows.y
        shifts[self._training_["suspects"]] = posterior.shifts().mean(axis=0)
        warn_of_outcomes(y, chances, shifts)

    def _assess(self, probes: Matrix) -> dict[str, Precision]:
        parts = self._posterior.predictive(_MOST_ASSESSED_DRAWS).normals(probes)
        scaled = np.hstack([p.means.T / p.standard_deviations() for _, p in parts])
        by_chain = scaled.reshape(self._n_chains, -1, _N_PROBES)
        return {
            "predictions": pooled_precision(by_chain, goal=_GOAL, limit=_LIMIT),
            "inclusion_probabilities": self._inclusion_precision(),
        }

    @ignore_underflow
    def predict(
        self, X: Matrix, return_std: bool = False
    ) -> FloatArray | tuple[FloatArray, FloatArray]:
        """Return the posterior mean outcome, ``X @ coef_ + intercept_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict. NaN is read as the column's mean in training.
        return_std : bool, default=False
            Whether to return standard deviations too.

        Returns
        -------
        y_mean : ndarray of shape (n_samples,)
            The mean of each new outcome.
        y_std : ndarray of shape (n_samples,)
            Only with `return_std`: its standard deviation, the noise included, if it
            is no outlier.
        """
        X = self._check_new_rows(X)
        with single_threaded_blas():
            offsets = linear_prediction(X, self._sources, self.coef_)
            means = self._training_["at_means"] + offsets
            if not return_std:
                return means
            parts = self._posterior.predictive(_MOST_PREDICTIVE_DRAWS).normals(X)
            spreads = [part.standard_deviations() for _, part in parts]
        return means, self._posterior.units.scale * np.concatenate(spreads)

    @ignore_underflow
    def predict_interval(self, X: Matrix, level: float = 0.9) -> FloatArray:
        """Return central limits between which a new outcome is expected.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.
        level : float, default=0.9
            Posterior probability between the limits, noise and outliers included.

        Returns
        -------
        limits : ndarray of shape (n_samples, 2)
            Lower and upper limits.
        """
        X = self._check_new_rows(X)
        tail, _ = check_level(level)
        with single_threaded_blas():
            return self._posterior.limits(X, tail, _MOST_PREDICTIVE_DRAWS)

    @ignore_underflow
    def scale_summary(self, level: float = 0.9) -> dict[str, NDArray[Any]]:
        """Return a table of the three scales. It warns if the chains disagree on them.

        Parameters
        ----------
        level : float, default=0.9
            Posterior probability between "lower" and "upper".

        Returns
        -------
        table : dict of ndarray
            The name of each "scale", and in the units of y its posterior "median" and
            its "lower" and "upper" limits.
        """
        check_is_fitted(self)
        low, high = check_level(level)
        warn_if_unmixed((self.diagnostics_[name] for name in SCALE_NAMES), "the scales")
        draws = [self._traces_[name].ravel() for name in SCALE_NAMES]
        median, lower, upper = np.quantile(draws, [0.5, low, high], axis=1)
        names = np.array(SCALE_NAMES, dtype=object)
        return {"scale": names, "median": median, "lower": lower, "upper": upper}

    def _held_out_means(self, rows: Rows) -> FloatArray | None:
        training = self._training_
        is_whole = len(rows.y) == len(self.outlier_probabilities_)
        is_same = is_whole and checksum(rows.y) == training["outcomes_checksum"]
        if self._is_weighted_ or not is_same:
            return None
        # The average over subsets allows for their selection, as in the classifier.
        with single_threaded_blas():
            means = self._posterior.left_out_means(rows.X, rows.y, _MOST_ASSESSED_DRAWS)
        return np.where(self.outlier_probabilities_ > 0.5, np.nan, means)[None]

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        columns, start = self._sources, np.array([self._training_["at_means"]])
        means = np.bincount(columns.source, columns.fill, self.n_features_in_)
        return (Terms(start, np.nan_to_num(row - means) * self.coef_) for row in rows)

    def _pointwise_log_likelihood(self, X: Matrix, y: FloatArray) -> FloatArray:
        with single_threaded_blas():
            return self._posterior.log_likelihoods(X, y)

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 3:
            self._training_ = migrated(self._training_, len(self._sources.source))
            self._draws_ = [draws | no_shifts(self.n_draws_) for draws in self._draws_]
            self.outlier_probabilities_ = np.zeros(self._training_["n_samples"])

    def _check_stored(self) -> None:
        super()._check_stored()
        states, n_rows = self._resume_["states"], len(self.outlier_probabilities_)
        self._posterior.check_stored(states, self.n_draws_, n_rows)
