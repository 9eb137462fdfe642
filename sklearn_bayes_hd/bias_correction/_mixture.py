"""A two-component mixture of binary features, corrected for screening."""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import isqrt

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._mcmc import (
    Assessment,
    SampledClassifier,
    checked_on_reading,
    probe_rows,
    warn_if_unmixed,
    warn_if_unsettled,
)
from .._memory import MAX_BYTES, check_memory
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._binary._screening import BinaryScreeningMixin
from ._components._draws import Draws
from ._components._precision import budget, misfits, standardized_influence
from ._components._predictive import (
    joint_by_draw,
    log_joint,
    predictive_tables,
    probability_drawer,
    shift_prior,
)
from ._components._sampler._chain import TRACE_NAMES, MixtureChain, storage_capacity
from ._components._sampler._problem import Problem
from ._components._temperature import (
    few_labellings,
    held_out_proba,
    luck_factor,
    mean_repetition,
)
from ._naive_bayes import BiasCorrectedNaiveBayes
from ._shared._prevalidation import Relatives, learn_temperature
from ._shared._screening import NO_DISCARDS

_MAX_BINS = 40
_MAX_LOG_ALPHA = 700.0  # exp overflows soon after
# What a kept feature takes: for each training row, and at the peak for a stored draw.
_BYTES_PER_ROW, _BYTES_PER_DRAW = 5, 128
# Here the adjustment factor takes about 400 MB a chain, and seconds for each value.
_MAX_CORRECTED_ROWS = 20_000
_N_PROBES = 64


