"""The methods that turn a Voting Gibbs fit into findings."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..._base import check_stored_array, check_stored_indices
from ..._input import (
    check_int,
    check_level,
    check_real,
    column_labels,
    column_positions,
)
from ..._mcmc import Precision, SampledModel
from ..._memory import check_memory
from ..._numerics import ignore_underflow
from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from .._draws import Draws
from .._tally import inclusion_precision, mean_inclusion
from ._arviz import arviz_container
from ._correlations import Correlations
from ._credible_sets import find_credible_sets
from ._selection import within_false_discovery_rate
from ._tables import effects_given_inclusion, inclusion_errors

_N_LEADING = 10


class PosteriorMixin(SampledModel):
    """Reads the draws of a model over subsets of features. List it as the first base.

    A fit must set these. For a fit of format 1, `_migrate` derives those it lacks.

    `_draws_`
        For each chain "sizes" (n_draws, n_logits), and end to end "features" (columns
        of the design, and -1 for the intercept) and "weights". A weight multiplies
        ``(x - center) / scale``, and the product is in logits or in the units of y.
    `_columns_`
        For each column of the design its "source" in X, "center" and "scale", and the
        "fill" that takes the place of NaN.
    `_is_forced_`, `inclusion_probabilities_`, `inclusion_errors_`
        Of shape (n_features,). `_set_inclusion` sets the last two from the tallies.
    `coef_`, `class_inclusion_probabilities_`
        Of shape (n_logits, n_features), or (n_features,) in a model with no `classes_`.

    A subclass also defines `_pointwise_log_likelihood`.
    """

    coef_: FloatArray
    inclusion_probabilities_: FloatArray
    class_inclusion_probabilities_: FloatArray
    inclusion_errors_: FloatArray
    _is_forced_: BoolArray
    _columns_: dict[str, Any]

    @abstractmethod
    def _pointwise_log_likelihood(self, X: Matrix, y: NDArray[Any]) -> FloatArray:
        """Return log p(y | X, draw), of shape (n_chains * n_draws, n_samples).

        X is checked, and y is from `_check_target`. A classifier returns
        ``label_log_likelihood(self._linear_draws(X), self.classes_, y)``.
        """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _candidate_positions(self) -> IntArray:
        source = self._columns_["source"]
        return source[~self._is_forced_[source]]

    def _mean_inclusion(self) -> tuple[FloatArray, FloatArray]:
        """Return the candidates' tallied probabilities, and their errors."""
        tallies = [state["tally"] for state in self._resume_["states"]]
        means, errors = mean_inclusion(tallies, self.n_draws_)
        n_candidates = len(self._candidate_positions())
        return means[:n_candidates], errors[:n_candidates]

    def _inclusion_precision(self) -> Precision:
        return inclusion_precision(*self._mean_inclusion(), self._n_chains)

    def _set_inclusion(self) -> None:
        inclusion = self._is_forced_.astype(np.float64)
        errors, positions = np.zeros(len(inclusion)), self._candidate_positions()
        inclusion[positions], errors[positions] = self._mean_inclusion()
        self.inclusion_probabilities_, self.inclusion_errors_ = inclusion, errors

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            self._derive_from_draws()

    def _derive_from_draws(self) -> None:
        source, sizes = self._columns_["source"], self._draws_[0]["sizes"][0]
        n_selected = int(self._traces_["model_size"][0, 0])
        n_candidates = len(source) + 1 - (sizes.sum() - n_selected) // len(sizes)
        # Any other column is certain if it is forced, and impossible if it is not.
        self._is_forced_ = self.inclusion_probabilities_ == 1
        self._is_forced_[source[:n_candidates]] = False
        weights, n_chains = self._weights(), len(self._draws_)
        shares = np.diff(weights.indptr).reshape(self.coef_.shape) / weights.shape[1]
        self.class_inclusion_probabilities_ = (
            self.inclusion_probabilities_[None].copy()
            if len(shares) == 1
            else np.where(self._is_forced_, 1.0, shares)
        )
        n = self.n_features_in_
        for_any_class = sum(abs(weights[k * n :][:n]) for k in range(len(shares)))
        self.inclusion_errors_ = inclusion_errors(for_any_class, n_chains)

    def _check_stored(self) -> None:
        super()._check_stored()
        source = self._columns_["source"]
        check_stored_array(source, "the columns", dtype=np.intp, shape=(None,))
        check_stored_indices(source, "the columns", below=self.n_features_in_)
        for name in ("center", "scale", "fill"):
            values = self._columns_[name]
            check_stored_array(values, f"a {name}", dtype=float, shape=source.shape)
        by_feature = (self.n_features_in_,)
        for name, dtype, shape in [
            ("_is_forced_", bool, by_feature),
            ("inclusion_probabilities_", float, by_feature),
            ("inclusion_errors_", float, by_feature),
            ("class_inclusion_probabilities_", float, self.coef_.shape),
        ]:
            check_stored_array(getattr(self, name), name, dtype=dtype, shape=shape)

    def _all_draws(self) -> Draws:
        return Draws.from_chains(self._draws_, len(self._columns_["source"]))

    def _linear_draws(self, X: Matrix) -> FloatArray:
        """Return intercept + weights @ x, of shape (all draws, n_logits, n_samples)."""
        return self._all_draws().linear_predictors(X, self._columns_)

    def _logit_classes(self) -> NDArray[Any] | None:
        """Return the class whose odds each logit raises, or None for a regressor."""
        classes = getattr(self, "classes_", None)
        return classes[1:] if classes is not None and len(classes) == 2 else classes

    def _positions(self, features: Any) -> IntArray:
        if np.isscalar(features):
            features = [features]
        return np.array(column_positions(self, features, "features"), dtype=np.intp)

    def _weights(self) -> sparse.csr_array:
        """Return a row of draws for each entry of `coef_`, in the units of X."""
        return self._all_draws().by_weight(self._columns_, self.n_features_in_)

    def _dense_draws(self, positions: IntArray) -> FloatArray:
        n_draws, n_logits = self._draws_[0]["sizes"].shape
        shape = (len(self._draws_), n_draws, n_logits, len(positions))
        check_memory(
            8 * math.prod(shape),
            cause=f"The draws of {len(positions)} features",
            remedy="Ask for fewer at a time.",
        )
        rows = np.arange(n_logits)[:, None] * self.n_features_in_ + positions
        return self._weights()[rows.ravel()].T.toarray(order="C").reshape(shape)

    def _ranking(self, probabilities: FloatArray) -> IntArray:
        """Order flat indices by probability, with forced columns ahead of ties."""
        is_forced = np.broadcast_to(self._is_forced_, probabilities.shape)
        return np.lexsort((~is_forced.ravel(), -probabilities.ravel()))

    @property
    def feature_importances_(self) -> FloatArray:
        """The inclusion probabilities.

        ``SelectFromModel`` and ``RFE`` rank by ``coef_``, in the units of X, unless
        they are given ``importance_getter="feature_importances_"``.
        """
        check_is_fitted(self)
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
        check_is_fitted(self)
        mask, is_free = self._is_forced_.copy(), ~self._is_forced_
        inclusion = self.inclusion_probabilities_[is_free]
        if fdr is None:
            mask[is_free] = inclusion > 0.5
        else:
            mask[is_free] = within_false_discovery_rate(inclusion, fdr)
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
            first), their "names", the set's "probability", the "min_correlation"
            within it and, with more than two classes, its "class".
        """
        X = self._check_new_rows(X)
        check_real(level, "level", low=0, high=1, closed="right")
        check_real(min_correlation, "min_correlation", low=0, high=1, closed="both")
        if X.shape[0] < 2:
            raise ValueError("Correlations need at least two rows of X; got one.")
        draws, names = self._all_draws(), column_labels(self)
        source, scale = self._columns_["source"], self._columns_["scale"]
        seen = draws.seen_columns()
        seen = seen[~self._is_forced_[source[seen]]]
        if len(seen) == 0:
            return []
        correlations = Correlations(X[:, source[seen]] / scale[seen])
        inclusion = np.atleast_2d(self.class_inclusion_probabilities_)
        classes, sets = self._logit_classes(), []
        for k, included in enumerate(draws.included(seen)):
            for found in find_credible_sets(
                included, correlations, level, min_correlation
            ):
                features = np.sort(source[seen[found.features]])
                features = features[np.argsort(-inclusion[k, features], kind="stable")]
                entry = {
                    "features": features,
                    "names": [names[j] for j in features],
                    "probability": found.probability,
                    "min_correlation": found.min_correlation,
                }
                if classes is not None and len(classes) > 1:
                    entry["class"] = classes.tolist()[k]
                sets.append(entry)
        return sets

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
        check_is_fitted(self)
        positions = self._positions(features)
        if self._is_forced_[positions].any():
            return 1.0
        columns = np.flatnonzero(np.isin(self._columns_["source"], positions))
        draws = self._all_draws()
        covered = [included.indices for included in draws.included(columns)]
        return len(np.unique(np.concatenate(covered))) / draws.n_draws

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
            logit for each class, but only one for two classes or for a regressor.
        """
        check_is_fitted(self)
        return self._dense_draws(self._positions(features))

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
        check_is_fitted(self)
        source, scale = self._columns_["source"], self._columns_["scale"]
        quantiles = self._all_draws().quantiles(check_level(level))
        limits = np.full((len(quantiles), self.n_features_in_, 2), np.nan)
        limits[:, source] = quantiles[:, 1:] / scale[:, None]
        return limits.reshape(*self.coef_.shape, 2)

    @ignore_underflow
    def summary(
        self, n: int | None = 20, level: float = 0.9
    ) -> dict[str, NDArray[Any]]:
        """Return a results table of the most probable features, for ``pd.DataFrame``.

        With more than two classes, a row is about one feature's weight for one class.

        Parameters
        ----------
        n : int or None, default=20
            The number of rows, forced columns included. None gives all.
        level : float, default=0.9
            Posterior probability between "lower" and "upper".

        Returns
        -------
        table : dict of ndarray
            The name of the "feature"; for a classifier the "class" whose odds a
            positive weight raises; whether the column is "forced"; its
            "inclusion_probability", and that figure's Monte Carlo "inclusion_error".
            The rest hold given that the feature is included, and are NaN if no draw
            includes it: the mean weight "coef" in the units of X, its "lower" and
            "upper" limits, and "probability_positive".
        """
        check_is_fitted(self)
        check_int(n, "n", low=1, also=(None,))
        quantiles = check_level(level)
        inclusion = np.atleast_2d(self.class_inclusion_probabilities_)
        order = self._ranking(inclusion)[:n]
        logits, features = np.unravel_index(order, inclusion.shape)
        listed = self._weights()[order]
        errors = self.inclusion_errors_[features]
        if len(inclusion) > 1:
            errors = inclusion_errors(listed, len(self._draws_))

        table = {"feature": np.array(column_labels(self), dtype=object)[features]}
        if (classes := self._logit_classes()) is not None:
            table["class"] = classes[logits]
        table["forced"] = self._is_forced_[features]
        table["inclusion_probability"] = inclusion[logits, features]
        table["inclusion_error"] = errors
        return table | effects_given_inclusion(listed, quantiles)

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
            The training data, if ``az.loo`` is to be used.
        y : array-like of shape (n_samples,), default=None
            Its labels or outcomes.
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
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("to_arviz takes both X and y, or neither.")
        if features is None:
            n_leading = self._is_forced_.sum() + _N_LEADING
            positions = self._ranking(self.inclusion_probabilities_)[:n_leading]
        else:
            positions = np.fromiter(dict.fromkeys(self._positions(features)), np.intp)
        coef = self._dense_draws(positions)
        labels: dict[str, Any] = {"feature": np.array(column_labels(self))[positions]}
        if coef.shape[2] > 1:
            labels = {"class": self._logit_classes()} | labels
        observed = None
        if y is not None:
            X, target = self._check_new_rows(X), self._check_target(y)
            check_consistent_length(X, target)
            check_memory(
                24 * math.prod(coef.shape[:3]) * len(target),
                cause=f"The log-likelihood of {len(target)} rows under every draw",
                remedy="Pass fewer rows, or fit with fewer draws.",
            )
            log_likelihood = self._pointwise_log_likelihood(X, target)
            observed = target, log_likelihood.reshape(*coef.shape[:2], -1)
        coef = coef if "class" in labels else coef[:, :, 0]
        return arviz_container(self._traces_, coef, labels, observed)
