"""What the pool and the panel have in common."""

from typing import Self

from numpy.typing import ArrayLike

from .._base import CohortModel
from .._typing import Matrix


class EnsembleModel(CohortModel):
    """An estimator that fits others in inner folds."""

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        cohorts: ArrayLike | None = None,
    ) -> Self:
        """Fit the model. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data. NaN means that nothing is known of an entry. A panel takes
            it if its `estimator` does.
        y : array-like of shape (n_samples,) or (n_samples, 2)
            The class labels, the outcomes, or the events and times.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient, litter or family. A group stays in one inner fold, and
            the more alike its rows are, the less each counts. So do the copies of a
            row, and without groups its near-copies. A panel passes groups to every
            model and splitter in its `estimator` that takes them.
        cohorts : array-like of shape (n_samples,), default=None
            Each row's hospital, batch or platform. Patients are then compared only
            within a cohort, and predictions are for a row of an unknown one.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._check_and_fit(X, y, groups=groups, cohorts=cohorts)
