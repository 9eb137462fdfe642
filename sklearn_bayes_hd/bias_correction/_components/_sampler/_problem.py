"""What all chains of one fit of the mixture share."""

import numpy as np

from ...._mcmc import Arrays
from ...._typing import IntArray, Matrix
from ..._binary._lattice import Lattice
from ..._shared._screening import Discards
from .._factor._surrogate import Surrogate
from .._factor._tables import exact_factor, guess_tables, with_error_grid
from ._state import MixtureState, pad_rows

VARIABLES = ("labels", "theta", "log_alphas")
# A steep factor needs a finer surrogate, but confines a chain to few of its nodes.
_REFINEMENT = 4
_FEW_ROWS = 80  # up to here the finer one costs little anyway
# Above this the exact factor, whose cost is quadratic, outweighs all other work.
_MANY_ROWS = 1500


class Problem:
    """The kept features, the classes and the prior, as all chains of a fit see them."""

    def __init__(
        self,
        features: Matrix,
        y: IntArray,
        alpha_prior: tuple[float, float],
        discards: Discards,
    ) -> None:
        self.rows, self.y, self.k = pad_rows(features, y), y, features.shape[1]
        self.alpha_prior, self.discards = alpha_prior, discards
        self.lattice = Lattice(*np.bincount(y).tolist())
        self.totals = self.rows[:, : self.k + 1].sum(axis=0, dtype=np.intp)
        self.is_tall = discards.total > 0 and y.size > _MANY_ROWS
        if discards.total:
            guess = guess_tables(self.lattice, discards)
            self._fine_tables = with_error_grid(guess, _REFINEMENT)
            if self.is_tall:
                # Over so narrow a posterior, the guess's error is nearly constant.
                self._tables = guess
            elif discards.n_tied and y.size <= max(2 * discards.n_tied, _FEW_ROWS):
                # Ties give the factor peaks that a coarse surrogate would miss.
                self._tables = self._fine_tables
            else:
                self._tables = with_error_grid(guess, 1)

    def new_surrogate(self, refined: bool) -> Surrogate | None:
        """Return the adjustment factor and its surrogate, for one chain's use."""
        if not self.discards.total:
            return None
        tables = self._fine_tables if refined else self._tables
        return Surrogate(exact_factor(self.lattice, self.discards), tables)

    def start(self) -> Arrays:
        """Return the variables of a state whose components are the classes."""
        shape, scale = self.alpha_prior
        return {
            "labels": self.y.astype(np.uint8),
            "theta": (self.totals + 1) / (self.y.size + 2),
            "log_alphas": np.full(2, np.log(scale) - np.log(shape)),
        }

    def open(self, variables: Arrays, surrogate: Surrogate | None) -> MixtureState:
        """Return a state that updates `variables` in place."""
        arrays = (variables[name] for name in VARIABLES)
        return MixtureState(self.rows, self.alpha_prior, surrogate, *arrays)
