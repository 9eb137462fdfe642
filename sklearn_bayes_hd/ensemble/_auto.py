"""The classifier that pools sparse, independent and dense models."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import expit, log_softmax, logsumexp
from sklearn.utils import Tags, gen_batches

from .._base import check_stored, check_stored_floats, log_odds
from .._input import as_generator, check_level, check_run_parameters
from .._mcmc import progress_bar
from .._numerics import ignore_underflow, single_threaded_blas
from .._typing import FloatArray, IntArray, Matrix, Seed
from ._folds import check_cv_parameter, check_splits, inner_splits
from ._grouped import GroupedClassifier
from ._intervals import (
    log_odds_limits,
    variance_from_influence,
    variance_of_draws,
    variance_of_shares,
)
from ._members import (
    MEMBERS,
    PRESETS,
    SPARSE,
    member_scores,
    model_importances,
    normalized,
    sparse_member_draws,
)
from ._pool import (
    HeldOut,
    draw_weights,
    leave_one_out_proba,
    log_loss,
    log_loss_of_mixture,
    pooled_log_proba,
    row_batches,
)
from ._prevalidation import prevalidate

# Of the shares' Dirichlet prior. Held-out scores understate the sparse member, which
# gains the most from the last fifth of the rows.
_SPARSE_CONCENTRATION, _CONCENTRATION = 1.0, 0.3
_PREDICTED_ROWS, _DRAWN_ROWS = 2048, 256
_MOST_COMPARED_ROWS = 6000


class AutoBayesClassifier(GroupedClassifier):
    """A classifier for wide data that learns whether the signal is sparse or dense.

    It fits models that suit a few strong features, many independent ones and many
    correlated ones. Inner cross-validation tells how far to trust each, and predictions
    average over the uncertainty in those weights. There is nothing to tune. Read more
    in the :ref:`manual <auto>`.

    Parameters
    ----------
    members : {"all", "fast"} or list of str, default="all"
        The members to pool, from "voting_gibbs", "naive_bayes", "ridge" and
        "weighted_ridge". "fast" is those that do not sample: all but the first.
    cv : int, cross-validation splitter or iterable, default=5
        The inner folds. An integer gives shuffled, stratified folds that keep each
        group, and the copies of a row, together.
    class_prior : array-like of shape (n_classes,) or dict, default=None
        The classes' shares of the population, if the rows were sampled by class. None
        takes their shares of the training rows.
    n_jobs : int or None, default=None
        The number of folds to fit at once. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the folds, the chains and the draws of the weights.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    member_weights_ : dict
        Each member's posterior mean share of the pool, by name. They sum to 1.
    cv_proba_ : ndarray of shape (n_samples, n_classes)
        Each training row's probabilities, from members that were fitted without it.
        They are for the training shares of the classes, whatever `class_prior` is, and
        NaN for a row that `cv` never holds out.
    feature_importances_ : ndarray of shape (n_features,)
        How much the pool relies on each feature. They are free of units, and sum to 1
        unless no column varies.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had names that are all strings.

    See Also
    --------
    VotingGibbsClassifier : The sparse member, which also tells which features matter.
    BiasCorrectedGaussianNB : The member for independent features.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import AutoBayesClassifier
    >>> X = np.random.default_rng(0).normal(size=(80, 500))
    >>> y = X[:, 7] > X[:, 42]
    >>> model = AutoBayesClassifier(random_state=0).fit(X, y)
    >>> max(model.member_weights_, key=model.member_weights_.get)
    'voting_gibbs'
    >>> np.sort(model.feature_importances_.argsort()[-2:])
    array([ 7, 42])
    """

    def __init__(
        self,
        members: str | list[str] = "all",
        *,
        cv: Any = 5,
        class_prior: Any = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.members = members
        self.cv = cv
        self.class_prior = class_prior
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _check_params(self) -> None:
        self._member_names()
        check_cv_parameter(self.cv)
        check_run_parameters(self)

    def _member_names(self) -> list[str]:
        """Return the chosen members, in an order that does not depend on the user's."""
        if isinstance(self.members, str) and self.members in PRESETS:
            return PRESETS[self.members]
        is_list = isinstance(self.members, list | tuple | set | np.ndarray)
        given = list(map(str, self.members)) if is_list else []
        names = [name for name in MEMBERS if name in given]
        if not names or len(names) < len(given):
            raise ValueError(
                "members must be 'all', 'fast' or a list of distinct names from "
                f"{list(MEMBERS)}; got {self.members!r}."
            )
        return names

    def fit(self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the model. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data. NaN means that nothing is known of an entry.
        y : array-like of shape (n_samples,)
            The class labels.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient, litter or batch. A group stays in one inner fold.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._check_and_fit(X, y, groups=groups)

    def _fit(self, X: Matrix, y: IntArray, **fit_params: Any) -> None:
        names, rng = self._member_names(), as_generator(self.random_state)
        X = X.tocsr() if sparse.issparse(X) else X
        splits = inner_splits(self.cv, X, y, fit_params["groups"], rng)
        check_splits(splits, y, self.classes_.tolist())
        with progress_bar(type(self).__name__ if self.verbose else None) as progress:
            self._states_, scores = prevalidate(
                X, y, names, splits, rng, n_jobs=self.n_jobs, progress=progress
            )

        self._class_shares_ = np.bincount(y) / len(y)
        rows = np.concatenate([test for _, test in splits])
        # A row that is held out several times still counts once.
        counts = 1 / np.bincount(rows)[rows]
        held_out = HeldOut(scores, y[rows], counts, np.log(self._class_shares_))
        with single_threaded_blas():
            is_sparse = self._owners() == SPARSE
            concentrations = np.where(is_sparse, _SPARSE_CONCENTRATION, _CONCENTRATION)
            self._weights_ = draw_weights(held_out, concentrations, rng)
            self._describe_held_out(held_out, rows, len(y))
            self._describe_members()
            self._measure_doubt(X, y, rng)

    def _owners(self) -> NDArray[np.str_]:
        """Return the member that each model belongs to."""
        names = list(self._states_)
        return np.repeat(names, [MEMBERS[name].n_models for name in names])

    def _share_draws(self) -> dict[str, FloatArray]:
        shares, owners = normalized(self._weights_), self._owners()
        return {name: shares[:, owners == name].sum(axis=1) for name in self._states_}

    def _describe_held_out(
        self, held_out: HeldOut, rows: IntArray, n_rows: int
    ) -> None:
        proba = leave_one_out_proba(self._weights_, held_out)
        self.cv_proba_ = np.full((n_rows, len(self.classes_)), np.nan)
        self.cv_proba_[rows] = 0
        np.add.at(self.cv_proba_, rows, proba * held_out.counts[:, None])

        frequencies = np.broadcast_to(self._class_shares_, proba.shape)
        self._log_losses_ = {
            "pool": log_loss(proba, held_out),
            "frequencies": log_loss(frequencies, held_out),
        }
        for name in self._states_:
            own = self._weights_.mean(axis=0) * (self._owners() == name)
            self._log_losses_[name] = log_loss_of_mixture(normalized(own), held_out)

    def _describe_members(self) -> None:
        self.member_weights_ = {
            name: float(draws.mean()) for name, draws in self._share_draws().items()
        }
        shares = normalized(self._weights_).mean(axis=0)
        pooled = shares @ model_importances(self._states_, self.n_features_in_)
        self.feature_importances_ = normalized(pooled)

    def _measure_doubt(self, X: Matrix, y: IntArray, rng: np.random.Generator) -> None:
        """Keep the variance that `predict_interval` allows for the members' errors."""
        rows = np.flatnonzero(~np.isnan(self.cv_proba_[:, 0]))
        if len(rows) > _MOST_COMPARED_ROWS:
            rows = rng.choice(rows, _MOST_COMPARED_ROWS, replace=False)
        log_proba = self._pooled(X[rows] if len(rows) < len(y) else X)
        fitted = np.exp(log_proba[np.arange(len(rows)), y[rows]])
        variance = variance_from_influence(self.cv_proba_[rows, y[rows]], fitted)
        self._variances_ = variance + variance_of_shares(self._class_shares_, len(y))

    def _score_batches(self, X: Matrix) -> Iterator[tuple[slice, FloatArray]]:
        """Yield so few rows that their draws fit in cache, and the members' scores."""
        values_per_row = len(self._weights_) * len(self.classes_)
        for rows in gen_batches(X.shape[0], _PREDICTED_ROWS):
            scores = member_scores(self._states_, X[rows], self._class_shares_)
            for part in row_batches(scores.shape[2], values_per_row):
                own = slice(rows.start + part.start, rows.start + part.stop)
                yield own, scores[:, :, part]

    def _log_proba_draws(
        self, scores: FloatArray, log_prior_ratio: FloatArray | float = 0.0
    ) -> FloatArray:
        """Return log probabilities, by row, class and draw of the weights."""
        log_prior = np.log(self._class_shares_) + log_prior_ratio
        return pooled_log_proba(self._weights_, scores, log_prior).swapaxes(0, 1)

    def _pooled(
        self, X: Matrix, log_prior_ratio: FloatArray | float = 0.0
    ) -> FloatArray:
        """Return log probabilities, averaged over the draws of the weights."""
        means = [
            _log_mean(self._log_proba_draws(scores, log_prior_ratio))
            for _, scores in self._score_batches(X)
        ]
        return np.concatenate(means)

    def _log_proba(self, X: Matrix) -> FloatArray:
        X = X.tocsr() if sparse.issparse(X) else X
        with single_threaded_blas():
            return self._pooled(X, self._log_prior_ratio_)

    def _member_variances(self, X: Matrix) -> FloatArray:
        """Return the variance for the members' errors, by row and class."""
        variances = np.tile(self._variances_, (X.shape[0], 1))
        if SPARSE not in self._states_:
            return variances
        # Where Voting Gibbs leads, its own draws know better: the pool's influence is
        # then mostly that of members that overfit, but have little say on new rows.
        trust = self.member_weights_[SPARSE] ** 2
        for rows in gen_batches(X.shape[0], _DRAWN_ROWS):
            draws = log_odds(sparse_member_draws(self._states_, X[rows]))
            variances[rows] += trust * (variance_of_draws(draws) - variances[rows])
        return variances

    def _limits(
        self, scores: FloatArray, variances: FloatArray, quantiles: tuple[float, float]
    ) -> FloatArray:
        draws = self._log_proba_draws(scores)
        centres = log_odds(_log_mean(draws))
        variances = variances + variance_of_draws(log_odds(draws))
        limits = log_odds_limits(centres, variances, quantiles)
        # The variances hold under the training shares. Others move all log odds alike.
        log_proba = _log_mean(self._log_proba_draws(scores, self._log_prior_ratio_))
        limits = expit(limits + (log_odds(log_proba) - centres)[..., None])
        # The mean of a skewed posterior can lie outside its central quantiles.
        proba = np.exp(log_softmax(log_proba, axis=1))
        lower, upper = np.moveaxis(limits, 2, 0)
        return np.stack([np.minimum(lower, proba), np.maximum(upper, proba)], axis=2)

    @ignore_underflow
    def predict_interval(self, X: Matrix, level: float = 0.9) -> FloatArray:
        """Return approximate credible limits of each row's true class probabilities.

        They allow for the members' errors and for the doubt about their weights, and
        always hold the prediction. With few rows and many features they are wide. They
        are too narrow if a signal is spread so thinly that no member detects it. See
        the :ref:`manual <auto_intervals>`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.
        level : float, default=0.9
            Posterior probability between the limits.

        Returns
        -------
        limits : ndarray of shape (n_samples, n_classes, 2)
            Lower and upper limits.
        """
        X = self._check_new_rows(X)
        quantiles = check_level(level)
        X = X.tocsr() if sparse.issparse(X) else X
        limits = np.empty((X.shape[0], len(self.classes_), 2))
        with single_threaded_blas():
            variances = self._member_variances(X)
            for rows, scores in self._score_batches(X):
                limits[rows] = self._limits(scores, variances[rows], quantiles)
        return limits

    def _check_stored(self) -> None:
        super()._check_stored()
        n_classes = len(self.classes_)
        check_stored(self._states_.keys() <= MEMBERS.keys(), "a member is unknown")
        self._states_ = {
            name: MEMBERS[name].load(state, self.n_features_in_, n_classes)
            for name, state in self._states_.items()
        }
        n_models = len(self._owners())
        check_stored_floats(self._weights_, "the pool", (None, n_models))
        check_stored_floats(self._class_shares_, "the class shares", (n_classes,))
        check_stored_floats(self._variances_, "the variances", (n_classes,))


def _log_mean(log_draws: FloatArray) -> FloatArray:
    return logsumexp(log_draws, axis=2) - np.log(log_draws.shape[2])