class BiasCorrectedMixture(BinaryScreeningMixin, SampledClassifier):
    """A two-class mixture model of binary features, calibrated after screening.

    Each case belongs to one of two hidden components, which explain its features and
    its class alike, so the class may be a noisy sign of the component. The model keeps
    the features most correlated with the class, and also conditions on the fact that
    the others scored lower. Pass it all the features, not a selection.

    Read more in the :ref:`User Guide <mixture>`.

    Parameters
    ----------
    k : int, "all" or "auto", default="auto"
        The most features to keep; ties go to the lower index. "auto" is 100, or
        "all" when `gamma` is set.
    gamma : float in [0, 1], default=None
        Keep only features whose absolute correlation with the class exceeds it.
    correct_bias : bool, default=True
        Whether to condition on the discarded features' low scores.
    n_discarded : int, default=0
        The number of features dropped before `X` was passed, by the same score on
        the same rows.
    class_prior : array-like of shape (2,) or dict, default=None
        Class probabilities in the population to be predicted, in the order of
        `classes_` or by label. None takes the training rows as typical of it.
    temperature : float or "auto", default="auto"
        Divides the components' log-likelihoods of a new row; 1.0 trusts the model.
        "auto" learns it from five inner folds, each of which screens anew. With
        `n_discarded` or ``correct_bias=False`` there are no folds, and a formula
        estimates it.
    binarize : "auto", float or None, default="auto"
        A value above this threshold counts as 1. "auto" leaves columns of 0 and 1
        alone and splits the others at their training medians. None requires 0 and 1.
    alpha_shape : float, default=0.5
        Shape of the inverse gamma prior on alpha, and on the class's own alpha. The
        larger alpha is, the less the features differ between the components.
    alpha_scale : float, default=5.0
        Scale of that prior.
    n_chains : int, default=4
        The number of Markov chains.
    n_warmup : int or "auto", default="auto"
        The steps that each chain takes before its first draw. A chain starts from
        a search for the posterior's modes, which a longer warm-up widens. "auto" takes
        more if the chains still drift.
    n_draws : int or "auto", default="auto"
        The draws from each chain. A step updates every variable ten times. "auto"
        runs until the predictions have settled, and then within a budget for
        memberships that are in doubt.
    warm_start : bool, default=False
        Whether `fit` continues the chains of the last fit, up to a total of `n_draws`.
    n_jobs : int, default=None
        The number of chains that run at once, as in :class:`joblib.Parallel`.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the chains.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The class labels.
    scores_ : ndarray of shape (n_features,)
        Absolute correlations of the binarized features with the class.
    feature_importances_ : ndarray of shape (n_features,)
        `scores_`, with 0 for the discarded features.
    gamma_ : float
        The threshold in effect: `gamma`, or the lowest kept score if `k` decided.
    bin_thresholds_ : ndarray of shape (n_features,)
        The threshold at which each column is split.
    temperature_ : float
        The temperature in effect.
    correct_bias_ : bool
        Whether the fit conditions on the discards. ``temperature="auto"`` leaves them
        out where the inner folds show that they mislead the model, as rare words do.
        The temperature alone then corrects for screening.
    memberships_ : ndarray of shape (n_samples, 2)
        Each training row's posterior probability of each component. Column 1 is the
        component with the larger share of the second class. A row that was left out
        has NaN. Reading it warns if the chains disagree on it.
    alpha_grid_ : ndarray of shape (n_bins,)
        Increasing values of alpha, evenly spaced in its log, that span the draws.
    alpha_posterior_ : ndarray of shape (n_bins,)
        The share of the draws nearest to each. These masses sum to 1.
    alpha_grid_uncorrected_ : ndarray of shape (n_bins,)
        What `alpha_grid_` would be without the correction.
    alpha_posterior_uncorrected_ : ndarray of shape (n_bins,)
        What `alpha_posterior_` would be without it, from lighter chains of its own.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain kept.
    diagnostics_ : dict of dicts
        The ``"r_hat"`` and ``"ess"`` of ``"log_likelihood"``, ``"log_alpha"``,
        ``"log_alpha_response"``, ``"log_alpha_uncorrected"`` and
        ``"label_agreement"``, the share of rows whose component matches their class.
        ``"chains"`` has the Monte Carlo errors of the predictions and the memberships,
        and each move's acceptance rate.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had string column names.

    See Also
    --------
    BiasCorrectedNaiveBayes : The same model with the class as the component.

    References
    ----------
    Longhai Li, "Bayesian Classification and Regression with High Dimensional
    Features", PhD thesis, University of Toronto, 2007.

    Examples
    --------
    Six of these labels are wrong, and the hidden components show which:

    >>> import numpy as np
    >>> from sklearn_bayes_hd import BiasCorrectedMixture
    >>> from sklearn_bayes_hd.datasets import make_naive_bayes
    >>> X, y = make_naive_bayes(60, 500, alpha=5, random_state=0)
    >>> y[:6] = 1 - y[:6]
    >>> model = BiasCorrectedMixture(random_state=0).fit(X, y)
    >>> np.flatnonzero(model.memberships_.argmax(axis=1) != y)
    array([0, 1, 2, 3, 4, 5])
    """

    _speed_advice = "To shorten it, raise n_jobs, or set correct_bias=False."

    def __init__(
        self,
        k: int | str = "auto",
        *,
        gamma: float | None = None,
        correct_bias: bool = True,
        n_discarded: int = 0,
        class_prior: ArrayLike | None = None,
        temperature: float | str = "auto",
        binarize: float | str | None = "auto",
        alpha_shape: float = 0.5,
        alpha_scale: float = 5.0,
        n_chains: int = 4,
        n_warmup: int | str = "auto",
        n_draws: int | str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.k = k
        self.gamma = gamma
        self.correct_bias = correct_bias
        self.n_discarded = n_discarded
        self.class_prior = class_prior
        self.temperature = temperature
        self.binarize = binarize
        self.alpha_shape = alpha_shape
        self.alpha_scale = alpha_scale
        self.n_chains = n_chains
        self.n_warmup = n_warmup
        self.n_draws = n_draws
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_params(self) -> None:
        super()._check_params()
        self._check_screening_params()

    @checked_on_reading
    def memberships_(self) -> None:
        """Each training row's posterior probability of each component."""
        warn_if_unsettled(self, "memberships")

    @property
    def alpha_grid_(self) -> FloatArray:
        """Increasing values of alpha that span the draws."""
        return self._histogram("log_alpha")[0]

    @property
    def alpha_posterior_(self) -> FloatArray:
        """The share of the draws nearest to each value of `alpha_grid_`."""
        return self._histogram("log_alpha", warns=True)[1]

    @property
    def alpha_grid_uncorrected_(self) -> FloatArray:
        """What `alpha_grid_` would be without the correction."""
        return self._histogram("log_alpha_uncorrected")[0]

    @property
    def alpha_posterior_uncorrected_(self) -> FloatArray:
        """What `alpha_posterior_` would be without the correction."""
        return self._histogram("log_alpha_uncorrected", warns=True)[1]

    def _histogram(
        self, trace: str, warns: bool = False
    ) -> tuple[FloatArray, FloatArray]:
        """Return the alphas at the centres of equal bins in logs, and their masses."""
        check_is_fitted(self)
        if warns:
            warn_if_unmixed([self.diagnostics_[trace]], "the posterior of alpha")
        log_alphas = np.minimum(self._traces_[trace], _MAX_LOG_ALPHA)
        counts, edges = np.histogram(log_alphas, min(isqrt(log_alphas.size), _MAX_BINS))
        return np.exp((edges[:-1] + edges[1:]) / 2), counts / counts.sum()

    def _fit(self, rows: Rows) -> None:
        X, y = rows.X, rows.y
        ones, discards = self._screen(X, y)
        if (
            self.temperature == "auto"
            and discards.total
            and self._discards_mislead(rows)
        ):
            self.correct_bias_, discards = False, NO_DISCARDS
        self._check_size(y.size, self._kept_.size, corrects=discards.total > 0)
        features = self._kept_columns(X)
        alpha_prior = float(self.alpha_shape), float(self.alpha_scale)
        problem = Problem(features, y, alpha_prior, discards)
        self._totals_, probes = problem.totals, probe_rows(features, _N_PROBES, 0.5)

        def assess() -> Assessment:
            draws = Draws.gather(self._draws_, y.size, problem.totals)
            self._tables_ = predictive_tables(draws)
            if self.temperature == "auto":
                self.temperature_ = self._learn_temperature(rows, ones, problem, draws)
            else:
                self.temperature_ = float(self.temperature)
            joint = joint_by_draw(self._tables_, probes, self.temperature_)
            findings = {"memberships": misfits(self._draws_, y)}
            return Assessment(standardized_influence(joint), findings)

        states = self._sample(
            partial(MixtureChain, problem),
            trace_names=TRACE_NAMES,
            data=(X, y),
            budget=budget(problem),
            assess=assess,
        )
        second = np.mean([s["membership_sums"] for s in states], axis=0) / self.n_draws_
        self.memberships_ = rows.as_given(np.column_stack([1 - second, second]), np.nan)

    def _discards_mislead(self, rows: Rows) -> bool:
        """Ask naive Bayes, whose folds take milliseconds and whose factor is alike."""
        names = ("k", "gamma", "n_discarded", "binarize", "alpha_shape", "alpha_scale")
        pilot = BiasCorrectedNaiveBayes(**{name: getattr(self, name) for name in names})
        return not pilot._fit_checked(rows).correct_bias_

    def _learn_temperature(
        self, rows: Rows, ones: IntArray, problem: Problem, draws: Draws
    ) -> float:
        X = rows.by_row
        y, sizes, features = problem.y, np.bincount(problem.y), self._kept_columns(X)
        labels = np.concatenate([chain["labels"] for chain in self._draws_])
        few = few_labellings(labels, y.size, self._tables_["slopes"], draws.alpha)
        kept_ones = ones[:, self._kept_]
        relatives = Relatives.of(rows, features)
        analytic = mean_repetition(features, y, few) * luck_factor(
            kept_ones,
            sizes,
            problem.alpha_prior,
            problem.discards,
            relatives.design_effect,
        )
        contrasts = kept_ones[1] * sizes[0] - kept_ones[0] * sizes[1]
        folds = self._inner_folds(y, relatives, keys=features @ contrasts)
        if folds is None:
            return analytic
        kept = [
            self._screen_without(X[i], y[i], ones, sizes)[0] for i in folds.held_out
        ]
        columns = map(partial(self._binarized, X), kept)
        proba = held_out_proba(zip(folds.held_out, columns, strict=True), y, few)
        return learn_temperature(
            proba, y[folds.rows], analytic, folds.row_weight
        ).temperature

    def _check_size(self, n_samples: int, n_kept: int, *, corrects: bool) -> None:
        if corrects and n_samples > _MAX_CORRECTED_ROWS:
            raise ValueError(
                f"The mixture's correction is limited to {_MAX_CORRECTED_ROWS} rows, "
                f"as its cost grows with their square; got {n_samples}. Set "
                "correct_bias=False, or use BiasCorrectedNaiveBayes."
            )
        n_stored = storage_capacity(n_kept)
        if self.n_draws != "auto":
            n_stored = min(n_stored, int(self.n_draws))
        n_stored *= self._n_chains
        per_feature = _BYTES_PER_ROW * n_samples + _BYTES_PER_DRAW * n_stored
        check_memory(
            n_kept * per_feature,
            cause=f"Keeping {n_kept} features with n_chains={self.n_chains}",
            remedy=f"Set k to at most {MAX_BYTES // per_feature}, or run fewer chains.",
        )

    def _log_proba(self, X: Matrix) -> FloatArray:
        tables, settings = self._tables_, (self.temperature_, self._log_prior_ratio_)
        batches = self._kept_batches(X, tables["intercepts"].size)
        return np.vstack([log_joint(tables, kept, *settings) for kept in batches])

    def _proba_drawer(self) -> Callable[[Matrix], FloatArray]:
        n_rows = int(np.isfinite(vars(self)["memberships_"][:, 0]).sum())
        draws = Draws.gather(self._draws_, n_rows, self._totals_)
        rng = np.random.default_rng(self._prediction_seed_)
        draw_second = probability_drawer(draws, self.temperature_, rng)

        def draw(X: Matrix) -> FloatArray:
            second = draw_second(self._kept_columns(X))
            proba = np.stack([1 - second, second], axis=1)
            return shift_prior(proba, self._log_prior_ratio_)

        return draw

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:  # The histograms of alpha were stored, not computed on access.
            for part, kind in product(("grid", "posterior"), ("", "uncorrected_")):
                del self.__dict__[f"alpha_{part}_{kind}"]
