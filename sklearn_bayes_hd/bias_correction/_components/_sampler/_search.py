"""Finding the modes of the mixture's posterior, during warm-up.

Data with more than two clusters has several. So has a steep adjustment factor, which
ties alpha to the table of labels against classes: neither moves without the other.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, logit, softmax

from ...._mcmc import Arrays, copy_arrays
from ...._typing import FloatArray, IntArray
from ..._binary._lattice import ColumnLikelihood, Lattice
from ..._binary._scores import distinct_counts
from .._factor._surrogate import Surrogate
from ._problem import Problem
from ._state import LOG_ALPHA_LIMITS
from ._step import Move, log_factor_of, surrogate_step

# The modes that are hard to reach lie below the prior's mode of log alpha.
_LOG_ALPHA_DROPS = (1.0, 5.0)
# A short run may end well below its mode, so rivals get a wide margin.
_MARGIN, _MAX_MODES = 30.0, 4
_HELD_ROUNDS, _ROUNDS, _POLISHES = 3, 10, 3


class Mode(NamedTuple):
    """Where a run ended. The last column of `ones` is the response."""

    variables: Arrays
    lattice: Lattice  # of the components
    ones: IntArray  # (2, k + 1), by component

    @property
    def alphas(self) -> FloatArray:
        return np.exp(np.clip(self.variables["log_alphas"], *LOG_ALPHA_LIMITS))

    def log_density(self, alpha_prior: tuple[float, float]) -> float:
        """Return the log posterior of labels and log alphas, but for the factor.

        Theta is integrated out: given theta, a large alpha looks better than it is.
        """
        (shape, scale), log_alphas = alpha_prior, self.variables["log_alphas"]
        total = betaln(self.lattice.n0 + 1, self.lattice.n1 + 1)
        total -= np.sum(shape * log_alphas + np.exp(np.log(scale) - log_alphas))
        for ones, alpha in zip(np.hsplit(self.ones, [-1]), self.alphas, strict=True):
            total += ColumnLikelihood(self.lattice, ones)(alpha)[0].sum()
        return float(total)

    def logit_theta_moments(self) -> FloatArray:
        """Return the conditional mean and sd of each feature's logit theta, (2, k)."""
        lattice, alpha = self.lattice, self.alphas[0]
        pairs, which = distinct_counts(self.ones[0, :-1], self.ones[1, :-1], lattice.n1)
        a, b = alpha * lattice.theta, alpha * (1 - lattice.theta)
        log_masses = np.log(lattice.weights) - 2 * betaln(a, b)
        for size, ones in zip((lattice.n0, lattice.n1), pairs[..., None], strict=True):
            log_masses = log_masses + betaln(a + ones, b + (size - ones))
        masses, values = softmax(log_masses, axis=1), logit(lattice.theta)
        mean = masses @ values
        return np.array([mean, np.sqrt(masses @ values**2 - mean**2)])[:, which]


class ModeSearch:
    """Short runs, each from its own first labels and alpha."""

    def __init__(
        self,
        problem: Problem,
        surrogate: Surrogate | None,
        bit_generator: np.random.BitGenerator,
    ) -> None:
        self._problem, self._surrogate = problem, surrogate
        self._rng = np.random.Generator(bit_generator)
        self._best_by_table: dict[tuple[int, int], tuple[float, Mode]] = {}

    def restart(self, index: int) -> None:
        """Make one more run: every fourth from the classes, the rest from noise."""
        variables = self._problem.start()
        if index % 4:
            variables["labels"][:] = self._rng.integers(2, size=self._problem.y.size)
            variables["log_alphas"][0] -= self._rng.uniform(*_LOG_ALPHA_DROPS)
            # Alpha would spring back at once if the labels had no time to suit it.
            state = self._problem.open(variables, self._surrogate)
            moves = Move.ALL - Move.ALPHAS
            surrogate_step(state, self._rng.bit_generator, _HELD_ROUNDS, moves)
        self._run(variables)

    def finish(self) -> tuple[Arrays, Arrays]:
        """Return the best mode's variables, and the arguments of `set_modes`."""
        # Jumps go by the differences between modes, so each has to be typical.
        for _ in range(_POLISHES):
            for mode in self._best_modes():
                self._run(copy_arrays(mode.variables))
        modes = self._best_modes()
        return modes[0].variables, {
            "labels": np.array([mode.variables["labels"] for mode in modes]),
            "log_alphas": np.array([mode.variables["log_alphas"][0] for mode in modes]),
            "moments": np.array([mode.logit_theta_moments() for mode in modes]),
        }

    def _run(self, variables: Arrays) -> None:
        """Move from `variables`, and keep the end if it is the best of its table."""
        problem = self._problem
        state = problem.open(variables, self._surrogate)
        surrogate_step(state, self._rng.bit_generator, _ROUNDS)
        size, ones = state.counts()
        counts = np.array([problem.totals - ones, ones], dtype=np.intp)
        lattice = Lattice(problem.y.size - size, size)
        mode = Mode(variables, lattice, counts)
        log_mass = mode.log_density(problem.alpha_prior)
        log_mass += log_factor_of(state, exact=not problem.is_tall)
        # A broad mode has many labellings, each less probable than a narrow one's.
        log_mass += state.label_entropy()
        # Which component comes first means nothing.
        table = min(zip((lattice.n0, lattice.n1), counts[:, -1].tolist(), strict=True))
        if table not in self._best_by_table or log_mass > self._best_by_table[table][0]:
            self._best_by_table[table] = log_mass, mode

    def _best_modes(self) -> list[Mode]:
        found = sorted(self._best_by_table.values(), key=lambda entry: -entry[0])
        floor = found[0][0] - _MARGIN
        return [mode for log_mass, mode in found[:_MAX_MODES] if not log_mass < floor]
