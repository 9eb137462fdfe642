"""The search for a good start that opens warm-up under the Cauchy prior."""

import numpy as np

from ..._mcmc import Arrays, copy_arrays
from ._moves import Sampler

_SHARE_OF_WARMUP = 0.48
_N_ROUNDS = 3
_FIRST_LIFT = 5.0


class Annealing:
    """Cool the sums from zero several times, and go on from the round that fits best.

    Under a small scale a chain is slow to find the few large sums, and then keeps the
    first set of them that fits passably. So in each round the log scales fall steadily
    from far above their start.
    """

    def __init__(self, sampler: Sampler, state: Arrays, n_warmup: int) -> None:
        self.sampler, self.state = sampler, state
        self.round_length = int(_SHARE_OF_WARMUP * n_warmup) // _N_ROUNDS
        self.n_steps = _N_ROUNDS * self.round_length
        self.best_log_likelihood = -np.inf
        self.best: Arrays = {}

    def step(self, index: int) -> float:
        """Take the chain's step of this index, and return the log-likelihood."""
        steps_left = self.round_length - index % self.round_length
        if steps_left == self.round_length:
            self.state["sums"][:] = 0
            self.sampler.refresh()
        lift = _FIRST_LIFT * steps_left / self.round_length
        log_likelihood = self.sampler.step(adapt=True, lift=lift)
        if steps_left == 1 and log_likelihood > self.best_log_likelihood:
            self.best_log_likelihood = log_likelihood
            self.best = copy_arrays(self.state)
        if index == self.n_steps - 1:
            while self.best:
                name, array = self.best.popitem()
                self.state[name][...] = array
            self.sampler.refresh()
        return log_likelihood
