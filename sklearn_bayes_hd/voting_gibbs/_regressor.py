"""The Voting Gibbs regressor."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from .._base import BaseRegressor, Terms
from .._input import check_level, check_real
from .._mcmc import Arrays, Assessment, Budget, checksum, probe_rows, warn_if_unmixed
from .._numerics import ignore_underflow, single_threaded_blas
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._candidates import check_subset_parameters, choose_candidates
from ._draws import BYTES_PER_TERM
from ._gaussian._chain import TRACE_NAMES, GaussianChain
from ._gaussian._copies import repeated
from ._gaussian._outliers import (
    MOST_OUTLYING_SHARE,
    OutlierRate,
    can_tell_outliers,
    expected_shift,
    no_shifts,
)
from ._gaussian._posterior import Posterior
from ._gaussian._predictive import linear_prediction
from ._gaussian._problem import SCALE_NAMES, Model, build_model
from ._gaussian._rows import check_dense_part_fits
from ._gaussian._stored import completed, toggle_seal, toggle_seals, without_rows
from ._gaussian._warnings import warn_if_exact, warn_of_outcomes
from ._subset_model import VotingGibbs
from ._tally import mean_inclusion

_BUDGET = Budget(
    n_warmup=40, first_draws=64, finding_draws=200, most_draws=2048, most_warmup=2000
)
# Steps are cheap then, and credible sets gain from every draw.
_BUDGET_WITH_GRAM = _BUDGET._replace(n_warmup=60, first_draws=512, finding_draws=2048)
_MOST_ASSESSED_DRAWS, _N_PROBES, _FOREIGN_SHARE = 2048, 24, 0.25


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
        ``dense_scale ** 2 / p``, or less if it has many near-copies. 0 leaves them
        out, as for fine-mapping.
    noise_scale : float or "auto", default="auto"
        Standard deviation of the noise.
    forced_scale : float or "auto", default="auto"
        Prior standard deviation of a forced column's coefficient, in the units of y.
        "auto" is a flat prior, or with more such columns than half the rows, a learned
        scale.
    outlier_prob : float or "auto", default="auto"
        The prior probability, below 0.25, that a row's outcome has a shift of its own.
        0 makes all noise normal. "auto" learns it, but is 0 if half the rows have the
        same outcome.
    standardize : bool, default=True
        Whether the priors apply to features of unit variance. Sparse input stays
        sparse.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of the columns that are in every subset.
        They may be text or categories, with gaps.
    n_chains : int, default=4
        The number of independent chains.
    n_warmup : int or "auto", default="auto"
        Steps of each chain that tune the sampler and are then dropped.
    n_draws : int or "auto", default="auto"
        Draws kept from each chain. "auto" runs until the predictions have settled, and
        then within a budget for inclusion probabilities that are in doubt.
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
        The posterior mean intercept, for X as it was given. It includes what a long
        tail of outliers adds to the mean of y.
    inclusion_probabilities_ : ndarray of shape (n_features,)
        Each feature's posterior probability of being in the subset. See
        :ref:`findings`. Reading it warns if the chains disagree on it.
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
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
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
        forced_scale: float | str = "auto",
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
        self.forced_scale = forced_scale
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
        for name in (*SCALE_NAMES, "forced_scale"):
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
        scales = [getattr(self, name) for name in (*SCALE_NAMES, "forced_scale")]
        model, outcomes = build_model(candidates, rows.y, weights, scales, rate)
        units, columns = outcomes.units, candidates.columns
        # The draws' intercepts go with centred columns.
        self._columns_: Arrays = columns._replace(center=columns.fill)._asdict()
        self._is_forced_ = candidates.is_forced
        self._training_: Arrays = {
            "units": units._asdict(),
            "n_samples": len(weights),
            "n_candidates": model.n_candidates,
            "n_features": model.n_features,
            "n_suspects": len(outcomes.suspects),
            "dense_shares": model.dense_shares,
            "outlier_rate": rate._asdict(),
            "outcomes_checksum": checksum(given.y),
        }
        n_forced = len(columns.source) - model.n_candidates
        bytes_per_draw = BYTES_PER_TERM * (1 + n_forced + candidates.expected_size)
        del candidates  # Its columns may be as large as the rotated ones.
        probes = probe_rows(rows.X, _N_PROBES, _FOREIGN_SHARE)
        self._toggle_seals(given.y)
        self._sample(
            partial(GaussianChain, model, units),
            trace_names=TRACE_NAMES,
            data=given.arrays,
            budget=_BUDGET if model.gram is None else _BUDGET_WITH_GRAM,
            assess=partial(self._assess, model, probes),
            bytes_per_draw=bytes_per_draw,
        )
        chances, shifts = self._outliers(outcomes.suspects)
        self._set_coefficients(model, expected_shift(rows.y, shifts, chances, weights))
        self._set_inclusion()
        n_given = len((given.whole or given).y)
        n_copies = np.bincount(owners, None, n_given).clip(1)
        self.outlier_probabilities_ = np.bincount(owners, chances, n_given) / n_copies
        shifts = np.bincount(owners, shifts, n_given) / n_copies
        self._training_["shifts"] = toggle_seal(shifts, given.y, "means")
        self._toggle_seals(given.y)

    def _toggle_seals(self, y: FloatArray) -> None:
        """Open the shifts of chains that are to be continued, or seal the new ones."""
        if states := getattr(self, "_resume_", {}).get("states"):
            self._resume_ = self._resume_ | {"states": toggle_seals(states, "coef", y)}
            self._draws_ = toggle_seals(self._draws_, "shifts", y)

    def _outlier_rate(self, y: FloatArray) -> OutlierRate:
        if self.outlier_prob != "auto":
            return OutlierRate.of(float(self.outlier_prob))
        return OutlierRate.of(None if can_tell_outliers(y) else 0)

    @property
    def _posterior(self) -> Posterior:
        return Posterior(self._training_, self._draws_, self._traces_, self._sources)

    def _set_coefficients(self, model: Model, shift: float) -> None:
        """`shift` is a new row's expected one, in the sampler's units."""
        posterior, columns, training = self._posterior, self._sources, self._training_
        units, every = posterior.units, np.arange(posterior.n_draws)
        at_means, coef = posterior.given(model.rows, model.flat, every).mean_coef()
        training["expected_shift"] = units.scale * shift
        training["at_means"] = float(units.mean + units.scale * (at_means + shift))
        self.coef_ = np.zeros(self._width)
        self.coef_[columns.source] = coef = coef * units.scale / columns.scale
        self.intercept_ = float(training["at_means"] - columns.fill @ coef)
        training["dense_draws"] = (
            posterior.dense_draws(model.rows, model.flat, self._prediction_seed_)
            if len(model.dense_shares)
            else {}
        )

    def _outliers(self, suspects: IntArray) -> FloatArray:
        """Return the chance of a shift in each of the model's rows, and its mean."""
        tallies = [state["tally"] for state in self._resume_["states"]]
        chances = mean_inclusion(tallies, self.n_draws_)[0]
        by_row = np.zeros((2, self._training_["n_samples"]))
        by_row[0, suspects] = chances[self._training_["n_features"] :]
        by_row[1, suspects] = self._posterior.shifts().mean(axis=0)
        return by_row

    def _warn_of_fit(self, rows: Rows) -> None:
        super()._warn_of_fit(rows)
        if self.noise_scale == "auto":
            warn_if_exact(self._posterior, len(rows.y))
        y = rows.as_given((rows.uncentred or rows).y, np.nan)
        shifts = toggle_seal(self._training_["shifts"], rows.y, "means")
        warn_of_outcomes(y, self.outlier_probabilities_, shifts)

    def _assess(self, model: Model, probes: Matrix) -> Assessment:
        kept = self._posterior.thinned(_MOST_ASSESSED_DRAWS)
        parts = self._posterior.given(model.rows, model.flat, kept).normals(probes)
        scaled = [p.means / p.standard_deviations()[:, None] for _, p in parts]
        return self._assessment(np.vstack(scaled))

    def _means(self, X: Matrix) -> FloatArray:
        offsets = linear_prediction(X, self._sources, self._formula[0])
        return self._training_["at_means"] + offsets

    def _link_scores(self, X: Matrix) -> FloatArray:
        return self._means(X)[None]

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
            means = self._adapted_means(X, self._means(X))
            if not return_std:
                return means
            spreads = [part.standard_deviations() for part in self._posterior.errors(X)]
        of_cohort = np.sqrt(self._adaptation.variance) if self._adaptation else 0.0
        return means, np.hypot(
            self._posterior.units.scale * np.concatenate(spreads), of_cohort
        )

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
            means = self._means(X)
            centres = means - self._training_["expected_shift"]
            limits = centres[:, None] + self._posterior.limits(X, tail)
        if adaptation := self._adaptation:
            return adaptation.limits(limits, means, self._adapted_means(X, means), tail)
        return limits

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
        is_whole = len((rows.whole or rows).y) == len(self.outlier_probabilities_)
        is_same = is_whole and checksum(rows.y) == training["outcomes_checksum"]
        if self._is_weighted_ or not is_same:
            return None
        # The average over subsets allows for their selection, as in the classifier.
        is_outlier = self.outlier_probabilities_[rows.positions] > 0.5
        shift = training["expected_shift"]
        with single_threaded_blas():
            y = np.where(is_outlier, self._means(rows.X) - shift, rows.y)
            means = self._posterior.left_out_means(rows.X, y) + shift
        return np.where(is_outlier, np.nan, means)[None]

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        columns, start = self._sources, np.array([self._training_["at_means"]])
        means = np.bincount(columns.source, columns.fill, self._width)
        coef = self._formula[0]
        return (Terms(start, np.nan_to_num(row - means) * coef) for row in rows)

    def _pointwise_log_likelihood(self, X: Matrix, y: FloatArray) -> FloatArray:
        raise ValueError(
            "One row can change a regressor's subset too much for az.loo to leave it "
            "out. Call to_arviz without X and y, and compare fits by cross-validation."
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "forced_scale" not in state:
            # Before format 4, numbers for these two scales also set other priors.
            state = state | {"forced_scale": state["coef_scale"]}
            if state["noise_scale"] != "auto" and state.get("outlier_prob") == "auto":
                state["outlier_prob"] = 0
        super().__setstate__(state)

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 3:
            self._training_ = completed(self._training_, len(self._sources.source))
            self._draws_ = [draws | no_shifts(self.n_draws_) for draws in self._draws_]
            self.outlier_probabilities_ = np.zeros(self._training_["n_samples"])
        if version < 4:
            with single_threaded_blas():
                self._training_ = without_rows(self._posterior, self._prediction_seed_)
            for draws in self._draws_:
                del draws["suspects"], draws["shifts"]
            self._resume_["run"]["model"].pop("outlier_prob", None)
