"""A panel, for any outcome."""

from abc import abstractmethod
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._base import Terms
from ..._input import (
    Coding,
    as_generator,
    check_int,
    check_n_jobs,
    check_seed,
    coding_of,
    covariate_mask,
    design_names,
)
from ..._numerics import single_threaded_blas
from ..._outcomes import Outcome
from ..._rows import Centring, Rows, filled, has_nan
from ..._tasks import check_size
from ..._typing import BoolArray, FloatArray, IntArray, Matrix, Seed
from .._ensemble_model import EnsembleModel
from ._full_model import FullModel
from ._projection import project, refit_to_outcome, shrink_to_held_out
from ._synthetic_rows import SyntheticRows


class PanelModel(EnsembleModel):
    """A subclass names its `_outcome`, and its default full model."""

    # What the full model must be, and a method that shows it
    _needs: ClassVar[tuple[str, str]] = "a regressor", "predict"
    _added_parameters: ClassVar[dict[str, Any]] = {"n_jobs": None}
    _had_nan_ = True

    def __init__(
        self,
        estimator: Any = None,
        n_features: int = 10,
        *,
        always_include: ArrayLike | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_features = n_features
        self.always_include = always_include
        self.n_jobs = n_jobs
        self.random_state = random_state

    @abstractmethod
    def _full_estimator(self) -> Any:
        """Return the model to imitate."""

    @staticmethod
    def _means_from(outcome: Any, model: Any, X: Matrix) -> FloatArray:
        """Return a fitted model's expected targets, by output and row."""
        return np.asarray(model.predict(X), dtype=np.float64).reshape(1, -1)

    def _in_units(self, outcome: Outcome) -> tuple[Outcome, float, float]:
        """Return the outcome with scores of about 1, and their origin and unit."""
        return outcome, 0.0, 1.0

    def _has_prior(self) -> bool:
        """Tell whether the panel predicts for class shares of its own."""
        return False

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._full_estimator())
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.positive_only = inner.input_tags.positive_only
        return tags

    def _check_params(self) -> None:
        estimator, (kind, method) = self._full_estimator(), self._needs
        needs = ("get_params", "__sklearn_tags__", method)
        if (
            isinstance(estimator, type)
            or not all(hasattr(estimator, name) for name in needs)
            or get_tags(estimator).estimator_type != get_tags(self).estimator_type
        ):
            raise TypeError(f"estimator must be None or {kind}; got {estimator!r}.")
        check_int(self.n_features, "n_features", low=1)
        check_n_jobs(self.n_jobs)
        check_seed(self.random_state)

    def _takes_nan(self) -> bool:
        # A pipeline's tags do not tell that it imputes, so in `fit` it decides itself.
        return super()._takes_nan() or self._had_nan_

    def _fit(self, rows: Rows) -> None:
        is_forced = covariate_mask(self)
        size = min(int(self.n_features), len(is_forced))
        check_size(
            size, "features in a panel", slow=100, most=1000, advice="Lower n_features."
        )
        rng = as_generator(self.random_state)
        seed = int(rng.integers(2**32))
        if isinstance(self.random_state, Integral):
            seed = int(self.random_state) % 2**32
        X, scaling = rows.by_row, rows.standardization
        full = FullModel(self, rows, seed)
        seen, held_out = full.held_out_means(rng)
        outcome, origin, unit = self._in_units(rows.outcome)

        def means_of(X: Matrix) -> FloatArray:
            return (full.means(X) - origin) / unit

        with single_threaded_blas():
            synthetic = SyntheticRows(X, scaling.means, scaling.sds, rng)
            n_forced = int(is_forced.sum())
            formula = project(means_of, outcome, synthetic, scaling, is_forced, size)
            Z = scaling.apply(X[:, formula.columns], formula.columns)
            if len(seen):
                means = (held_out - origin) / unit
                formula = shrink_to_held_out(formula, outcome, Z[seen], means, n_forced)
            # A model that was not told of the covariates shrinks them as it does genes.
            if not full.forces(is_forced):
                weights = refit_to_outcome(formula, outcome, Z, n_forced).weights
                formula = formula._replace(weights=weights)
            # Undo any priors of the full model's own, before the panel's is applied.
            if self._has_prior() and not full.is_ours:
                formula = refit_to_outcome(formula, outcome, Z, 0)

        if not self._has_prior():
            self._log_prior_ratio_ = self._log_prior_ratio_ + full.shift
        self.estimator_ = full.fitted
        order = np.argsort(formula.columns)
        self._columns_ = formula.columns[order]
        self._means_ = scaling.means[self._columns_]
        self._weights_ = unit * formula.weights[:, order] / scaling.sds[self._columns_]
        self._intercepts_ = origin + unit * formula.intercepts
        self._had_nan_ = has_nan(X)
        self.path_ = {
            "feature": np.array(design_names(self), dtype=object)[formula.columns],
            "forced": is_forced[formula.columns],
            "n_features": np.cumsum(~is_forced[formula.columns]),
            "share": formula.shares,
        }

    def _scores(self, X: Matrix) -> FloatArray:
        """Return the formula's scores of checked rows, by row and output."""
        # Unlike BLAS, this sums each row alike, whatever rows come with it.
        linear = np.einsum("ij,kj->ik", self._centred(X), self._weights_)
        return linear + self._intercepts_

    def _link_scores(self, X: Matrix) -> FloatArray:
        return self._scores(X).T

    def _formula(self) -> tuple[FloatArray, FloatArray]:
        """Return coefficients of the panel's columns, and intercepts, by predictor."""
        coef = np.zeros((len(self._weights_), self._width))
        coef[:, self._columns_] = self._weights_
        at_means = self._intercepts_ + self._log_prior_ratio_
        intercept = at_means - self._weights_ @ self._means_
        if adaptation := self._adaptation:
            coef, intercept = adaptation.formula(coef, intercept)
        if len(coef) == 2:  # The log odds of the second class
            coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
        return coef[:, self._columns_], intercept

    def _centred(self, X: Matrix) -> FloatArray:
        values = X[:, self._columns_]
        values = values.toarray() if sparse.issparse(values) else values
        return np.subtract(filled(values, self._means_), self._means_, order="C")

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        start = self._intercepts_ + self._log_prior_ratio_
        for row in rows:
            by_feature = np.zeros((len(start), self._width))
            by_feature[:, self._columns_] = self._weights_ * self._centred(row)
            yield Terms(start, by_feature)

    def _own_columns(self) -> tuple[Coding, FloatArray, Any]:
        """Return the coding of the panel's own columns, their means and names."""
        coding, support = coding_of(self), self.get_support(indices=True)
        means, names = self._means_, getattr(self, "feature_names_in_", None)
        positions = np.searchsorted(support, coding.positions).tolist()
        if (adaptation := self._adaptation) and adaptation.centring:
            factors, offsets = Centring(**adaptation.centring).by_column()
            means = (means + offsets[self._columns_]) / factors[self._columns_]
        names = None if names is None else names[support]
        return Coding(len(support), positions, coding.levels), means, names

    def summary(self, *, pos_label: Any = None) -> dict[str, NDArray[Any]]:
        """Return the formula as a table, for ``pd.DataFrame``.

        Its weights are shrunk for prediction, and are no effects to report.

        Parameters
        ----------
        pos_label : label, default=None
            The class whose log odds it gives. None is the second of two, or all.

        Returns
        -------
        table : dict of ndarray
            The "feature", for a level its "reference", for a classifier the "class",
            whether it is "forced", its weight "coef", and the formula's "intercept".
        """
        check_is_fitted(self)
        predictors, sign, classes = self._predictors_of(pos_label)
        coef, intercept = self._formula()
        places, features = np.indices((len(predictors), coef.shape[1])).reshape(2, -1)
        coding, columns = coding_of(self), self._columns_[features]
        table = {"feature": np.array(design_names(self), dtype=object)[columns]}
        if coding.positions:
            table["reference"] = coding.references()[columns]
        if classes is not None:
            table["class"] = classes[places]
        forced = self.path_["feature"][self.path_["forced"]]
        table["forced"] = np.isin(table["feature"], forced)
        table["coef"] = sign * coef[predictors[places], features]
        return table | {"intercept": sign * intercept[predictors[places]]}

    def get_support(self, indices: bool = False) -> BoolArray | IntArray:
        """Return the panel's columns, forced ones included.

        Parameters
        ----------
        indices : bool, default=False
            Whether to return indices and not a mask.

        Returns
        -------
        support : ndarray
            A mask of shape (n_columns,), or the indices in rising order.
        """
        check_is_fitted(self)
        if indices:
            return self._columns_[self._columns_ < self.n_features_in_]
        return np.isin(np.arange(self.n_features_in_), self._columns_)
