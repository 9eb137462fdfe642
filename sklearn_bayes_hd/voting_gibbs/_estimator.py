"""The Voting Gibbs classifier."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base import check_stored, check_stored_array, check_stored_indices
from .._input import check_int, check_option, check_real
from .._mcmc import Precision, SampledClassifier
from .._numerics import ignore_underflow
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._candidates import Candidates, check_subset_parameters, choose_candidates
from ._design import Sources
from ._draws import Draws
from ._logistic._budget import chain_budget, leniency
from ._logistic._chain import BYTES_PER_MEMBER, JumpChain, trace_names
from ._logistic._model import Model, prior_scales
from ._logistic._stored import check_draws, check_state
from ._logistic._tuning import front_runners
from ._pairs import find_pairs
from ._posterior import PosteriorMixin, label_log_likelihood
from ._prediction._probes import prediction_precision
from ._prediction._voting import Voters, row_keys, spread_evenly
from ._subset_prior import holder_log_odds
from ._tally import class_shares


class VotingGibbsClassifier(PosteriorMixin, SampledClassifier):
    """Logistic regression averaged over subsets of features and their coefficients.

    A reversible-jump chain draws subsets and coefficients from their posterior, and
    the draws vote on each prediction. NaN counts as its column's mean. Read more in the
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
        "sparse" if `coef_scale` or `signal_scale` is a number. Otherwise it also damps
        subsets of hundreds, and lets more than two classes share their features.
    inclusion_prob : float, array-like of shape (n_features,) or dict, default=0.5
        Prior inclusion probability under "bernoulli". In an array, 0 rules a feature
        out and 1 forces it in. A dict or a Series is matched by column name.
    coef_scale : float or "auto", default="auto"
        Prior standard deviation of an included feature's coefficient. "auto" gives
        each of r selected features ``signal_scale / sqrt(r)``, and forced ones 2.5.
    signal_scale : float or "auto", default="auto"
        With ``coef_scale="auto"``, the prior standard deviation of the log odds that
        the selected features add together. "auto" learns it.
    intercept_scale : float, default=2.5
        Prior standard deviation of the intercept.
    standardize : bool, default=True
        Whether the priors apply to centred features of unit variance. Sparse input
        stays sparse.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of the columns that are in every subset.
    class_prior : array-like of shape (n_classes,), dict or None, default=None
        The classes' shares in the population to be predicted, if the training rows
        were sampled by class. It moves the intercepts, and nothing else.
    n_chains : int, default=4
        The number of independent chains.
    n_warmup : int or "auto", default="auto"
        Steps of each chain that tune the sampler and are then dropped.
    n_draws : int or "auto", default="auto"
        Draws kept from each chain. "auto" draws until the predictions and the leading
        inclusion probabilities have settled, or a budget is spent.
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
    inclusion_errors_ : ndarray of shape (n_features,)
        Their Monte Carlo standard errors.
    class_inclusion_probabilities_ : ndarray of the shape of `coef_`
        The probability of being in each class's own subset.
    feature_importances_ : ndarray of shape (n_features,)
        The inclusion probabilities. ``SelectFromModel`` and ``RFE`` rank by `coef_`
        unless they are given ``importance_getter="feature_importances_"``.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Coefficients in the units of X, averaged over all draws, with 0 where a draw
        excludes the feature. They are not a formula for prediction, and not odds
        ratios to report: see :ref:`findings`.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Posterior mean intercepts, for X as it was given.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain kept.
    diagnostics_ : dict
        Under "chains": whether the fit has "settled", the Monte Carlo "errors" that
        decide it, and each move's "acceptance". Also the "r_hat" and "ess" of
        "log_likelihood", "model_size" and, if it is learnt, "signal_scale".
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
        check_subset_parameters(self, also=("auto",))
        for name in ("coef_scale", "signal_scale"):
            scale = getattr(self, name)
            check_real(scale, name, low=1e-30, high=1e30, closed="both", also=("auto",))
        # A softmax's intercepts share an offset this large, which rounds its logits.
        check_real(
            self.intercept_scale, "intercept_scale", low=1e-30, high=1e9, closed="both"
        )
        if self.n_votes is not None and self.n_draws != "auto":
            n_kept = self._n_chains * int(self.n_draws)
            if self.n_votes > n_kept:
                raise ValueError(
                    f"n_votes={self.n_votes} is more than the {n_kept} draws that "
                    "n_chains times n_draws gives. Raise n_draws, or lower n_votes."
                )

    def _fit(self, X: Matrix, y: IntArray) -> None:
        candidates, model = self._build_model(X, y)
        self._is_forced_ = candidates.is_forced
        self._columns_ = candidates.columns._asdict()
        n_members = model.n_logits * (model.n_fixed + candidates.expected_size)
        least_draws = -(-int(self.n_votes or 1) // self._n_chains)
        self._sample(
            partial(JumpChain, model, self._n_chains),
            trace_names=trace_names(model),
            data=(X, y),
            budget=chain_budget(model, least_draws),
            assess=partial(self._assess, X, leniency(model)),
            bytes_per_draw=BYTES_PER_MEMBER * n_members,
        )
        order = spread_evenly(self._n_chains, self.n_draws_)
        self._voters_ = order[: self.n_votes].copy()
        self._votes_are_hard_ = self.voting == "hard"
        draws = self._all_draws()
        self._set_coefficients(draws, candidates.columns)
        self._set_inclusion()
        self._set_class_inclusion(draws)

    def _build_model(self, X: Matrix, y: IntArray) -> tuple[Candidates, Model]:
        n_classes = len(self.classes_)
        scales = prior_scales(
            self.coef_scale, self.signal_scale, self.intercept_scale, n_classes
        )
        is_learnt = scales.spreads is not None
        candidates = choose_candidates(
            self, X, automatic="auto" if is_learnt else "sparse"
        )
        shares = is_learnt and self.subset_prior == "auto" and n_classes > 2
        targets = 1.0 * (y == np.arange(n_classes == 2, n_classes)[:, None])
        return candidates, Model(
            candidates.design,
            y,
            n_classes,
            candidates.subset_prior,
            holder_log_odds(n_classes) if shares else np.empty(0),
            scales,
            find_pairs(candidates.design, candidates.n_candidates, targets),
            front_runners(candidates.design, candidates.n_candidates, targets),
        )

    def _assess(self, X: Matrix, leniency: float) -> dict[str, Precision]:
        draws, columns = self._all_draws(), Sources(**self._columns_)
        precisions = {
            "predictions": prediction_precision(
                X, draws, columns, self._n_chains, self._prediction_seed_
            ),
            "inclusion_probabilities": self._inclusion_precision(),
        }
        return {
            name: precision._replace(goal=leniency * precision.goal)
            for name, precision in precisions.items()
        }

    def _set_coefficients(self, draws: Draws, columns: Sources) -> None:
        means, ratio = draws.means(), self._log_prior_ratio_
        self.coef_ = np.zeros((draws.n_logits, self.n_features_in_))
        self.coef_[:, columns.source] = means[:, 1:] / columns.scale
        self.intercept_ = means[:, 0] - self.coef_[:, columns.source] @ columns.center
        self.intercept_ += np.diff(ratio) if draws.n_logits == 1 else ratio

    def _set_class_inclusion(self, draws: Draws) -> None:
        by_class = np.tile(self.inclusion_probabilities_, (draws.n_logits, 1))
        if draws.n_logits > 1:
            positions = self._candidate_positions()
            by_class[:, positions] *= class_shares(draws, len(positions))
        self.class_inclusion_probabilities_ = by_class

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            # A fit that did not standardize has not kept its columns' means.
            center, scale = self._columns_["center"], self._columns_["scale"]
            is_scaled = np.any(center != 0) or np.any(scale != 1) or self.standardize
            self._columns_["fill"] = center + (0 if is_scaled else np.nan)

    def _check_stored(self) -> None:
        super()._check_stored()
        n_classes, n_columns = len(self.classes_), len(self._columns_["source"])
        check_stored(n_classes > 1, "it has fewer than two classes")
        counts = (self.n_draws_, 1 if n_classes == 2 else n_classes, n_columns)
        shape = (counts[1], self.n_features_in_)
        check_stored_array(self.coef_, "coef_", dtype=float, shape=shape)
        for draws in self._draws_:
            check_draws(draws, *counts)
        n_stored = len(self._draws_) * self.n_draws_
        check_stored_indices(self._voters_, "the voters", below=n_stored)
        check_stored(self._voters_.ndim == 1 <= self._voters_.size, "it has no voters")
        resume = getattr(self, "_resume_", None)
        if resume is not None and resume["run"]["version"] > 1:
            for state in resume["states"]:
                check_state(state, *counts)

    def _check_new_rows(self, X: Matrix) -> Matrix:
        X = super()._check_new_rows(X)
        if np.isnan(self._columns_["fill"]).any() and np.isnan(X.sum()):
            raise ValueError(
                "X contains NaN, but this stored fit lacks the column means that "
                "stand in for it. Fit the estimator again."
            )
        return X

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
        return self._chosen_voters().running_means(X, self._row_keys(X))
