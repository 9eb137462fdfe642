"""The regressor that needs only a few columns."""

from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted

from ..._base import BaseRegressor
from ..._numerics import ignore_underflow
from ..._outcomes import Outcome
from ..._rows import standardization_of
from ..._typing import FloatArray, Matrix
from ...voting_gibbs import VotingGibbsRegressor
from ._panel_model import PanelModel
from ._plain_model import plain_model

_MOST_UNITS = 8.0


class PanelRegressor(PanelModel, BaseRegressor):
    """A linear formula on a few columns, such as an age clock, from a model of all.

    This fits `estimator` on every column, and then finds the formula on `n_features`
    columns whose predictions are nearest to its own. Read more in the
    :ref:`manual <panel>`.

    Parameters
    ----------
    estimator : regressor, default=None
        The full model. None means a :class:`VotingGibbsRegressor`. To reuse a fitted
        one, wrap it in ``FrozenEstimator``.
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
    panel_ : LinearRegression
        The formula, on the columns of :meth:`get_support` alone, in their order in X
        and in their own units. It can be used and stored without this package. With
        categorical covariates it is a ``Pipeline`` that codes them first.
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
    >>> import numpy as np
    >>> from sklearn_bayes_hd import PanelRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(80, 200))
    >>> y = rng.normal(50 + 6 * X[:, 7] - 3 * X[:, 42])
    >>> model = PanelRegressor(n_features=2, random_state=0).fit(X, y)
    >>> model.get_support(indices=True), model.panel_.coef_.round()
    (array([ 7, 42]), array([ 6., -3.]))
    """

    def _full_estimator(self) -> Any:
        return VotingGibbsRegressor() if self.estimator is None else self.estimator

    def _in_units(self, outcome: Outcome) -> tuple[Outcome, float, float]:
        # Without the extremes, where a typing error would be.
        values = np.unique(outcome.y)
        usual = values[len(values) // 10 : len(values) - len(values) // 10]
        (origin,), (unit,), *_ = standardization_of(usual[:, None])
        # Clipped, or a typing error would decide a covariate's weight.
        y = ((outcome.y - origin) / unit).clip(-_MOST_UNITS, _MOST_UNITS)
        return outcome.of(y), origin, unit

    # Made on demand, so that a stored fit does not depend on scikit-learn's version.
    @property
    def panel_(self) -> Any:
        """The formula on the panel's columns, as a plain scikit-learn model."""
        check_is_fitted(self)
        (coef,), (intercept,) = self._formula()
        return plain_model(LinearRegression(), coef, intercept, *self._own_columns())

    @ignore_underflow
    def predict(self, X: Matrix) -> FloatArray:
        """Return the formula's prediction.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_columns)
            Rows with all the columns. NaN is read as the column's mean in training.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predicted outcomes.
        """
        X = self._check_new_rows(X)
        return self._adapted_means(X, self._scores(X)[:, 0])
