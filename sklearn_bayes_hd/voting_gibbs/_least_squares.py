"""Rough linear fits on the design, for whatever guides or prepares a sampler."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from .._typing import FloatArray, IntArray
from ._design import Design

Singles = NDArray[np.float32]

_MOST_REGRESSED_OUT = 256
# Columns are held to about 1e-7, so a direction that is shorter than this is rounding.
_LEAST_LENGTH = 1e-5


class LeastSquares:
    """Standardized columns: the candidates, and then the forced ones.

    Vectors are rows of an array. Means are over the weighted rows, which count as `n`.
    """

    def __init__(
        self, design: Design, n_candidates: int, weights: FloatArray | None
    ) -> None:
        self.design, self.n_candidates = design, n_candidates
        weights = np.ones(design.n_rows) if weights is None else weights
        self.n = float(weights.sum())
        self.shares = weights / self.n
        self.forced = np.arange(n_candidates, len(design.starts))
        # The largest of p squared z-scores is near 2 log p by chance.
        self.significant = 2 * np.log(max(len(design.starts), 1)) + 8

    def centred(self, vectors: FloatArray | Singles) -> FloatArray:
        return vectors - (vectors @ self.shares)[:, None]

    def columns(self, columns: IntArray) -> FloatArray:
        return self.centred(self.design.standardized(columns))

    def variances(self, centred: FloatArray) -> FloatArray:
        return centred**2 @ self.shares

    def covariances(self, centred: FloatArray) -> Singles:
        """Return the covariance of each vector with every column."""
        return self.design.products(centred * self.shares)

    def basis(self, columns: IntArray) -> FloatArray:
        """Return uncorrelated vectors of variance 1 that span the columns."""
        if len(columns) == 0:
            return np.empty((0, self.design.n_rows))
        values = self.columns(columns)
        variances, axes = linalg.eigh((values * self.shares) @ values.T)
        is_real = variances > _LEAST_LENGTH**2
        return (axes[:, is_real] / np.sqrt(variances[is_real])).T @ values

    def residuals(self, centred: FloatArray, basis: FloatArray) -> FloatArray:
        return centred - ((centred * self.shares) @ basis.T) @ basis

    def forced_basis(self) -> FloatArray:
        """Span the forced columns, or as many as leave something to explain."""
        most = min(_MOST_REGRESSED_OUT, self.design.n_rows // 2)
        return self.basis(self.forced[:most])

    def stepwise(self, targets: FloatArray, most_steps: int) -> Iterator[Singles]:
        """Yield the candidates' correlations with what is left of each target.

        First the forced columns are regressed out. Then so is, at each step, the most
        correlated candidate, for as long as that is plainly more than chance.
        """
        basis, residuals = self.forced_basis(), self.centred(targets)
        for _ in range(most_steps + 1):
            residuals = self.residuals(residuals, basis)
            sds = np.sqrt(self.variances(residuals))[:, None]
            scaled = residuals / np.where(sds > 0, sds, 1)
            correlations = self.covariances(scaled)[:, : self.n_candidates]
            yield correlations
            strength = np.abs(correlations).max(axis=0)
            if self.n * strength.max(initial=0) ** 2 < self.significant:
                return
            new = self.residuals(self.columns(strength.argmax(keepdims=True)), basis)
            length = max(np.sqrt(self.variances(new)[0]), _LEAST_LENGTH)
            basis = np.vstack([basis, new / length])
