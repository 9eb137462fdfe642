"""What every Voting Gibbs estimator has: a posterior over subsets, and its findings."""

import math
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._base import CohortModel, check_stored_indices
from .._input import (
    check_int,
    check_level,
    check_real,
    coding_of,
    column_positions,
    covariate_mask,
    design_names,
)
from .._mcmc import (
    Assessment,
    SampledModel,
    arviz_container,
    checked_on_reading,
    standard_errors,
    warn_if_unsettled,
)
from .._memory import check_memory
from .._numerics import ignore_underflow
from .._rows import Rows, independent
from .._typing import BoolArray, FloatArray, IntArray, Matrix
from ._candidates import prior_log_odds
from ._design import Sources
from ._draws import Draws
from ._findings import Findings
from ._related_rows import warn_if_related
from ._tally import class_shares, mean_inclusion

_N_LEADING = 10
_INCLUSION = "inclusion_probabilities"


class VotingGibbs(SampledModel, CohortModel):
    """A model over subsets of features, whose chains keep `Draws` and a `Tally`.

    Its `_fit` sets `_columns_`, `_is_forced_` and `coef_`, and ends with
    `_set_inclusion`.
    """

    coef_: FloatArray
    intercept_: Any
    inclusion_errors_: FloatArray
    _is_forced_: BoolArray
    _is_weighted_: bool
    _prior_log_odds_: FloatArray
    _columns_: dict[str, Any]

    @abstractmethod
    def _pointwise_log_likelihood(self, X: Matrix, y: NDArray[Any]) -> FloatArray:
        """Return log p(y | X, draw) of checked data, by row and draw."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,) or (n_samples, 2)
            The class labels, a regressor's outcomes, or the events and times.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts: a weight of 2 is the row entered twice.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient, litter or family. The more alike a group's rows are,
            the less each of them counts.
        cohorts : array-like of shape (n_samples,), default=None
            Each row's hospital, batch or platform. Patients are then compared only
            within a cohort, and predictions are for a row of an unknown one.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._check_and_fit(
            X, y, groups=groups, cohorts=cohorts, sample_weight=sample_weight
        )

    def _fit_checked(self, rows: Rows) -> Self:
        if rows.groups is not None:
            rows = independent(rows, covariate_mask(self))
        return super()._fit_checked(rows)

    def _remember(self, rows: Rows) -> None:
        super()._remember(rows)
        self._is_weighted_ = rows.weights is not None

    def _warn_of_fit(self, rows: Rows) -> None:
        super()._warn_of_fit(rows)
        if rows.groups is None:
            warn_if_related(rows, self._is_forced_)

    def _set_formula(self) -> None:
        """Keep the model's own `coef_` and `intercept_`, if the public ones differ."""
        adaptation, coding = self._adaptation, coding_of(self)
        if not adaptation and not coding.positions:
            return
        coef, intercept = self._formula_ = self._formula
        if adaptation:
            # Of two classes, the first has no coefficients.
            n_fixed = len(adaptation.shift) - np.size(intercept)
            by_output = np.pad(np.atleast_2d(coef), [(n_fixed, 0), (0, 0)])
            adapted = adaptation.formula(
                by_output, np.pad(np.ravel(intercept), (n_fixed, 0))
            )
            new_coef, new = (np.diff(values, n_fixed, axis=0) for values in adapted)
            coef = new_coef.reshape(coef.shape)
            self.intercept_ = new if np.ndim(intercept) else float(new[0])
        self.coef_ = coding.effects(coef)

    @property
    def _formula(self) -> list[Any]:
        """The coefficients and intercept for centred rows of a usual cohort."""
        return vars(self).get("_formula_") or [self.coef_, self.intercept_]

    @property
    def _sources(self) -> Sources:
        return Sources(**self._columns_)

    def _all_draws(self) -> Draws:
        return Draws.from_chains(self._draws_, len(self._sources.source))

    def _mean_inclusion(self) -> tuple[FloatArray, FloatArray]:
        """Return the candidates' tallied probabilities, and their errors."""
        tallies = [state["tally"] for state in self._resume_["states"]]
        means, errors = mean_inclusion(tallies, self.n_draws_)
        n_candidates = np.count_nonzero(~self._is_forced_[self._sources.source])
        means, errors = means[:n_candidates], errors[:n_candidates]
        # Batches understate the errors until the chains have often crossed between
        # small and large subsets. If odds go with the size, dp = p (1 - p) d log size.
        of_size = standard_errors(np.log1p(self._traces_["model_size"]))
        return means, np.maximum(errors, of_size * means * (1 - means))

    def _assessment(self, predictions: FloatArray) -> Assessment:
        return Assessment(predictions, {_INCLUSION: self._mean_inclusion()})

    def _set_inclusion(self) -> None:
        means, own_errors = self._mean_inclusion()
        positions = self._sources.source[: len(means)]
        inclusion, errors = self._is_forced_.astype(float), np.zeros(self._width)
        inclusion[positions], errors[positions] = means, own_errors
        by_class = np.broadcast_to(inclusion, self.coef_.shape).copy()
        if by_class.size > inclusion.size:
            by_class[:, positions] *= class_shares(self._all_draws(), len(positions))
        n = self.n_features_in_  # Any further columns are dummies, which are forced.
        self.inclusion_probabilities_ = inclusion[:n]
        self.inclusion_errors_ = errors[:n]
        self.class_inclusion_probabilities_ = by_class[..., :n].copy()
        self._prior_log_odds_ = prior_log_odds(self)

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 3:
            self._is_weighted_ = False
            self._prior_log_odds_ = prior_log_odds(self)

    def _check_stored(self) -> None:
        super()._check_stored()
        check_stored_indices(self._sources.source, "source", below=self._width)

    def _positions(self, features: Any) -> IntArray:
        if np.isscalar(features):
            features = [features]
        coding = coding_of(self)
        dummies = dict(zip(coding.positions, coding.dummies(), strict=True))
        chosen = column_positions(self, features, "features")
        return np.array([k for j in chosen for k in dummies.get(j, [j])], dtype=np.intp)

    @checked_on_reading
    def inclusion_probabilities_(self) -> None:
        """Each feature's posterior probability of being in the subset."""
        warn_if_unsettled(self, _INCLUSION)

    @checked_on_reading
    def class_inclusion_probabilities_(self) -> None:
        """The inclusion probabilities, in the shape of ``coef_``."""
        warn_if_unsettled(self, _INCLUSION)

    @property
    def feature_importances_(self) -> FloatArray:
        """The inclusion probabilities.

        ``SelectFromModel`` and ``RFE`` rank by ``coef_``, in the units of X, unless
        they are given ``importance_getter="feature_importances_"``.
        """
        return self.inclusion_probabilities_

    def get_support(
        self, indices: bool = False, *, fdr: float | None = None
    ) -> BoolArray | IntArray:
        """Return the selected features, and the forced ones.

        Correlated features share their probability, so that none may be selected
        although one of them surely matters. :meth:`credible_sets` finds those.

        Parameters
        ----------
        indices : bool, default=False
            Whether to return indices and not a mask.
        fdr : float or None, default=None
            None selects the features with an inclusion probability above one half. A
            number selects the largest set whose expected false discovery rate is at
            most that. Forced columns do not count as discoveries.

        Returns
        -------
        support : ndarray
            A mask of shape (n_features,), or the indices in rising order.
        """
        mask = findings_of(self).support(fdr)[: self.n_features_in_]
        return np.flatnonzero(mask) if indices else mask

    @ignore_underflow
    def credible_sets(
        self, X: Matrix, level: float = 0.95, *, min_correlation: float = 0.5
    ) -> list[dict[str, Any]]:
        """Return small groups of correlated features, of which one at least matters.

        Sets share no feature, and leave out forced columns. With more than two classes
        each class has its own. Read more in the :ref:`manual <findings>`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows on which to measure correlations, usually the training data.
        level : float, default=0.95
            The least posterior probability that a set holds an included feature.
        min_correlation : float, default=0.5
            The least absolute correlation between any two features of a set.

        Returns
        -------
        sets : list of dict
            The smallest first. Each has the "features" (indices, the most probable
            first), their "names", the set's "probability" by draws that had no say in
            its choice, the "min_correlation" within it and, with more than two
            classes, its "class".
        """
        X = self._check_new_rows(X)
        check_real(level, "level", low=0, high=1, closed="right")
        check_real(min_correlation, "min_correlation", low=0, high=1, closed="both")
        if X.shape[0] < 2:
            raise ValueError("Correlations need at least two rows of X; got one.")
        return findings_of(self).credible_sets(X, level, min_correlation)

    @ignore_underflow
    def group_inclusion_probability(self, features: ArrayLike) -> float:
        """Return the probability that at least one of the features is included.

        Parameters
        ----------
        features : list of int, str or bool
            Indices, names or a mask, such as the genes of a pathway.

        Returns
        -------
        probability : float
            The share of draws that include one of them, for any class.
        """
        return findings_of(self).group_inclusion_probability(self._positions(features))

    @ignore_underflow
    def coef_draws(self, features: ArrayLike) -> FloatArray:
        """Return the posterior draws of some features' weights.

        Parameters
        ----------
        features : list of int, str or bool
            Indices, names or a mask.

        Returns
        -------
        draws : ndarray of shape (n_chains, n_draws, n_logits, n_chosen)
            In the units of X, and 0 where a draw excludes the feature. There is one
            logit for each class, but only one for two classes or for a regressor. A
            categorical covariate gives a weight for each level but the reference.
        """
        return _findings(self).coef_draws(self._positions(features))

    @ignore_underflow
    def coef_interval(self, level: float = 0.9) -> FloatArray:
        """Return central credible limits of each weight, given that it is included.

        ``coef_`` also counts the draws that exclude a feature, so it can lie outside
        these limits. :meth:`summary` has the estimate that belongs with them.

        Parameters
        ----------
        level : float, default=0.9
            Posterior probability between the limits.

        Returns
        -------
        limits : ndarray of shape ``coef_.shape + (2,)``
            Lower and upper limits in the units of X. They are NaN for a feature that
            no draw includes, and rough for one that few draws do.
        """
        limits = _findings(self).coef_interval(check_level(level))
        limits = np.moveaxis(coding_of(self).effects(np.moveaxis(limits, 2, 0)), 0, 2)
        return limits.reshape(*self.coef_.shape, 2)

    @ignore_underflow
    def summary(
        self, n: int | None = 20, level: float = 0.9, *, pos_label: Any = None
    ) -> dict[str, NDArray[Any]]:
        """Return a results table of the most probable features, for ``pd.DataFrame``.

        With more than two classes, a row is about one feature's weight for one class.

        Parameters
        ----------
        n : int or None, default=20
            The number of rows, forced columns included. None gives all.
        level : float, default=0.9
            Posterior probability between "lower" and "upper".
        pos_label : label, default=None
            The class whose odds the weights are of. None is the second of two, or all.

        Returns
        -------
        table : dict of ndarray
            The name of the "feature"; for a classifier the "class" whose odds a
            positive weight raises; whether the column is "forced"; its
            "inclusion_probability", and that figure's Monte Carlo "inclusion_error".
            The rest hold given that the feature is included, and are NaN if no draw
            includes it: the mean weight "coef" in the units of X, its "lower" and
            "upper" limits, and "probability_positive". A categorical covariate has a
            row for each level but the "reference", as in "stage = III".
        """
        check_int(n, "n", low=1, also=(None,))
        findings = findings_of(self)
        predictors, sign, labels = self._predictors_of(pos_label)
        return findings.summary(n, check_level(level), predictors, sign, labels)

    @ignore_underflow
    def to_arviz(
        self,
        X: Matrix | None = None,
        y: ArrayLike | None = None,
        *,
        features: ArrayLike | None = None,
    ) -> Any:
        """Return the draws, for ArviZ's plots and its model comparison.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features), default=None
            The training data, if a classifier's ``az.loo`` is to be used.
        y : array-like of shape (n_samples,), default=None
            Its labels.
        features : list of int, str or bool, default=None
            Indices, names or a mask of the features whose weights are wanted. None
            takes the forced columns and the ten most probable others.

        Returns
        -------
        draws : xarray.DataTree
            The ``posterior`` group has the scalar traces, and ``coef`` as in
            :meth:`coef_draws`. With data there are also the groups ``log_likelihood``
            and ``observed_data``. ArviZ before 1.0 makes this an ``InferenceData``.
        """
        findings = _findings(self)
        if (X is None) != (y is None):
            raise ValueError("to_arviz takes both X and y, or neither.")
        if y is not None and (self._is_weighted_ or self._adaptation_):
            raise ValueError(
                "Leaving one row out needs independent rows of weight 1, and of one "
                "cohort. Call to_arviz without X and y, and compare such fits by "
                "cross-validation."
            )
        if features is None:
            n_leading = self._is_forced_.sum() + _N_LEADING
            positions = findings.ranking(findings.inclusion)[:n_leading]
        else:
            positions = np.fromiter(dict.fromkeys(self._positions(features)), np.intp)
        coef = findings.coef_draws(positions)
        labels: dict[str, Any] = {"feature": np.array(findings.names)[positions]}
        if coef.shape[2] > 1:
            labels = {"class": findings.classes} | labels
        observed = None
        if y is not None:
            X, target = self._check_new_rows(X), self._outcome.read(y, self)
            check_consistent_length(X, target)
            check_memory(
                24 * math.prod(coef.shape[:3]) * len(target),
                cause=f"The log-likelihood of {len(target)} rows under every draw",
                remedy="Pass fewer rows, or fit with fewer draws.",
            )
            log_likelihood = self._pointwise_log_likelihood(X, target)
            observed = target, log_likelihood.T.reshape(*coef.shape[:2], -1)
        coef = coef if "class" in labels else coef[:, :, 0]
        return arviz_container(self._traces_, (coef, labels), observed)


def findings_of(model: VotingGibbs) -> Findings:
    """Return the findings of a fitted estimator, and warn if they have not settled."""
    findings = _findings(model)
    warn_if_unsettled(model, _INCLUSION)
    return findings


def _findings(model: VotingGibbs) -> Findings:
    check_is_fitted(model)
    draws, classes = model._all_draws(), getattr(model, "classes_", None)
    coding = coding_of(model)
    return Findings(
        draws,
        len(model._draws_),
        model._sources,
        design_names(model),
        coding.references() if coding.positions else None,
        None if classes is None else classes[-draws.n_predictors :],
        model._is_forced_,
        vars(model)["inclusion_probabilities_"][coding.inputs],
        model.inclusion_errors_[coding.inputs],
        np.atleast_2d(vars(model)["class_inclusion_probabilities_"])[:, coding.inputs],
        model._prior_log_odds_,
    )
