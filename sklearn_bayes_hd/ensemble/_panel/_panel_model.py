"""A panel, for any outcome."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._base import (
    BaseModel,
    CohortModel,
    Terms,
)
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
from ._answers import predictions
from ._full_model import FitSettings, FullModel
from ._projection import project, refit_to_outcome, shrink_to_held_out
from ._synthetic_rows import SyntheticRows


class PanelModel(CohortModel):
    """A subclass names its `_outcome`, and its default full model."""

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

    def _question(self) -> Callable[[Any, Matrix], FloatArray]:
        """Return a function of (model, X): the expected targets by output and row."""
        return predictions

    def _units(self, rows: Rows) -> tuple[float, float]:
        """Return an origin and a unit of the scores, in which they are about 1."""
        return 0.0, 1.0

    def _in_units(self, outcome: Outcome, origin: float, unit: float) -> Outcome:
        """Return the outcome on the scale that `_units` gave the scores."""
        return outcome

    def _has_prior(self) -> bool:
        """Tell whether the panel predicts for class shares of its own."""
        return False

    def _with_covariates(self, estimator: Any) -> Any:
        """Give the forced columns to a model of this package that has none."""
        if (
            isinstance(estimator, BaseModel)
            and vars(estimator).get("always_include", ()) is None
        ):
            return clone(estimator).set_params(always_include=self.always_include)
        return estimator

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._full_estimator())
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.positive_only = inner.input_tags.positive_only
        return tags

    def _check_params(self) -> None:
        check_int(self.n_features, "n_features", low=1)
        check_n_jobs(self.n_jobs)
        check_seed(self.random_state)

    def _check_estimator(self, kind: str, *methods: str) -> None:
        """Require an instance of a scikit-learn model, with these methods."""
        estimator = self._full_estimator()
        needs = ("get_params", "__sklearn_tags__", *methods)
        if (
            isinstance(estimator, type)
            or not all(hasattr(estimator, name) for name in needs)
            or get_tags(estimator).estimator_type != get_tags(self).estimator_type
        ):
            raise TypeError(f"estimator must be None or {kind}; got {estimator!r}.")

    def _takes_nan(self) -> bool:
        # A pipeline's tags do not tell that it imputes, so in `fit` it decides itself.
        return super()._takes_nan() or self._had_nan_

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
    ) -> Self:
        """Fit the full model, and then the panel.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_columns)
            Training data. It may hold NaN if `estimator` takes that.
        y : array-like of shape (n_samples,) or (n_samples, 2)
            The class labels, the outcomes, or the events and times.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient. They go to every model and splitter in `estimator` that
            takes groups, and a group stays in one inner fold. So do the copies of a
            row, and without groups its near-copies.
        cohorts : array-like of shape (n_samples,), default=None
            Each row's hospital, batch or platform. Patients are then compared only
            within a cohort, and predictions are for a row of an unknown one.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._check_and_fit(X, y, groups=groups, cohorts=cohorts)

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
        X, outcome, scaling = rows.by_row, rows.outcome, rows.standardization
        estimator = self._with_covariates(self._full_estimator())
        coding = coding_of(self)
        names = design_names(self) if coding.positions else []
        settings = FitSettings(rows, self._question(), seed, self.n_jobs, coding, names)
        full = FullModel(estimator, settings)
        seen, held_out = full.held_out_means(rng)
        origin, unit = self._units(rows)

        def means_of(X: Matrix) -> FloatArray:
            return (full.means(X) - origin) / unit

        with single_threaded_blas():
            synthetic = SyntheticRows(X, scaling.means, scaling.sds, rng)
            n_forced = int(is_forced.sum())
            formula = project(means_of, outcome, synthetic, scaling, is_forced, size)
            Z = scaling.apply(X[:, formula.columns], formula.columns)
            if len(seen):
                held_out = (held_out - origin) / unit
                formula = shrink_to_held_out(
                    formula, outcome, Z[seen], held_out, n_forced
                )
            observed = self._in_units(outcome, origin, unit)
            # A model that was not told of the covariates shrinks them as it does genes.
            if not full.forces(is_forced):
                weights = refit_to_outcome(formula, observed, Z, n_forced).weights
                formula = formula._replace(weights=weights)
            # Undo any priors of the full model's own, before the panel's is applied.
            if self._has_prior() and not full.is_ours:
                formula = refit_to_outcome(formula, observed, Z, 0)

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
        """Return the scores' coefficients of the panel's columns, and intercepts."""
        coef = np.zeros((len(self._weights_), self._width))
        coef[:, self._columns_] = self._weights_
        intercept = (
            self._intercepts_ - self._weights_ @ self._means_ + self._log_prior_ratio_
        )
        if adaptation := self._adaptation:
            coef, intercept = adaptation.formula(coef, intercept)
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
        coding, support, means = (
            coding_of(self),
            self.get_support(indices=True),
            self._means_,
        )
        positions = np.searchsorted(support, coding.positions).tolist()
        if (adaptation := self._adaptation) and adaptation.centring:
            factors, offsets = Centring(**adaptation.centring).by_column()
            means = (means + offsets[self._columns_]) / factors[self._columns_]
        names = (
            self.feature_names_in_[support]
            if hasattr(self, "feature_names_in_")
            else None
        )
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
        coef, intercept = (
            np.diff(v, axis=0) if len(v) == 2 else v for v in self._formula()
        )
        places, features = np.divmod(
            np.arange(len(predictors) * coef.shape[1]), coef.shape[1]
        )
        coding, columns = coding_of(self), self._columns_[features]
        table = {"feature": np.array(design_names(self), dtype=object)[columns]}
        if coding.positions:
            table["reference"] = coding.references()[columns]
        if classes is not None:
            table["class"] = classes[places]
        table["forced"] = np.isin(
            table["feature"], self.path_["feature"][self.path_["forced"]]
        )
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
