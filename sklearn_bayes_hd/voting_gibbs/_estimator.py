"""The Voting Gibbs classifier."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._input import (
    check_int,
    check_option,
    check_real,
)
from .._mcmc import Arrays, SampledClassifier
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._candidates import check_subset_parameters, choose_candidates
from ._design import Sources
from ._draws import Draws
from ._logistic._chain import TRACE_NAMES, JumpChain, mean_inclusion
from ._logistic._model import Model
from ._posterior import PosteriorMixin, label_log_likelihood
from ._prediction._voting import Voters, row_keys, spread_evenly

# An index and a weight, held twice while the chains are joined.
_BYTES_PER_MEMBER = 24


class VotingGibbsClassifier(PosteriorMixin, SampledClassifier):
    """Logistic regression averaged over subsets of features and their weights.

    A reversible-jump chain draws subsets and weights from their posterior, and the
    draws vote on each prediction. Read more in the :ref:`manual <voting_gibbs>`.

    Parameters
    ----------
    n_votes : int or None, default=None
        The number of draws that vote. None uses all ``n_chains * n_draws``.
    voting : {"soft", "hard"}, default="soft"
        A soft vote averages the voters' probabilities. In a hard vote each voter draws
        one label, and `predict_proba` gives the share of votes.
    subset_prior : {"sparse", "uniform", "bernoulli"}, default="sparse"
        The prior of a subset of r features. Under "uniform" every r is equally likely,
        and under "sparse" r has weight ``(r + 1) ** -2``. Under "bernoulli" each
        feature is included on its own, with probability `inclusion_prob`.
    inclusion_prob : float or array-like of shape (n_features,), default=0.5
        Prior inclusion probability under "bernoulli". In an array, 0 rules a feature
        out and 1 forces it in.
    coef_scale : float, default=2.5
        Prior standard deviation of an included feature's weight.
    intercept_scale : float, default=2.5
        Prior standard deviation of the intercept.
    standardize : bool, default=True
        Whether the priors apply to centred features of unit variance. Sparse input
        stays sparse.
    always_include : list of int, str or bool, default=None
        Indices, names or a mask of the columns that are in every subset.
    class_prior : array-like of shape (n_classes,), dict or None, default=None
        The classes' shares in the population to be predicted, if the training rows
        were sampled by class. It moves the intercepts, and nothing else.
    n_chains : int, default=4
        The number of independent chains.
    n_warmup : int, default=300
        Steps of each chain that tune the sampler and are then dropped.
    n_draws : int, default=1000
        Draws kept from each chain.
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
    feature_importances_ : ndarray of shape (n_features,)
        The same, under the name that scikit-learn's selectors look for.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Posterior mean weights in the units of X, with 0 for an excluded feature.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Posterior mean intercepts, for X as it was given.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain kept.
    diagnostics_ : dict
        The "r_hat" and "ess" of "log_likelihood" and of "model_size".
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

    def __init__(
        self,
        n_votes: int | None = None,
        *,
        voting: str = "soft",
        subset_prior: str = "sparse",
        inclusion_prob: ArrayLike = 0.5,
        coef_scale: float = 2.5,
        intercept_scale: float = 2.5,
        standardize: bool = True,
        always_include: ArrayLike | None = None,
        class_prior: Any = None,
        n_chains: int = 4,
        n_warmup: int = 300,
        n_draws: int = 1000,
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _check_params(self) -> None:
        super()._check_params()
        check_int(self.n_votes, "n_votes", low=1, also=(None,))
        check_option(self.voting, "voting", ("soft", "hard"))
        check_subset_parameters(self)
        check_real(self.coef_scale, "coef_scale", low=1e-30, high=1e30, closed="both")
        # A softmax's intercepts share an offset this large, which rounds its logits.
        check_real(
            self.intercept_scale, "intercept_scale", low=1e-30, high=1e9, closed="both"
        )
        n_kept = int(self.n_chains) * int(self.n_draws)
        if self.n_votes is not None and self.n_votes > n_kept:
            raise ValueError(
                f"n_votes={self.n_votes} is more than the {n_kept} draws that n_chains "
                "times n_draws gives. Raise n_draws, or lower n_votes."
            )

    def _fit(self, X: Matrix, y: IntArray) -> None:
        candidates = choose_candidates(self, X)
        model = Model(
            candidates.design,
            y,
            len(self.classes_),
            candidates.subset_prior,
            float(self.coef_scale),
            float(self.intercept_scale),
        )
        n_members = model.n_logits * (model.n_fixed + candidates.expected_size)
        states = self._sample(
            partial(JumpChain, model),
            trace_names=TRACE_NAMES,
            data=(X, y),
            bytes_per_draw=_BYTES_PER_MEMBER * n_members,
        )

        self.inclusion_probabilities_ = candidates.is_forced.astype(np.float64)
        self.inclusion_probabilities_[candidates.positions] = np.mean(
            [mean_inclusion(state, int(self.n_draws)) for state in states], axis=0
        )
        columns = candidates.columns
        self._is_forced_ = candidates.is_forced
        self._columns_: Arrays = columns._asdict()
        order = spread_evenly(int(self.n_chains), int(self.n_draws))
        self._voters_ = order[: self.n_votes].copy()
        self._votes_are_hard_ = self.voting == "hard"
        means = self._all_draws().means()
        self.coef_ = np.zeros((model.n_logits, X.shape[1]))
        self.coef_[:, columns.source] = means[:, 1:] / columns.scale
        self.intercept_ = means[:, 0] - self.coef_[:, columns.source] @ columns.center
        ratio = self._log_prior_ratio_
        self.intercept_ += np.diff(ratio) if model.n_logits == 1 else ratio
        self._derive_from_draws()

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            self._columns_["fill"] = self._columns_["center"].copy()

    def _pointwise_log_likelihood(self, X: Matrix, y: NDArray[Any]) -> FloatArray:
        return label_log_likelihood(self._linear_draws(X), self.classes_, y)

    def _voters(self, draws: Draws) -> Voters:
        columns = Sources(**self._columns_)
        return Voters(draws, columns, self._log_prior_ratio_)

    def _chosen_voters(self) -> Voters:
        return self._voters(self._all_draws().select(self._voters_))

    def _row_keys(self, X: Matrix) -> NDArray[np.uint64] | None:
        return row_keys(X, self._prediction_seed_) if self._votes_are_hard_ else None

    def _log_proba(self, X: Matrix) -> FloatArray:
        return self._chosen_voters().log_shares(X, self._row_keys(X))

    def _proba_drawer(self) -> Callable[[Matrix], FloatArray]:
        return self._voters(self._all_draws()).each_vote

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
        check_is_fitted(self)
        X = self._check_features(X, reset=False)
        return self._chosen_voters().running_means(X, self._row_keys(X))
