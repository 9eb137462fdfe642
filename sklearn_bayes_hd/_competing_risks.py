"""Several causes of an event, each with a survival model of its own."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._base import BaseModel, BaseSurvival
from ._input import (
    as_frame,
    column_values,
    read_survival,
    read_times,
    read_weights,
    unmasked,
    warn_if_misaligned,
)
from ._memory import batches
from ._numerics import ignore_underflow
from ._outcomes import concordance
from ._typing import BoolArray, FloatArray, IntArray, Matrix
from ._warnings import muted
from ._wrapped import fit_with_groups, take_rows, transformed, unwrap
from .ensemble import AutoBayesSurvival

_MOST_CAUSES = 20


def _inner_has(method: str) -> Callable[["CompetingRisks"], bool]:
    return lambda self: hasattr(self._template(), method)


class CompetingRisks(BaseModel):
    """The risk of each of several causes, of which the first to occur ends a row.

    A clone of `estimator` models each cause's hazard, with the other causes censored.
    Aalen and Johansen's formula joins them. Read more in the :ref:`manual
    <competing_risks>`.

    Parameters
    ----------
    estimator : estimator, default=None
        One of this package's survival models, or a pipeline that ends in one. None is
        :class:`AutoBayesSurvival`.

    Attributes
    ----------
    causes_ : ndarray of shape (n_causes,)
        The causes in y, in rising order and without 0.
    estimators_ : list of estimator
        Each cause's fit. Its effects are log cause-specific hazard ratios.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all are strings.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import CompetingRisks, VotingGibbsSurvival
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(90, 5)), np.c_[np.arange(90) % 3, rng.random(90)]
    >>> model = CompetingRisks(VotingGibbsSurvival(random_state=0)).fit(X, y)
    >>> model.predict_incidence(X[:4], times=[0.2, 0.4, 0.6]).shape
    (4, 2, 3)
    """

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        tags.target_tags.required = True
        return tags

    def _template(self) -> Any:
        return AutoBayesSurvival() if self.estimator is None else self.estimator

    def _check_params(self) -> None:
        model = self._template()
        if not isinstance(
            model[-1] if isinstance(model, Pipeline) else model, BaseSurvival
        ):
            raise TypeError(
                "estimator must be a survival model of this package, or a pipeline "
                f"that ends in one; got {model!r}."
            )

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
    ) -> Self:
        """Fit each cause. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data, as `estimator` takes them.
        y : array-like of shape (n_samples, 2), or structured array
            The causes as whole numbers, with 0 for censored, and the times.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient, for `estimator`.
        cohorts : array-like of shape (n_samples,), default=None
            Each row's hospital, batch or platform, for `estimator`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._check_params()
        warn_if_misaligned(X, y)
        self._fit((X, y, groups, cohorts))
        return self

    def _fit(self, study: Any) -> None:
        X, y, groups, cohorts = study
        time, cause = read_causes(y)
        causes = np.unique(cause[cause > 0])
        if not len(causes):
            raise ValueError(f"y holds no event: all {len(time)} causes are 0.")
        estimators = [clone(self._template()) for _ in causes]
        for estimator, own in zip(estimators, causes, strict=True):
            fit_with_groups(estimator, X, _record(cause == own, time), groups, cohorts)
        self.causes_, self.estimators_ = causes, estimators
        self._event_times_ = [np.unique(time[cause == own]) for own in causes]
        self._sealed()

    @property
    def n_features_in_(self) -> int:
        return self.estimators_[0].n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.estimators_[0].feature_names_in_

    def predict(self, X: Matrix) -> FloatArray:
        """Return each cause's log hazard ratio to an average training row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.

        Returns
        -------
        risk : ndarray of shape (n_samples, n_causes)
            The risk scores, in the order of ``causes_``.
        """
        check_is_fitted(self)
        return np.column_stack([each.predict(X) for each in self.estimators_])

    @ignore_underflow
    def predict_incidence(self, X: Matrix, times: ArrayLike) -> FloatArray:
        """Return the probability that each cause has ended a row by each time.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.
        times : float or array-like of shape (n_times,)
            In the units of the training times. A time past the last follow-up gets
            the last value, with a warning.

        Returns
        -------
        incidence : ndarray of shape (n_samples, n_causes, n_times)
            The cumulative incidences, in the order of ``causes_``.
        """
        check_is_fitted(self)
        times = read_times(times)
        model, steps = unwrap(self.estimators_[0])
        # This checks the rows and the times, once for all causes and batches.
        n_rows = len(model.predict_survival(transformed(steps, X), times.max()))
        own_times = [each[each <= times.max()] for each in self._event_times_]
        grid = np.unique(np.concatenate(own_times))
        incidence = np.zeros((n_rows, len(self.causes_), len(times)))
        for rows in batches(n_rows, len(grid) * len(own_times)):
            is_all = rows == slice(0, n_rows)
            part = X if is_all else take_rows(X, np.arange(n_rows)[rows])
            hazards = np.zeros((rows.stop - rows.start, len(own_times), 1 + len(grid)))
            for k, own in enumerate(own_times):
                steps = 1 + np.searchsorted(grid, own)
                hazards[:, k, steps] = _hazards(self.estimators_[k], part, own)
            hazards /= hazards.sum(axis=1, keepdims=True).clip(1)
            # F_k(t) = sum over s <= t of S(just before s) hazard_k(s)
            free = np.cumprod((1 - hazards.sum(axis=1, keepdims=True)).clip(0), axis=2)
            hazards[:, :, 1:] *= free[:, :, :-1]
            passed = np.searchsorted(grid, times, side="right")
            incidence[rows] = np.cumsum(hazards, axis=2)[:, :, passed].clip(max=1)
        return incidence

    def predict_survival(self, X: Matrix, times: ArrayLike) -> FloatArray:
        """Return the probability of no event of any cause by each time.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to predict.
        times : float or array-like of shape (n_times,)
            As for :meth:`predict_incidence`.

        Returns
        -------
        survival : ndarray of shape (n_samples, n_times)
            One less the sum of the incidences.
        """
        return (1 - self.predict_incidence(X, times).sum(axis=1)).clip(0)

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean of the causes' concordances, with the other causes censored.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Test rows.
        y : array-like of shape (n_samples, 2), or structured array
            Their causes and times. A cause that they lack is left out.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.

        Returns
        -------
        score : float
            1 if higher risks always have their events first, and 0.5 by chance.
        """
        risks, (time, cause) = self.predict(X), read_causes(y)
        check_consistent_length(risks, time)
        warn_if_misaligned(X, y)
        events = cause == self.causes_[:, None]
        seen = np.flatnonzero(events.any(axis=1)) if events.any() else [0]
        weights = (
            None if sample_weight is None else read_weights(sample_weight, len(time))
        )
        scores = [concordance(time, events[k], risks[:, k], weights) for k in seen]
        return float(np.mean(scores))

    @available_if(_inner_has("for_cohort"))
    def for_cohort(self, name: Any) -> Self:
        """Return a fitted copy for the rows of one training cohort.

        Parameters
        ----------
        name : object
            One of the `cohorts` that ``fit`` was given.

        Returns
        -------
        model : CompetingRisks
            A copy that has each cause's ``for_cohort``.
        """
        check_is_fitted(self)
        return self._with(estimators_=[e.for_cohort(name) for e in self.estimators_])

    @available_if(_inner_has("for_new_cohort"))
    def for_new_cohort(self, X: Matrix, y: ArrayLike) -> Self:
        """Return a fitted copy for the cohort that X comes from, in its own units.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows of the new cohort.
        y : array-like of shape (n_samples, 2), or structured array
            Their causes and times.

        Returns
        -------
        model : CompetingRisks
            A copy that has each cause's ``for_new_cohort``.
        """
        check_is_fitted(self)
        warn_if_misaligned(X, y)
        time, cause = read_causes(y)
        estimators = [
            each.for_new_cohort(X, _record(cause == own, time))
            for each, own in zip(self.estimators_, self.causes_, strict=True)
        ]
        return self._with(estimators_=estimators)


def _hazards(estimator: Any, X: Matrix, event_times: FloatArray) -> FloatArray | float:
    """Return each row's chance of the event at each time, if it has lasted so long."""
    if not len(event_times):
        return 0.0
    model, steps = unwrap(estimator)
    with muted():
        after = model.predict_survival(transformed(steps, X), event_times)
    before = np.column_stack([np.ones(len(after)), after[:, :-1]])
    return (1 - after / before.clip(1e-300)).clip(0)


def _record(event: BoolArray, time: Any) -> NDArray[Any]:
    fields = [("event", bool), ("time", time.dtype)]
    return np.asarray(np.rec.fromarrays([event, time], dtype=fields))


def read_causes(y: Any) -> tuple[FloatArray, IntArray]:
    """Return each row's time, and its cause or 0. The columns may be in any order."""
    if (frame := as_frame(y)) is not None:
        columns = [column_values(frame, j) for j in range(frame.shape[1])]
    elif getattr(getattr(y, "dtype", None), "names", None):
        columns = [unmasked(y[name]) for name in y.dtype.names]
    else:
        columns = list(np.atleast_2d(np.transpose(unmasked(y))))
    codes = [_as_codes(column) for column in columns]
    fitting = {j: each for j, each in enumerate(codes) if each is not None}
    if len(columns) != 2 or not fitting:
        raise ValueError(
            "y must have two columns without gaps: the cause, as a whole number from 1 "
            f"to {_MOST_CAUSES} or 0 for censored, and the time. Convert text, as by "
            "status.map({'alive': 0, 'relapse': 1, 'dead': 2})."
        )
    # Times may be small whole numbers too, but are seldom 0, and run higher.
    j = min(fitting, key=lambda j: (fitting[j].min(), fitting[j].max()))
    return read_survival(_record(fitting[j] > 0, columns[1 - j]))[0], fitting[j]


def _as_codes(column: NDArray[Any]) -> IntArray | None:
    is_code = column.dtype.kind in "biufO" and {*column.tolist()} <= {
        *range(_MOST_CAUSES + 1)
    }
    return column.astype(np.intp) if is_code and len(column) else None
