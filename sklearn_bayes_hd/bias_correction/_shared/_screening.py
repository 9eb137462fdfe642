"""Choosing features by their scores, for every screened classifier."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._input import check_bool, check_int, check_real
from ..._memory import batches
from ..._rows import take_columns
from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from ._prevalidation import Folds, Relatives, inner_folds

_DEFAULT_K = 100
_COLDEST = 1e-100  # log-likelihoods over the temperature must stay finite


class Discards(NamedTuple):
    """What is known of the features that screening dropped.

    With c the square root of `threshold`, the adjustment factor is
    ``P(score < c)**n_below * P(score == c)**n_tied * P(score <= c)**n_at_most``.
    At c = 0, `n_below` is 0.
    """

    threshold: Fraction
    n_below: int = 0
    n_tied: int = 0
    n_at_most: int = 0

    @property
    def total(self) -> int:
        """The number of discards; at 0 the adjustment factor is 1."""
        return self.n_below + self.n_tied + self.n_at_most


NO_DISCARDS = Discards(Fraction(1))


class Scores(NamedTuple):
    """The squared scores of all features, with the means to order them reliably."""

    squared: FloatArray
    #: Gives the squared score of the feature at a rank, 0 being the highest.
    at_rank: Callable[[int], Fraction]
    #: Gives -1, 0 or 1 per feature: below, tied with or above a squared threshold.
    compare: Callable[[Fraction], NDArray[np.int8]]
    #: False for the features that the model ignores: never kept, never counted.
    eligible: BoolArray


class ScreeningMixin:
    """The parameters, selection rule and fitted attributes of screening."""

    k: int | str
    gamma: float | None
    correct_bias: bool
    n_discarded: int
    temperature: float | str
    temperature_: float
    n_features_in_: int
    scores_: FloatArray
    _kept_: IntArray
    _other_dtypes: ClassVar[tuple[type, ...]] = (
        np.bool_,
        np.uint8,
        np.int8,
        np.int32,
        np.int64,
    )

    def fit(self, X: Matrix, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Fit the model. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            The class labels.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient, litter or family. ``temperature="auto"`` keeps a group
            in one inner fold, and counts rows that are alike for less.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._check_and_fit(X, y, groups=groups)  # type: ignore[attr-defined]

    def get_support(self, indices: bool = False) -> BoolArray | IntArray:
        """Get the features that screening kept.

        Parameters
        ----------
        indices : bool, default=False
            Whether to return column indices in place of a mask.

        Returns
        -------
        ndarray
            A mask of shape (n_features,), or the kept indices in increasing order.
        """
        check_is_fitted(self)
        if indices:
            return self._kept_.copy()
        mask = np.zeros(self.scores_.size, dtype=bool)
        mask[self._kept_] = True
        return mask

    @property
    def feature_importances_(self) -> FloatArray:
        """The scores of the kept features, and 0 for the others."""
        return np.where(self.get_support(), self.scores_, 0.0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = True
        return tags

    def _kept_columns(self, X: Matrix) -> Matrix:
        """Return the kept features as the model sees them; sparse ones as CSC."""
        return take_columns(X, self._kept_)

    def _kept_batches(self, X: Matrix, width: int) -> Iterator[Matrix]:
        """Yield `_kept_columns` in batches, given the work on a row. Sparse is CSR."""
        parts = batches(X.shape[0], max(width, self._kept_.size))
        if sparse.issparse(X):
            kept = self._kept_columns(X).tocsr()
            return (kept[rows] for rows in parts)
        return (self._kept_columns(X[rows]) for rows in parts)

    def _check_screening_params(self) -> None:
        check_int(self.k, "k", low=1, also=("auto", "all"))
        check_real(self.gamma, "gamma", low=0, high=1, closed="both", also=(None,))
        check_bool(self.correct_bias, "correct_bias")
        check_int(self.n_discarded, "n_discarded", low=0)
        check_real(self.temperature, "temperature", low=_COLDEST, also=("auto",))

    def _select(self, scores: Scores) -> Discards:
        """Set the attributes of screening, and return what to condition on."""
        self._kept_, discards, self.gamma_ = self._choose(scores)
        self.scores_ = np.sqrt(scores.squared)
        self.correct_bias_ = bool(self.correct_bias)
        return discards if self.correct_bias else NO_DISCARDS

    def _choose(self, scores: Scores) -> tuple[IntArray, Discards, float]:
        """Return the features to keep, the discards and the threshold in effect."""
        limit = int(scores.eligible.sum())
        if not isinstance(self.k, str):
            limit = min(limit, int(self.k))
        elif self.k == "auto" and self.gamma is None:
            limit = min(limit, _DEFAULT_K)

        if self.gamma is not None:
            gamma = Fraction(str(self.gamma))  # the decimal, not its nearest float
            kept, discards = _select_above(scores, gamma**2, int(self.n_discarded))
            if kept.size <= limit:
                return kept, discards, float(gamma)
        kept, discards = _select_best(scores, limit, int(self.n_discarded))
        return kept, discards, float(np.sqrt(float(discards.threshold)))

    def _inner_folds(
        self, y: IntArray, relatives: Relatives, keys: FloatArray
    ) -> Folds | None:
        """Return the folds that prevalidate the temperature, or None if none can.

        Prevalidation corrects for selection, and has to see every feature to do so.
        """
        if not self.correct_bias or self.n_discarded or not self._kept_.size:
            return None
        return inner_folds(y, relatives, keys, self._kept_.size)

    def _migrate(self, version: int) -> None:
        super()._migrate(version)  # type: ignore[misc]
        if version < 2:
            self.correct_bias_ = bool(self.correct_bias)


def _select_above(
    scores: Scores, threshold: Fraction, n_unseen: int
) -> tuple[IntArray, Discards]:
    kept = np.flatnonzero(scores.compare(threshold) > 0)
    if kept.size == scores.squared.size:
        # Nothing shows that the earlier selector cut as low as this threshold.
        threshold = scores.at_rank(kept.size - 1)
    n_dropped = int(scores.eligible.sum()) - kept.size
    return kept, Discards(threshold, n_at_most=n_dropped + n_unseen)


def _select_best(scores: Scores, k: int, n_unseen: int) -> tuple[IntArray, Discards]:
    threshold = scores.at_rank(max(k - 1, 0))
    side = scores.compare(threshold)
    above = np.flatnonzero(side > 0)
    tied = np.flatnonzero((side == 0) & scores.eligible)
    kept = np.sort(np.concatenate([above, tied[: k - above.size]]))

    n_tied = above.size + tied.size - k
    n_below = int(np.sum((side < 0) & scores.eligible))
    if np.any(side < 0):
        return kept, Discards(threshold, n_below + n_unseen, n_tied)
    return kept, Discards(threshold, n_below, n_tied, n_at_most=n_unseen)
