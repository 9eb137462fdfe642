"""What every model has: a fit that is all or nothing, and a stored format."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, get_tags
from sklearn.utils.validation import check_is_fitted

from .._input import (
    check_column_count,
    check_column_names,
    chosen_columns,
    column_labels,
    evaluate_selectors,
    flatten_rounding_noise,
    read_groups,
    read_numbers,
    read_weights,
    warn_if_misaligned,
    warn_if_rows_are_copied,
)
from .._numerics import ignore_underflow
from .._outcomes import Outcome
from .._rows import Profile, Rows, warn_of_oddities, wild_rows
from .._typing import FloatArray, Matrix
from ._stored import check_stored_indices

# Raise this, and extend `_migrate`, when the meaning of fitted state changes.
FORMAT_VERSION = 4


class BaseModel(BaseEstimator, ABC):
    """An estimator defined by `_fit`.

    Every fitted attribute, private ones too, ends in an underscore and holds only
    arrays, numbers, strings, lists and dicts with string keys.
    """

    _outcome: ClassVar[type[Outcome]]
    # Dense features of these types reach `_fit` without a copy.
    _other_dtypes: ClassVar[tuple[type, ...]] = ()
    _drops_wild_rows: ClassVar[bool] = False
    # Parameters newer than format 1, at the values that keep an older
    # estimator's meaning. Each class lists only its own.
    _added_parameters: ClassVar[dict[str, Any]] = {}

    @abstractmethod
    def _check_params(self) -> None:
        """Raise if a parameter is invalid, whatever the data."""

    @abstractmethod
    def _fit(self, rows: Rows) -> None:
        """Set the fitted attributes."""

    def _remember(self, rows: Rows) -> None:
        """Keep what prediction needs to know of X and y, before `_fit`."""
        check_column_count(self, rows.X.shape[1], reset=True)

    def _warn_of_fit(self, rows: Rows) -> None:
        """Warn of whatever a finished fit shows to be amiss. Overrides call this."""

    def _held_out_means(self, rows: Rows) -> FloatArray | None:
        """Return what a panel may use in place of cross-validating this model.

        That is the expected targets of these rows, by output and row, from fits that
        lacked the row. NaN stands for an unknown one, and no rows for no need.
        """
        return None

    def _check_features(self, X: Matrix, *, reset: bool) -> Matrix:
        """Return `X` as a dense array, or as a canonical CSR or CSC array of floats."""
        check_column_names(self, X, reset=reset)
        numbers = read_numbers(
            X,
            estimator=self,
            dtypes=(np.float64, np.float32, *self._other_dtypes),
            allow_nan=self._takes_nan(),
        )
        check_column_count(self, numbers.shape[1], reset=reset)
        return flatten_rounding_noise(numbers) if reset else numbers

    def _new_outcome(self, y: NDArray[Any]) -> Outcome:
        """Return the outcome of new rows, coded as that of the training rows was."""
        return self._outcome.of(y)

    def _takes_nan(self) -> bool:
        return get_tags(self).input_tags.allow_nan

    @ignore_underflow
    def _check_new_rows(self, X: Matrix) -> Matrix:
        check_is_fitted(self)
        X = self._check_features(X, reset=False)
        if hasattr(self, "_profile_"):  # Fits from before format 3 have none.
            Profile(**self._profile_).warn_if_unlike(X)
        return X

    def _inspect(self, rows: Rows) -> None:
        """Warn of odd training values, and keep what tells odd new ones."""
        is_wild = wild_rows(rows)
        covariates = {}
        if getattr(self, "always_include", None) is not None:
            names, is_forced = (
                column_labels(self),
                chosen_columns(self, "always_include"),
            )
            covariates = {j: names[j] for j in np.flatnonzero(is_forced).tolist()}
        warn_of_oddities(
            rows, is_wild, covariates, drops_wild_rows=self._drops_wild_rows
        )
        self._profile_ = Profile.of(rows, is_wild)._asdict()

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Fit the model. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            The class labels, or a regressor's outcomes.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._check_and_fit(X, y)

    @ignore_underflow
    def _check_and_fit(
        self,
        X: Matrix,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        self._check_params()
        draft = self._draft()
        target = self._outcome.read(y, draft)
        evaluate_selectors(draft, X)
        features = draft._check_features(X, reset=True)
        check_consistent_length(features, target)
        for name, given in {
            "y": y,
            "groups": groups,
            "sample_weight": sample_weight,
        }.items():
            warn_if_misaligned(X, given, name)
        names = None if groups is None else read_groups(groups, len(target))
        rows = Rows(features, self._outcome.of(target), groups=names, given=X)
        if sample_weight is not None:
            rows = self._weighted(
                rows, target, read_weights(sample_weight, len(target))
            )
        if groups is None and 4 * features.shape[1] >= len(target):
            warn_if_rows_are_copied(self, rows.copies, rows.y)
        if not get_tags(self).input_tags.categorical:
            draft._inspect(rows)
        self.__dict__ = draft._fit_checked(rows).__dict__
        self._warn_of_fit(rows)
        return self

    def _weighted(self, rows: Rows, y: NDArray[Any], weights: FloatArray) -> Rows:
        """Return the rows as if those of weight 0 had not been given."""
        if np.all(weights == 1):
            return rows
        rows = replace(rows, weights=weights)
        if weights.all():
            return rows
        kept = np.flatnonzero(weights)
        outcome = self._outcome.of(y[kept])
        return replace(rows.take(kept), outcome=outcome, is_kept=weights > 0)

    @ignore_underflow
    def _fit_checked(self, rows: Rows) -> Self:
        """Fit in place, with no warning about the data or the chains."""
        self._remember(rows)
        self._fit(rows)
        self._format_version_ = FORMAT_VERSION
        return self

    def _draft(self) -> Self:
        """Return a stand-in with the same parameters and no fitted state."""
        draft = object.__new__(type(self))
        draft.__dict__ = {k: v for k, v in vars(self).items() if not k.endswith("_")}
        return draft

    @classmethod
    def _declarations(cls, name: str) -> list[Any]:
        """Return what this class and each of its bases lists as its own `name`."""
        return [vars(base)[name] for base in cls.__mro__ if name in vars(base)]

    def _migrate(self, version: int) -> None:
        """Convert fitted state from an older format. An override calls its parent."""

    def _check_stored(self) -> None:
        """Raise if loaded state could lead a kernel astray. Overrides call this too."""
        if hasattr(self, "_profile_"):
            columns = Profile(**self._profile_).columns
            check_stored_indices(columns, "the profile", below=self.n_features_in_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for defaults in self._declarations("_added_parameters"):
            state = defaults | state
        super().__setstate__(state)
        if not any(name.endswith("_") for name in state):
            return
        version = state.get("_format_version_")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, but this "
                f"release reads formats up to {FORMAT_VERSION}. Upgrade "
                "sklearn-bayes-hd."
            )
        try:
            if self._format_version_ < FORMAT_VERSION:
                self._migrate(self._format_version_)
                self._format_version_ = FORMAT_VERSION
            self._check_stored()
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            self.__dict__.clear()
            raise ValueError(
                f"This stored {type(self).__name__} is damaged: {error}."
            ) from error
