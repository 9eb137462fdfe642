"""A two-component mixture of binary features, corrected for screening."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._mcmc import SampledClassifier
from .._memory import MAX_BYTES, check_memory
from .._typing import FloatArray, IntArray, Matrix, Seed
from .binary._model import BinaryModel
from .binary._scores import distinct_counts
from .binary._screening import BinaryScreeningMixin
from .mixture._chain import TRACE_NAMES, MixtureChain, storage_capacity
from .mixture._draws import Draws
from .mixture._predictive import (
    log_joint,
    mixture_temperature,
    predictive_tables,
    sample_probabilities,
)
from .mixture._problem import Problem
from .shared._luck import binary_overstatement
from .shared._screening import Discards

_BATCH_VALUES = 2**18
_MAX_BINS = 40
_MAX_LOG_ALPHA = 700.0  # exp overflows soon after
# What a kept feature takes: for each training row, and at the peak for a stored draw.
_BYTES_PER_ROW, _BYTES_PER_DRAW = 5, 128
# Here the adjustment factor takes about 400 MB a chain, and seconds for each value.
_MAX_CORRECTED_ROWS = 20_000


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
    temperature : float or "auto", default="auto"
        Divides the components' log-likelihoods of a new row; 1.0 takes features as
        independent. "auto" estimates how many times the model overstates its
        evidence, because features are clearly correlated or because luck scores
        higher than it expects.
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
    n_warmup : int, default=100
        The steps that each chain takes before its first draw. A share of them
        search for the posterior's modes.
    n_draws : int, default=500
        The draws from each chain. A step updates every variable ten times.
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
    memberships_ : ndarray of shape (n_samples, 2)
        Each training row's posterior probability of each component. Column 1 is the
        component with the larger share of the second class.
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

    def __init__(
        self,
        k: int | str = "auto",
        *,
        gamma: float | None = None,
        correct_bias: bool = True,
        n_discarded: int = 0,
        temperature: float | str = "auto",
        binarize: float | str | None = "auto",
        alpha_shape: float = 0.5,
        alpha_scale: float = 5.0,
        n_chains: int = 4,
        n_warmup: int = 100,
        n_draws: int = 500,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.k = k
        self.gamma = gamma
        self.correct_bias = correct_bias
        self.n_discarded = n_discarded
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

    def _fit(self, X: Matrix, y: IntArray) -> None:
        kept_ones, discards = self._screen(X, y)
        self._check_size(y.size, self._kept_.size, corrects=discards.total > 0)
        features = self._kept_columns(X)
        alpha_prior = float(self.alpha_shape), float(self.alpha_scale)
        problem = Problem(features, y, alpha_prior, discards)
        states = self._sample(
            partial(MixtureChain, problem),
            trace_names=TRACE_NAMES,
            data=(X, y),
        )

        second = np.mean([s["membership_sums"] for s in states], axis=0) / self.n_draws
        self.memberships_ = np.column_stack([1 - second, second])
        self.alpha_grid_, self.alpha_posterior_ = _histogram(self._traces_["log_alpha"])
        self.alpha_grid_uncorrected_, self.alpha_posterior_uncorrected_ = _histogram(
            self._traces_["log_alpha_uncorrected"]
        )

        self._totals_ = problem.totals
        self._tables_ = predictive_tables(self._stored_draws())
        if self.temperature == "auto":
            labels = np.concatenate([chain["labels"] for chain in self._draws_])
            slopes = self._tables_["slopes"]
            repetition = mixture_temperature(features, y, labels, slopes)
            luck = _luck_factor(kept_ones, np.bincount(y), alpha_prior, discards)
            self.temperature_ = repetition * luck
        else:
            self.temperature_ = float(self.temperature)

    def _check_size(self, n_samples: int, n_kept: int, *, corrects: bool) -> None:
        if corrects and n_samples > _MAX_CORRECTED_ROWS:
            raise ValueError(
                f"The mixture's correction is limited to {_MAX_CORRECTED_ROWS} rows, "
                f"as its cost grows with their square; got {n_samples}. Set "
                "correct_bias=False, or use BiasCorrectedNaiveBayes."
            )
        n_stored = int(self.n_chains) * min(int(self.n_draws), storage_capacity(n_kept))
        per_feature = _BYTES_PER_ROW * n_samples + _BYTES_PER_DRAW * n_stored
        check_memory(
            n_kept * per_feature,
            cause=f"Keeping {n_kept} features with n_chains={self.n_chains}",
            remedy=f"Set k to at most {MAX_BYTES // per_feature}, or run fewer chains.",
        )

    def _stored_draws(self) -> Draws:
        return Draws.gather(self._draws_, len(self.memberships_), self._totals_)

    def _log_proba(self, X: Matrix) -> FloatArray:
        tables, temperature = self._tables_, self.temperature_
        batches = self._kept_batches(X, 1 + _BATCH_VALUES // tables["intercepts"].size)
        return np.vstack([log_joint(tables, kept, temperature) for kept in batches])

    def _proba_drawer(self) -> Callable[[Matrix], FloatArray]:
        return self._proba_draws

    def _proba_draws(self, X: Matrix) -> FloatArray:
        second = sample_probabilities(
            self._stored_draws(),
            self._kept_columns(X),
            self.temperature_,
            np.random.default_rng(self._prediction_seed_),
        )
        return np.stack([1 - second, second], axis=1)


def _luck_factor(
    ones: IntArray, sizes: IntArray, prior: tuple[float, float], discards: Discards
) -> float:
    """Return naive Bayes's factor for luck on the same screened features.

    The mixture's own alpha will not do: it shrinks effects on the components, and
    the scores measure effects on the class, which are weaker.
    """
    if not discards.total:
        return 1.0
    pairs, pair_of = distinct_counts(ones[0], ones[1], sizes[1])
    model = BinaryModel(sizes, pairs, np.bincount(pair_of), np.array(prior), discards)
    return binary_overstatement(ones, sizes, discards, model.shrinkage(model.grid()))


def _histogram(log_alphas: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the centres of equal bins in log alpha, as alphas, and their masses."""
    n_bins = min(math.isqrt(log_alphas.size), _MAX_BINS)
    counts, edges = np.histogram(np.minimum(log_alphas, _MAX_LOG_ALPHA), n_bins)
    return np.exp((edges[:-1] + edges[1:]) / 2), counts / counts.sum()
