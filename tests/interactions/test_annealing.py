"""The search for a start."""

import numpy as np

from sklearn_bayes_hd.interactions._sampler._annealing import Annealing


class ScriptedSampler:
    """Count steps in the sums, and leave the latest step's index in the scales."""

    def __init__(self, state, log_likelihoods):
        self.state, self.log_likelihoods, self.lifts = state, log_likelihoods, []

    def refresh(self):
        self.refreshed_at = self.state["sums"].copy()

    def step(self, adapt, lift):
        index = len(self.lifts)
        self.state["sums"] += 1
        self.state["log_scales"][:] = index
        self.lifts.append(lift)
        return self.log_likelihoods[index]


def test_rounds_start_afresh_and_the_best_ending_is_kept():
    state = {"sums": np.zeros(1), "log_scales": np.zeros(1)}
    sampler = ScriptedSampler(state, [-1, -9, -8, -5, -2, -6])
    annealing = Annealing(sampler, state, n_warmup=15)
    for index in range(annealing.n_steps):
        annealing.step(index)
    assert (state["sums"], state["log_scales"]) == (2, 3)
    assert sampler.refreshed_at == 2
    assert sampler.lifts == sampler.lifts[:2] * 3
    assert sampler.lifts[0] > sampler.lifts[1] > 0
