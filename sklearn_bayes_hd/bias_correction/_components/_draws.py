"""The mixture's stored draws, and the posterior of phi that each implies."""

from typing import NamedTuple, Self

import numpy as np

from ..._mcmc import Arrays
from ..._typing import FloatArray, IntArray
from .._binary._lattice import ColumnLikelihood, Lattice
from ._sampler._state import LOG_ALPHA_LIMITS


class Draws(NamedTuple):
    """The stored draws of all chains. The last feature is the response."""

    sizes: FloatArray  # (2, n_draws), by component
    ones: FloatArray  # (k + 1, 2, n_draws)
    alpha: FloatArray  # (k + 1, 1, n_draws)
    theta: FloatArray  # (k + 1, 1, n_draws)

    @classmethod
    def gather(cls, chains: list[Arrays], n: int, totals: IntArray) -> Self:
        """Join the chains' draws, for `n` cases with `totals` ones in each feature."""
        size, ones, theta, log_alphas = (
            np.concatenate([chain[name] for chain in chains]).T.astype(np.float64)
            for name in ("size", "ones", "theta", "log_alphas")
        )
        alphas = np.exp(np.clip(log_alphas, *LOG_ALPHA_LIMITS))
        return cls(
            np.array([n - size, size]),
            np.stack([totals[:, None] - ones, ones], axis=1),
            np.repeat(alphas, [totals.size - 1, 1], axis=0)[:, None],
            theta[:, None],
        )

    def beta_parameters(self) -> tuple[FloatArray, FloatArray]:
        """Return the two parameters of phi's Beta posterior, each shaped as `ones`."""
        return (
            self.ones + self.alpha * self.theta,
            (self.sizes - self.ones) + self.alpha * (1 - self.theta),
        )

    def with_mean_theta(self) -> Self:
        """Replace each feature's theta by its mean given the labels and alpha.

        A new row's probability is linear in each theta, so this changes no
        expectation. It removes noise that would grow with the number of features.
        """
        theta = self.theta.copy()
        ones, sizes = self.ones.astype(np.intp), self.sizes.astype(np.intp)
        for d in range(theta.shape[2]):
            lattice = Lattice(*sizes[:, d].tolist())
            likelihood = ColumnLikelihood(lattice, ones[:-1, :, d].T)
            theta[:-1, 0, d] = likelihood(self.alpha[0, 0, d])[1]
        return self._replace(theta=theta)
