"""What every model has: a fit that is all or nothing, and a stored format."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._input import (
    check_column_count,
    coding_of,
    read_design,
)
from .._numerics import ignore_underflow
from .._outcomes import Outcome
from .._rows import Profile, Rows, RowScaling
from .._typing import FloatArray, Matrix
from ._adaptation import Adaptation
from ._plain_state import plain_state, restore_requests
from ._stored import check_stored, state_checksum
from ._study import read_study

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
    # Parameters newer than format 1, at the values that keep an older
    # estimator's meaning. Each class lists only its own.
    _added_parameters: ClassVar[dict[str, Any]] = {}

    # Defaults for the models that do not take these parameters or set this state.
    always_include: Any = None
    blocks: Any = None
    categorical_features: Any = None
    _profile_: dict[str, Any] | None = None
    _log_prior_ratio_: Any = 0.0
    _row_scaling_: dict[str, Any] | None = None
    _adaptation_: dict[str, Any] | None = None

    @abstractmethod
    def _check_params(self) -> None:
        """Raise if a parameter is invalid, whatever the data."""

    @abstractmethod
    def _fit(self, rows: Rows) -> None:
        """Set the fitted attributes."""

    def _remember(self, rows: Rows) -> None:
        """Keep what prediction needs to know of X and y, before `_fit`."""
        if not hasattr(self, "n_features_in_"):  # A pool's member reads no table.
            check_column_count(self, rows.X.shape[1], reset=True)

    def _finish(self, rows: Rows) -> None:
        """Run after `_fit`, for steps that need the model's own predictions."""

    def _warn_of_fit(self, rows: Rows) -> None:
        """Warn of whatever a finished fit shows to be amiss. Overrides call this."""

    def _held_out_means(self, rows: Rows) -> FloatArray | None:
        """Return what a panel may use in place of cross-validating this model.

        That is the expected targets of these rows, by output and row, from fits that
        lacked the row. NaN marks a row that was never held out. An array with no rows
        means that the panel needs no shrinking, and None that it must cross-validate.
        """
        return None

    def _check_features(self, X: Matrix, *, reset: bool) -> Matrix:
        """Return the design: a dense array, or a canonical CSR or CSC one of floats."""
        dtypes = np.float64, np.float32, *self._other_dtypes
        return read_design(self, X, dtypes, allow_nan=self._takes_nan(), reset=reset)

    @property
    def _width(self) -> int:
        """The number of the design's columns."""
        return coding_of(self).width

    def _new_outcome(self, y: NDArray[Any]) -> Outcome:
        """Return the outcome of new rows, coded as that of the training rows was."""
        return self._outcome.of(y)

    def _takes_nan(self) -> bool:
        return get_tags(self).input_tags.allow_nan

    @property
    def _adaptation(self) -> Adaptation | None:
        """The adjustment of predictions for a known or unknown cohort, if any."""
        return Adaptation(**self._adaptation_) if self._adaptation_ else None

    def _scaled_rows(self, X: Matrix) -> Matrix:
        return RowScaling(**self._row_scaling_).apply(X) if self._row_scaling_ else X

    @ignore_underflow
    def _check_new_rows(self, X: Matrix) -> Matrix:
        """Return rows as the model is to see them. Warn if they are unlike its own."""
        check_is_fitted(self)
        X = self._scaled_rows(self._check_features(X, reset=False))
        if adaptation := self._adaptation:
            X = adaptation.columns(X)
        if self._profile_:
            Profile(**self._profile_).warn_if_unlike(
                X, expects_batches=bool(adaptation)
            )
        return X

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
    def _check_and_fit(self, X: Matrix, y: ArrayLike, **by_row: Any) -> Self:
        self._check_params()
        draft = self._draft()
        rows = read_study(draft, X, y, **by_row)
        draft._fit_checked(rows)
        draft._warn_of_fit(rows)  # Before the commit, since a warning may be an error.
        self.__dict__ = draft.__dict__
        return self

    @ignore_underflow
    def _fit_checked(self, rows: Rows) -> Self:
        """Fit in place, with no warning about the data or the chains."""
        self._remember(rows)
        self._fit(rows)
        self._finish(rows)
        return self._sealed()

    def _draft(self) -> Self:
        """Return a stand-in with the same parameters and no fitted state."""
        draft = self._with()
        draft.__dict__ = {k: v for k, v in vars(self).items() if not k.endswith("_")}
        return draft

    def _with(self, **attributes: Any) -> Self:
        """Return a shallow copy with other attributes. `copy` would run `_migrate`."""
        other = type(self).__new__(type(self))
        other.__dict__ = vars(self) | attributes
        return other

    @classmethod
    def _declarations(cls, name: str) -> list[Any]:
        """Return what this class and each of its bases lists as its own `name`."""
        return [vars(base)[name] for base in cls.__mro__ if name in vars(base)]

    def _migrate(self, version: int) -> None:
        """Convert fitted state from an older format. An override calls its parent."""

    def _check_stored(self) -> None:
        """Raise if loaded state could lead a kernel astray. Overrides call this too."""

    def _checksum(self) -> int:
        """Checksum only the private state, since users may edit public attributes."""
        own = {k: v for k, v in vars(self).items() if k[0] == k[-1] == "_"}
        return state_checksum(own | {"_checksum_": None})

    def _sealed(self) -> Self:
        """Mark the fitted state as finished."""
        self._format_version_ = FORMAT_VERSION
        self._checksum_ = self._checksum()
        return self

    def __getstate__(self) -> dict[str, Any]:
        return plain_state(self, super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        for defaults in self._declarations("_added_parameters"):
            state = defaults | state
        super().__setstate__(state)
        restore_requests(self)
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
                self._sealed()
            self._check_stored()
            check_stored(self._checksum_ == self._checksum(), "its checksum differs")
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            self.__dict__.clear()
            raise ValueError(
                f"This stored {type(self).__name__} is damaged: {error}."
            ) from error
