"""Standardized columns and their kernel. No y is in them, so all folds share them."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._memory import batches
from .._rows import standardization_of
from .._tasks import raise_if_stopped
from .._typing import FloatArray, IntArray, Matrix
from ._dense import diagonalize
from ._linear_operators import Dense, Design, less_means, scaled

_KEPT_VALUES = 2**21
# Beyond this, a fit in single precision saves time. The penalties hide the error.
_EXACT_VALUES = 2**15
_MOST_COMPONENTS, _MOST_COMPONENT_VALUES = 1500, 2**23
_LEAST_SD, _LEAST_EIGENVALUE = 1e-300, 1e-10


class Table:
    """The columns of X that vary. Indexing gives some rows, with their own `center`.

    Z is the standard scores times `deviations`, the columns' prior sds, but without the
    columns where those are 0. With the `equal` ones, an average row has length 1.
    """

    def __init__(self, X: Matrix) -> None:
        means, sds, varies, known = standardization_of(X)
        self._X, self.rows, n_rows = X, np.arange(X.shape[0]), X.shape[0]
        self.columns = np.flatnonzero(varies & (sds > _LEAST_SD))
        self._means = self.center = means[self.columns]
        # The means in place of NaN add no variance.
        self.sds = (sds * np.sqrt(known / n_rows))[self.columns]
        # The whole study's size chooses the solver, so that all folds agree.
        most = min(_MOST_COMPONENTS, _MOST_COMPONENT_VALUES / n_rows)
        self.rotates = min(X.shape) <= most
        self._dtype = np.float32 if X.size > _EXACT_VALUES else np.float64
        is_small = n_rows * X.shape[1] <= _KEPT_VALUES
        self._kept = list(self._parts()) if is_small else []
        self.equal = np.ones(len(self.columns)) / np.sqrt(len(self.columns))
        is_wide = self.rotates and n_rows <= len(self.columns)
        self._kernel = _kernel(self._kept or self._parts()) if is_wide else None

    def __getitem__(self, rows: IntArray) -> Self:
        part = copy(self)
        part.rows = rows
        shares = np.ones((1, len(rows))) / len(rows)
        part.center = self._means + self.sds * part.correlate(shares)[0]
        return part

    def scaling(self, deviations: FloatArray) -> dict[str, Any]:
        """Return the arguments of `scaled` that give Z."""
        kept = np.flatnonzero(deviations > 0)
        columns, center = self.columns[kept], self.center[kept]
        factor = deviations[kept] / self.sds[kept]
        return {"columns": columns, "center": center, "factor": factor}

    def correlate(self, targets: FloatArray) -> FloatArray:
        """Return the targets' products with all rows' standard scores."""
        if self._kept:  # These parts hold the other rows too.
            n_rows = self._X.shape[0]
            targets = np.array([np.bincount(self.rows, t, n_rows) for t in targets])
        products = [part.correlate(targets) for part in self._kept or self._parts()]
        return np.hstack(products, dtype=float)

    def design(
        self, deviations: FloatArray, cohorts: IntArray | None = None
    ) -> tuple[Design, Callable[[FloatArray], FloatArray]]:
        """Return Z, and a function that turns coefficients on it into those of Z.

        If the table `rotates`, the first is Z's principal components, the least first.
        With `cohorts` their axes are those of the variation within cohorts.
        """
        kept = np.flatnonzero(deviations > 0)
        if self.rotates and len(self.rows) <= len(kept):
            kernel = less_means(self._own_kernel(deviations), cohorts).T
            lengths, vectors = _eigenvectors(less_means(kernel, cohorts))
            # Or rounding leaves a constant among them.
            vectors = less_means(vectors, cohorts)
            if cohorts is None:
                components = vectors * lengths
            else:  # The rows keep their cohorts' means.
                components = less_means(kernel @ vectors / lengths, None)
            return (
                Dense(components),
                lambda coef: (
                    self.correlate(coef / lengths @ vectors.T)[:, kept]
                    * deviations[kept]
                ),
            )
        # Among many rows a leverage can be nearer to 1 than single precision tells.
        dtype = np.float64 if self.rotates else self._dtype
        Z = scaled(self._X, self.rows, **self.scaling(deviations), dtype=dtype)
        if not self.rotates or not len(kept):
            return Z, np.asarray
        within = Z
        if cohorts is not None:
            within = Dense(less_means(Z.predict(np.eye(len(kept))).T, cohorts))
        _, axes = _eigenvectors(within.gram(axis=0))
        components = less_means(Z.predict(axes.T).T, None)
        return Dense(components), lambda coef: coef @ axes.T

    def _own_kernel(self, deviations: FloatArray) -> FloatArray:
        if deviations is self.equal and self._kernel is not None:
            return self._kernel[self.rows].take(self.rows, axis=1) / len(deviations)
        return _kernel(self._parts(deviations))

    def _parts(self, deviations: FloatArray | float = 1.0) -> Iterator[Design]:
        """Yield Z about all rows' means, in batches of columns that save memory."""
        factors = deviations / self.sds
        kept = np.flatnonzero(factors > 0)
        height = 0 if sparse.issparse(self._X) else len(self.rows)
        for some in batches(max(len(kept), 1), height):
            raise_if_stopped()
            own = kept[some]
            scaling = self.columns[own], self._means[own], factors[own]
            yield scaled(self._X, self.rows, *scaling, self._dtype)


def _kernel(parts: Iterable[Design]) -> FloatArray:
    return np.asarray(sum(part.gram(axis=1) for part in parts))


def _eigenvectors(gram: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the roots of the positive eigenvalues, and their vectors as columns."""
    vectors = np.ascontiguousarray(gram)
    eigenvalues = diagonalize(vectors)
    n_null = eigenvalues.searchsorted(_LEAST_EIGENVALUE)
    return np.sqrt(eigenvalues[n_null:]), vectors[n_null:].T
