"""Voting Gibbs for times to an event."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._base import (
    BayesianSurvival,
    survival_at,
)
from .._memory import batches
from .._outcomes import Survival
from .._rows import Rows
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._design import Sources
from ._draws import Draws
from ._jump._estimator import JumpModel

_MOST_CURVES, _LEAST_CURVES, _MOST_CURVE_VALUES = 512, 64, 2**24


class VotingGibbsSurvival(JumpModel, BayesianSurvival):
    """Cox regression averaged over subsets of features and their coefficients.

    y holds each row's event and time, in two columns or fields. Effects are log hazard
    ratios, and NaN counts as for the classifier. Read more in the
    :ref:`manual <survival>`.

    Parameters
    ----------
    subset_prior : {"auto", "sparse", "uniform", "bernoulli"}, default="auto"
        The prior of a subset, as for :class:`VotingGibbsClassifier`.
    inclusion_prob : float, array-like of shape (n_features,) or dict, default=0.5
        Each feature's prior probability under "bernoulli".
    coef_scale : float or "auto", default="auto"
        Prior standard deviation of a selected feature's log hazard ratio. "auto" gives
        each of r selected features ``signal_scale / sqrt(r)``.
    signal_scale : float or "auto", default="auto"
        With ``coef_scale="auto"``, the prior standard deviation of the log hazard that
        the selected features add together. "auto" learns it.
    forced_scale : float or "auto", default="auto"
        Prior standard deviation of a forced column's log hazard ratio. "auto" learns
        a scale from all of them, with heavy tails that spare a strong one.
    standardize : bool, default=True
        Whether the priors apply to features of unit variance.
    always_include : list of int, str or bool, or callable, default=None
        The covariates: indices, names, a mask or a selector of columns.
        They may be text or categories, with gaps.
    n_chains : int, default=4
        The number of independent chains.
    n_warmup : int or "auto", default="auto"
        Steps of each chain that only tune the sampler.
    n_draws : int or "auto", default="auto"
        Draws kept from each chain. "auto" runs until the risks have settled, and
        then within a budget for inclusion probabilities that are in doubt.
    warm_start : bool, default=False
        Whether `fit` continues the last fit's chains, up to `n_draws` in all.
    n_jobs : int or None, default=None
        The number of chains to run at once. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the chains and the baseline hazards.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    unique_times_ : ndarray of shape (n_unique_times,)
        The distinct training times, censored or not.
    inclusion_probabilities_ : ndarray of shape (n_features,)
        Each feature's posterior probability of being in the subset. See
        :ref:`findings`. Reading it warns if the chains disagree on it.
    inclusion_errors_ : ndarray of shape (n_features,)
        Their Monte Carlo standard errors.
    class_inclusion_probabilities_ : ndarray of shape (n_features,)
        A copy of the inclusion probabilities, for code that also reads classifiers.
    feature_importances_ : ndarray of shape (n_features,)
        The inclusion probabilities.
    coef_ : ndarray of shape (n_features,)
        Log hazard ratios in the units of X, averaged over all draws, with 0 where a
        draw excludes the feature. Report those of :meth:`summary`.
    intercept_ : float
        What makes ``X @ coef_ + intercept_`` equal `predict`.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain kept.
    diagnostics_ : dict
        As for the classifier. "log_likelihood" is the partial one, given a draw of
        the hazard at each tied time.
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names that are all strings.

    See Also
    --------
    AutoBayesSurvival : Predicts better where many features each matter a little.

    Examples
    --------
    >>> from sklearn_bayes_hd import VotingGibbsSurvival
    >>> from sklearn_bayes_hd.datasets import make_sparse_survival
    >>> X, y, truth = make_sparse_survival(200, return_params=True, random_state=0)
    >>> model = VotingGibbsSurvival(random_state=0).fit(X, y)
    >>> model.get_support(indices=True).tolist() == truth.support.tolist()
    True
    >>> model.predict_survival(X[:3], times=[1, 2]).shape
    (3, 2)
    """

    # The baseline hazard absorbs the intercept, which only gives the moves room.
    intercept_scale = 1e3

    def __init__(
        self,
        *,
        subset_prior: str = "auto",
        inclusion_prob: ArrayLike = 0.5,
        coef_scale: float | str = "auto",
        signal_scale: float | str = "auto",
        forced_scale: float | str = "auto",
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
        self.signal_scale = signal_scale
        self.forced_scale = forced_scale
        self.standardize = standardize
        self.always_include = always_include
        self.n_chains = n_chains
        self.n_warmup = n_warmup
        self.n_draws = n_draws
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _signal_prior(self) -> tuple[float, float, float]:
        return 1.0, 0.4, 0.4

    def _fit(self, rows: Rows) -> None:
        super()._fit(rows)
        columns = self._sources
        self.coef_ = self.coef_[0]
        self._set_inclusion()  # In the new shape of coef_.
        self.intercept_ = float(-self.coef_[columns.source] @ columns.fill)
        self._draw_baselines(rows)

    def _draw_baselines(self, rows: Rows) -> None:
        """Give some of the draws, evenly spread, a cumulative hazard each."""
        assert isinstance(rows.outcome, Survival)
        risk_sets, draws = rows.outcome.risk_sets(rows.weights), self._all_draws()
        most = np.clip(_MOST_CURVE_VALUES // len(rows.y), _LEAST_CURVES, _MOST_CURVES)
        kept = np.linspace(0, draws.n_draws - 1, min(most, draws.n_draws)).astype(
            np.intp
        )
        rng = np.random.default_rng(self._prediction_seed_)
        curves = np.empty((len(risk_sets.times) + 1, len(kept)), dtype=np.float32)
        for some in batches(len(kept), len(rows.y)):
            scores = self._score_draws(draws.select(kept[some]), self._sources, rows.X)[
                0
            ]
            curves[:, some] = risk_sets.log_hazards(scores.T, rng).T
        self._baselines_: dict[str, Any] = {"draws": kept, "log_hazards": curves}

    @classmethod
    def _score_draws(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        # NaN stands for a column's mean, so this is the average row.
        average = np.full((1, X.shape[1]), np.nan)
        return draws.linear_predictors(X, columns) - draws.linear_predictors(
            average, columns
        )

    @classmethod
    def _mean_scores(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        mean = Draws(sparse.csr_array(draws.means()), 1)
        return cls._score_draws(mean, columns, X)[..., 0]

    def _risks(self, X: Matrix) -> FloatArray:
        return self._mean_scores(self._all_draws(), self._sources, X)[0]

    def _curve_draws(self, X: Matrix, passed: IntArray) -> Iterator[FloatArray]:
        """Yield the probabilities of a few rows at a time, by row, time and draw."""
        draws = self._all_draws().select(self._baselines_["draws"])
        log_hazards = self._baselines_["log_hazards"][passed]
        X = X.tocsr() if sparse.issparse(X) else X
        for rows in batches(X.shape[0], draws.n_draws):
            scores = self._score_draws(draws, self._sources, X[rows])[0]
            for some in batches(len(scores), log_hazards.size):
                yield survival_at(scores[some, None] + log_hazards)

    def _survival(self, X: Matrix, passed: IntArray) -> FloatArray:
        return np.vstack([part.mean(axis=2) for part in self._curve_draws(X, passed)])

    def _survival_limits(
        self, X: Matrix, passed: IntArray, levels: tuple[float, float]
    ) -> FloatArray:
        parts = [
            np.quantile(part, levels, axis=2) for part in self._curve_draws(X, passed)
        ]
        return np.moveaxis(np.concatenate(parts, axis=1), 0, 2)

    def _pointwise_log_likelihood(self, X: Matrix, y: NDArray[Any]) -> FloatArray:
        raise ValueError(
            "A partial likelihood has no term for each row, which az.loo needs. Call "
            "to_arviz without X and y, and compare fits by cross-validation."
        )
