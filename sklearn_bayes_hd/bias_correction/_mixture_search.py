"""Finding the modes of the mixture's posterior, during warm-up.

Data with more than two clusters has several. So has a steep adjustment factor, which
ties alpha to the table of labels against classes: neither moves without the other.
"""

import numpy as np

from .._mcmc import Arrays
from ._mixture_problem import Problem, copy_arrays
from ._mixture_sampler import exact_log_likelihood, plain_step
from ._surrogate import Surrogate

# The modes that are hard to reach lie below the prior's mode of log alpha.
_LOG_ALPHA_SPAN = 4.0
# One draw's log-likelihood is a noisy measure of its mode, so rivals get a wide margin.
_MARGIN, _MAX_MODES = 30.0, 4
_ROUNDS, _POLISHES = 10, 3


class ModeSearch:
    """Short runs from the classes, each with its own first alpha."""

    def __init__(
        self,
        problem: Problem,
        surrogate: Surrogate | None,
        bit_generator: np.random.BitGenerator,
    ) -> None:
        self._problem, self._surrogate = problem, surrogate
        self._rng = np.random.Generator(bit_generator)
        self._best_by_table: dict[tuple[int, int], tuple[float, Arrays]] = {}

    def restart(self) -> None:
        """Make one more run."""
        variables = self._problem.start()
        variables["log_alphas"][0] -= self._rng.uniform(0, _LOG_ALPHA_SPAN)
        self._run(variables)

    def modes(self) -> list[Arrays]:
        """Return the variables at the best few modes, highest first."""
        # Jumps go by the differences between modes, so each has to be typical.
        for _ in range(_POLISHES):
            for variables in self._leaders():
                self._run(copy_arrays(variables))
        return self._leaders()

    def _run(self, variables: Arrays) -> None:
        """Move from `variables`, and keep the end if it is the best of its table."""
        state = self._problem.open(variables, self._surrogate)
        plain_step(state, self._rng.bit_generator, _ROUNDS)
        height = exact_log_likelihood(state)
        size, ones = state.counts()
        table = size, int(ones[-1])
        if table not in self._best_by_table or height > self._best_by_table[table][0]:
            self._best_by_table[table] = height, variables

    def _leaders(self) -> list[Arrays]:
        found = sorted(self._best_by_table.values(), key=lambda mode: -mode[0])
        return [v for height, v in found[:_MAX_MODES] if height > found[0][0] - _MARGIN]
