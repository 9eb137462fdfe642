"""Binarizing and screening, as the two models of binary features share them."""

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from ..._input import check_real
from ..._rows import take_columns
from ..._typing import IntArray, Matrix
from .._shared._columns import class_indicator, class_sums, column_blocks
from .._shared._screening import Discards, ScreeningMixin
from ._binarize import binarize, check_binary, count_positive, learn_thresholds
from ._scores import binary_scores


class BinaryScreeningMixin(ScreeningMixin):
    """Screening of binarized features against two classes.

    Call `_check_screening_params`, then `_screen` in `fit`. After that
    `_kept_columns` gives the features that the model sees, in `fit` or later.
    """

    binarize: float | str | None
    alpha_shape: float
    alpha_scale: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _check_screening_params(self) -> None:
        super()._check_screening_params()
        check_real(self.binarize, "binarize", also=("auto", None))
        check_real(self.alpha_shape, "alpha_shape", low=0)
        check_real(self.alpha_scale, "alpha_scale", low=0)

    def _screen(self, X: Matrix, y: IntArray) -> tuple[IntArray, Discards]:
        """Set `bin_thresholds_` and the attributes of screening.

        Returns every feature's counts of ones in each class, of shape (2, n_features),
        and the discards to condition on: none if `correct_bias` is false.
        """
        self._requires_binary_ = self.binarize is None
        learn = self.binarize == "auto"
        threshold = 0.0 if learn else float(self.binarize or 0)
        self.bin_thresholds_ = np.full(X.shape[1], threshold)
        ones = self._count_ones(X, y, learn=learn)
        return ones, self._select(binary_scores(ones, *np.bincount(y).tolist()))

    def _screen_without(
        self, X: Matrix, y: IntArray, ones: IntArray, sizes: IntArray
    ) -> tuple[IntArray, IntArray, IntArray]:
        """Screen again without the rows `X`; the thresholds never saw the classes.

        `ones` and `sizes` count all rows. Returns the kept features, their counts of
        ones and the class sizes, in the rows that are left.
        """
        ones = ones - self._count_ones(X, y)
        sizes = sizes - np.bincount(y, minlength=2)
        kept, *_ = self._choose(binary_scores(ones, *sizes.tolist()))
        return kept, ones[:, kept], sizes

    def _count_ones(self, X: Matrix, y: IntArray, *, learn: bool = False) -> IntArray:
        """Count each binarized column's ones by class; `learn` sets its threshold."""
        thresholds = self.bin_thresholds_
        if not sparse.issparse(X) and not thresholds.any():
            ones = count_positive(X, y, if_binary=learn or self._requires_binary_)
            if ones is not None:
                return ones
        if self._requires_binary_:
            check_binary(X)

        ones = np.empty((2, X.shape[1]), dtype=np.int64)
        indicator = class_indicator(y, 2, np.int32)
        for columns, block in column_blocks(X):
            if learn:
                thresholds[columns] = learn_thresholds(block)
            binary = binarize(block, thresholds[columns])
            ones[:, columns] = class_sums(indicator, binary)
        return ones

    def _binarized(self, X: Matrix, columns: IntArray) -> Matrix:
        return binarize(take_columns(X, columns), self.bin_thresholds_[columns])

    def _kept_columns(self, X: Matrix) -> Matrix:
        """Binarize the kept columns: a uint8 ndarray, or CSC array if `X` is sparse.

        The sparse result may hold stored zeros.
        """
        if self._requires_binary_:
            check_binary(X)
        return self._binarized(X, self._kept_)
