"""The Voting Gibbs classifier."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._base import Terms
from .._input import check_int, check_option
from .._mcmc import SampledClassifier, probe_rows, standardized_proba
from .._numerics import ignore_underflow
from .._outcomes import Classes
from .._rows import Rows
from .._typing import FloatArray, Matrix, Seed
from ._design import Sources
from ._draws import Draws
from ._findings import inclusion_errors
from ._jump._estimator import JumpModel
from ._prediction._voting import Voters, row_keys, spread_evenly

_N_PROBES, _FOREIGN_SHARE = 256, 0.5
# Logits that vary less than this differ by rounding alone.
_LEAST_SQUARES = 1e-12


class VotingGibbsClassifier(JumpModel, SampledClassifier):
    """Logistic regression averaged over subsets of features and their coefficients.

    A reversible-jump chain draws subsets and coefficients from their posterior, and
    the draws vote on each prediction. Training fills NaN from correlated columns, and
    prediction reads it as the column's mean. Read more in the
    :ref:`manual <voting_gibbs>`.

    Parameters
    ----------
    n_votes : int or None, default=None
        The number of draws that vote. None uses all ``n_chains * n_draws_``.
    voting : {"soft", "hard"}, default="soft"
        A soft vote averages the voters' probabilities. In a hard vote each voter draws
        one label, and `predict_proba` gives the share of votes.
    subset_prior : {"auto", "sparse", "uniform", "bernoulli"}, default="auto"
        The prior of a subset of r features. Under "uniform" every r is equally likely,
        and under "sparse" r has weight ``(r + 1) ** -2``. Under "bernoulli" each
        feature is included on its own, with probability `inclusion_prob`. "auto" is
        like "sparse", but damps subsets of hundreds, and lets more than two classes
        share their features.
    inclusion_prob : float, array-like of shape (n_features,) or dict, default=0.5
        Prior inclusion probability under "bernoulli". In an array, 0 rules a feature
        out and 1 forces it in. A dict or a Series is matched by column name.
    coef_scale : float or "auto", default="auto"
        Prior standard deviation of a selected feature's coefficient. "auto" gives
        each of r selected features ``signal_scale / sqrt(r)``.
    signal_scale : float or "auto", default="auto"
        With ``coef_scale="auto"``, the prior standard deviation of the log odds that
        the selected features add together. "auto" learns it.
    forced_scale : float or "auto", default="auto"
        Prior standard deviation of a forced column's coefficient. "auto" learns
        a scale from all of them, with heavy tails that spare a strong one.
    intercept_scale : float, default=2.5
        Prior standard deviation of the intercept.
    standardize : bool, default=True
        Whether the priors apply to centred features of unit variance. Sparse input
        stays sparse.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of the columns that are in every subset.
        They may be text or categories, with gaps.
    class_prior : array-like of shape (n_classes,), dict or None, default=None
        The classes' shares in the population to be predicted, if the training rows
        were sampled by class. It moves the intercepts, and nothing else.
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
        Seeds the chains and the hard votes.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    inclusion_probabilities_ : ndarray of shape (n_features,)
        Each feature's posterior probability of being in the subset of any class.
        Reading it gives a ``ConvergenceWarning`` if the chains disagree on it.
    inclusion_errors_ : ndarray of shape (n_features,)
        Their Monte Carlo standard errors.
    class_inclusion_probabilities_ : ndarray of the shape of `coef_`
        The probability of being in each class's own subset.
    feature_importances_ : ndarray of shape (n_features,)
        The inclusion probabilities. ``SelectFromModel`` and ``RFE`` rank by `coef_`
        unless they are given ``importance_getter="feature_importances_"``.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        With `intercept_`, a linear formula that comes near `decision_function` on new
        rows: the posterior means in the units of X, flattened as the vote flattens
        them. They are not odds ratios to report: see :ref:`findings`.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        That formula's intercepts, for X as it was given.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain kept.
    diagnostics_ : dict
        Under "chains": whether the fit has "settled", the Monte Carlo "errors" that
        decide it, and each move's "acceptance". Also the "r_hat" and "ess" of
        "log_likelihood", "model_size" and any learnt "signal_scale".
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names that are all strings.

    References
    ----------
    A. Y. Ng and M. I. Jordan (2001). Convergence rates of the Voting Gibbs
    classifier, with application to Bayesian feature selection. ICML.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import VotingGibbsClassifier
    >>> X = np.random.default_rng(0).normal(size=(80, 2000))
    >>> y = X[:, 7] > X[:, 42]
    >>> classifier = VotingGibbsClassifier(random_state=0).fit(X, y)
    >>> classifier.get_support(indices=True)
    array([ 7, 42])
    """

    _free_parameters = ("n_votes", "voting")
    _added_parameters: ClassVar[dict[str, Any]] = {"signal_scale": "auto"}

    def __init__(
        self,
        n_votes: int | None = None,
        *,
        voting: str = "soft",
        subset_prior: str = "auto",
        inclusion_prob: ArrayLike = 0.5,
        coef_scale: float | str = "auto",
        signal_scale: float | str = "auto",
        forced_scale: float | str = "auto",
        intercept_scale: float = 2.5,
        standardize: bool = True,
        always_include: ArrayLike | None = None,
        class_prior: Any = None,
        n_chains: int = 4,
        n_warmup: int | str = "auto",
        n_draws: int | str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.n_votes = n_votes
        self.voting = voting
        self.subset_prior = subset_prior
        self.inclusion_prob = inclusion_prob
        self.coef_scale = coef_scale
        self.signal_scale = signal_scale
        self.forced_scale = forced_scale
        self.intercept_scale = intercept_scale
        self.standardize = standardize
        self.always_include = always_include
        self.class_prior = class_prior
        self.n_chains = n_chains
        self.n_warmup = n_warmup
        self.n_draws = n_draws
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_params(self) -> None:
        super()._check_params()
        check_int(self.n_votes, "n_votes", low=1, also=(None,))
        check_option(self.voting, "voting", ("soft", "hard"))
        if self.n_votes is not None and self.n_draws != "auto":
            n_kept = self._n_chains * int(self.n_draws)
            if self.n_votes > n_kept:
                raise ValueError(
                    f"n_votes={self.n_votes} is more than the {n_kept} draws that "
                    "n_chains times n_draws gives. Raise n_draws, or lower n_votes."
                )

    def _signal_prior(self) -> tuple[float, float, float]:
        # Two classes that some subset separates put no bound on the scale, and a looser
        # prior would inflate their odds ratios.
        return (3.0, 0.25, 0.25) if len(self.classes_) == 2 else (5.0, 0.6, 0.4)

    def _least_draws(self) -> int:
        return -(-int(self.n_votes or 1) // self._n_chains)

    def _fit(self, rows: Rows) -> None:
        super()._fit(rows)
        order = spread_evenly(self._n_chains, self.n_draws_)
        self._voters_ = order[: self.n_votes].copy()
        self._votes_are_hard_ = self.voting == "hard"
        self._flatten_formula(probe_rows(rows.X, _N_PROBES, _FOREIGN_SHARE))

    def _flatten_formula(self, probes: Matrix) -> None:
        """Scale and shift the mean logits to fit the vote's, by least squares.

        Draws disagree on new rows, so their vote is less sure than their mean logit.
        """
        draws, columns = self._all_draws(), self._sources
        mean = Draws(sparse.csr_array(draws.means()), draws.n_predictors)
        linear = mean.linear_predictors(probes, columns)[..., 0].T
        voted = self._voters(draws).log_shares(probes, None)
        if draws.n_predictors == 1:
            voted = np.diff(voted)
        else:  # A softmax is blind to what all classes share.
            voted -= voted.mean(axis=1, keepdims=True)
        spread = linear - linear.mean(axis=0)
        if draws.n_predictors > 1:
            spread -= spread.mean(axis=1, keepdims=True)
        squares = np.vdot(spread, spread)
        slope = np.vdot(spread, voted) / squares if squares > _LEAST_SQUARES else 1.0
        self.coef_ *= slope
        self.intercept_ = voted.mean(0) + slope * (self.intercept_ - linear.mean(0))

    @classmethod
    def _score_draws(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        logits = draws.linear_predictors(X, columns)
        return np.pad(logits, [(int(len(logits) == 1), 0), (0, 0), (0, 0)])

    def _standardized(self, draws: Draws, X: Matrix) -> FloatArray:
        return standardized_proba(Voters(draws, self._sources).each_vote(X))

    @classmethod
    def _mean_scores(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        return Voters(draws, columns).log_shares(X, None).T

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            # A fit that did not standardize has not kept its columns' means.
            center, scale = self._columns_["center"], self._columns_["scale"]
            is_scaled = np.any(center != 0) or np.any(scale != 1) or self.standardize
            self._columns_["fill"] = center + (0 if is_scaled else np.nan)
            self._derive_inclusion()

    def _derive_inclusion(self) -> None:
        source, sizes = self._columns_["source"], self._draws_[0]["sizes"][0]
        n_selected = int(self._traces_["model_size"][0, 0])
        n_candidates = len(source) + 1 - (sizes.sum() - n_selected) // len(sizes)
        # Any other column is certain if it is forced, and impossible if it is not.
        self._is_forced_ = self.inclusion_probabilities_ == 1
        self._is_forced_[source[:n_candidates]] = False
        weights = self._all_draws().by_weight(self._sources, self.n_features_in_)
        shares = np.diff(weights.indptr).reshape(self.coef_.shape) / weights.shape[1]
        self.class_inclusion_probabilities_ = (
            self.inclusion_probabilities_[None].copy()
            if len(shares) == 1
            else np.where(self._is_forced_, 1.0, shares)
        )
        n = self.n_features_in_
        for_any_class = sum(abs(weights[k * n :][:n]) for k in range(len(shares)))
        self.inclusion_errors_ = inclusion_errors(for_any_class, len(self._draws_))

    def _check_new_rows(self, X: Matrix) -> Matrix:
        X = super()._check_new_rows(X)
        if np.isnan(self._columns_["fill"]).any() and np.isnan(X.sum()):
            raise ValueError(
                "X contains NaN, but this stored fit lacks the column means that "
                "stand in for it. Fit the estimator again."
            )
        return X

    def _voters(self, draws: Draws) -> Voters:
        return Voters(draws, self._sources, self._log_prior_ratio_)

    def _chosen_voters(self) -> Voters:
        return self._voters(self._all_draws().select(self._voters_))

    def _row_keys(self, X: Matrix) -> NDArray[np.uint64] | None:
        return row_keys(X, self._prediction_seed_) if self._votes_are_hard_ else None

    def _log_proba(self, X: Matrix) -> FloatArray:
        return self._chosen_voters().log_shares(X, self._row_keys(X))

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        if self._votes_are_hard_:
            raise ValueError(
                "Hard votes are drawn by chance, which no feature explains. Fit with "
                'voting="soft".'
            )
        draws, shift = self._all_draws().select(self._voters_), self._log_prior_ratio_
        return (self._mean_terms(draws, self._sources, row, shift) for row in rows)

    def _proba_drawer(self) -> Callable[[Matrix], FloatArray]:
        return self._voters(self._all_draws()).each_vote

    @ignore_underflow
    def staged_predict_proba(self, X: Matrix) -> Iterator[FloatArray]:
        """Yield what `predict_proba` gives with ``n_votes`` of 1, 2, and so on.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.

        Returns
        -------
        stages : generator of ndarray of shape (n_samples, n_classes)
            One array for each of this fit's voters.
        """
        X = self._check_new_rows(X)
        means = self._chosen_voters().running_means(X, self._row_keys(X))
        if not self._adaptation_:
            return means
        return (np.exp(self._adapted_log_proba(X, Classes.link(p))) for p in means)
