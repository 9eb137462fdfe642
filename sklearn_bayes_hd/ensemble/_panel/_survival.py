"""The prognosis that needs only a few columns."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base import BaseSurvival, survival_at
from ..._input import coding_of
from ..._outcomes import Survival
from ..._rows import Rows
from ..._typing import FloatArray, IntArray, Matrix
from ..._wrapped import transformed, unwrap
from .._survival import AutoBayesSurvival
from ._panel_model import PanelModel

_LEAST_PROBABILITY = 1e-7


class PanelSurvival(PanelModel, BaseSurvival):
    """A Cox formula on a few columns, a prognostic signature, from a model of all.

    This fits `estimator` on every column, and then finds the formula on `n_features`
    columns whose log hazard ratios are nearest to its own. The probability of no event
    is ``baseline_survival_ ** exp(X @ coef_ + intercept_)``. Read more in the
    :ref:`manual <panel>`.

    Parameters
    ----------
    estimator : survival model, default=None
        The full model, which must have ``predict_survival_function``. None means an
        :class:`AutoBayesSurvival`. To reuse a fitted one, wrap it in
        ``FrozenEstimator``.
    n_features : int, default=10
        The number of columns to choose, besides the forced ones. If fewer vary, all of
        those are taken.
    always_include : list of int, str or bool, or callable, default=None
        Indices, names, a mask or a selector of the columns that the panel must hold.
        They may be text or categories, with gaps.
    n_jobs : int or None, default=None
        The number of cores, for the full model's chains or folds.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the rows on which the formula is fitted, and `estimator` unless that has a
        seed of its own.

    Attributes
    ----------
    panel_ : PanelSurvival
        The same formula, on the columns of :meth:`get_support` alone.
    coef_ : ndarray of shape (n_columns,)
        The log hazard ratio for each unit of a column, and 0 outside the panel.
    intercept_ : float
        What gives an average training row a risk of 0.
    unique_times_ : ndarray of shape (n_unique_times,)
        The distinct training times, censored or not.
    baseline_survival_ : ndarray of shape (n_unique_times,)
        The probability of no event by each of them, at a risk of 0.
    path_ : dict of ndarray
        The panel in order of entry, as for :class:`PanelClassifier`.
    estimator_ : estimator
        The fitted full model.
    cohorts_ : ndarray of shape (n_cohorts,)
        The cohorts' names, if `fit` was given any.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_columns,)
        Their names, if X had names that are all strings.

    Examples
    --------
    >>> from sklearn_bayes_hd import PanelSurvival
    >>> from sklearn_bayes_hd.datasets import make_sparse_survival
    >>> X, y = make_sparse_survival(200, 300, random_state=0)
    >>> model = PanelSurvival(n_features=3, random_state=0).fit(X[:120], y[:120])
    >>> model.panel_.score(X[120:, model.get_support()], y[120:]) > 0.7
    True
    """

    _needs = "a survival model", "predict"

    def _full_estimator(self) -> Any:
        return AutoBayesSurvival() if self.estimator is None else self.estimator

    def _fit(self, rows: Rows) -> None:
        super()._fit(rows)
        assert isinstance(rows.outcome, Survival)
        self._intercepts_ = np.zeros(1)
        self._log_hazards_ = rows.outcome.risk_sets().log_hazards(self._risks(rows.X))

    @staticmethod
    def _means_from(outcome: Any, model: Any, X: Matrix) -> FloatArray:
        if isinstance(model, BaseSurvival):
            return PanelModel._means_from(outcome, model, X)
        # Another package's risks may be on any scale, but its curves tell the hazards.
        model, steps = unwrap(model)
        if not hasattr(model, "predict_survival_function"):
            raise TypeError(
                f"estimator must have predict_survival_function; got {model!r}."
            )
        times = np.quantile(outcome.time[outcome.event], np.linspace(0.2, 0.8, 7))
        curves = model.predict_survival_function(transformed(steps, X))
        survival = np.mean([curve(times.clip(*curve.domain)) for curve in curves], 1)
        survival = survival.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return np.log(-np.log(survival))[None]

    def _risks(self, X: Matrix) -> FloatArray:
        return self._scores(X)[:, 0]

    def _survival(self, X: Matrix, passed: IntArray) -> FloatArray:
        return survival_at(self._risks(X)[:, None] + self._log_hazards_[passed])

    @property
    def coef_(self) -> FloatArray:
        """The log hazard ratios, which are 0 outside the panel."""
        check_is_fitted(self)
        coef = np.zeros(self._width)
        coef[self._columns_] = self._formula()[0][0]
        return coding_of(self).effects(coef)

    @property
    def intercept_(self) -> float:
        """What gives an average training row a risk of 0."""
        check_is_fitted(self)
        return float(self._formula()[1][0])

    @property
    def baseline_survival_(self) -> FloatArray:
        """The probability of no event by each of ``unique_times_``, at a risk of 0."""
        check_is_fitted(self)
        return survival_at(self._own_log_hazards[self._passed(self.unique_times_)])

    @property
    def _own_log_hazards(self) -> FloatArray:
        return self._adaptation.log_hazards if self._adaptation else self._log_hazards_

    @property
    def panel_(self) -> Self:
        """The formula on the panel's columns alone, without the full model."""
        check_is_fitted(self)
        panel = type(self)(n_features=len(self._columns_))
        panel._follow_up_, panel._log_hazards_ = self._follow_up_, self._own_log_hazards
        panel._weights_, intercept = self._formula()
        coding, panel._means_, names = self._own_columns()
        panel.n_features_in_, panel.path_ = coding.n_inputs, self.path_
        if names is not None:
            panel.feature_names_in_ = names
        if coding.positions:
            panel._categories_ = [coding.positions, coding.levels]
        panel._intercepts_ = intercept + panel._weights_ @ panel._means_
        panel._columns_ = np.arange(len(self._columns_))
        panel.unique_times_ = self.unique_times_
        return panel._sealed()
