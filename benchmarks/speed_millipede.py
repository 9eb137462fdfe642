"""Monte Carlo error of inclusion probabilities for the time spent, beside millipede.

Both sample the same model. The score is the variance across seeds, summed over the
features, times the CPU seconds of one run; lower is better. `make bench-millipede`
installs the peer in an environment of its own.
"""

import numpy as np
import pandas as pd
import torch
from millipede import BernoulliLikelihoodVariableSelector
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import VotingGibbsClassifier

from .common import load_sets, print_table, timed

N_SEEDS = 8
EXPECTED_SIZE = 5
PRECISION = 1 / 2.5**2


def ours(X, y, seed):
    return (
        VotingGibbsClassifier(
            subset_prior="bernoulli",
            coef_scale=2.5,
            n_warmup=300,
            n_draws=1000,
            inclusion_prob=EXPECTED_SIZE / X.shape[1],
            random_state=seed,
        )
        .fit(X, y)
        .inclusion_probabilities_
    )


def millipede(X, y, seed):
    frame = pd.DataFrame(np.column_stack([X, y])).add_prefix("x")
    selector = BernoulliLikelihoodVariableSelector(
        frame,
        frame.columns[-1],
        S=EXPECTED_SIZE,
        tau=PRECISION,
        tau_intercept=PRECISION,
    )
    selector.run(T=10_000, T_burnin=1_000, verbosity=None, seed=seed)
    return selector.pip.to_numpy()


def replicate(sampler, X, y):
    """Return the mean over seeds, its variance, and the CPU seconds of a run."""
    runs, seconds = timed(lambda: [sampler(X, y, seed) for seed in range(N_SEEDS)])
    return np.mean(runs, axis=0), np.var(runs, axis=0, ddof=1), seconds / N_SEEDS


def compare(name, X, y):
    X = scale(X[:, np.ptp(X, axis=0) > 0].astype(np.float64))
    y = np.unique(y, return_inverse=True)[1]
    mean, variance, seconds = replicate(ours, X, y)
    peer_mean, peer_variance, peer_seconds = replicate(millipede, X, y)
    score, peer_score = variance.sum() * seconds, peer_variance.sum() * peer_seconds
    # If both are unbiased, the squared differences add up to about this.
    chance = (variance + peer_variance).sum() / N_SEEDS
    difference = mean - peer_mean
    return (
        *(name, seconds, peer_seconds, f"{score:.2g}", f"{peer_score:.2g}"),
        *(round(peer_score / score), abs(difference).max()),
        np.sum(difference**2) / chance,
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        print_table(
            f"Inclusion probabilities over {N_SEEDS} seeds",
            [
                *("set", "our CPU s", "millipede's", "our score", "millipede's"),
                *("times lower", "largest difference", "squared, over chance"),
            ],
            [compare(k, *v) for k, v in load_sets("wide", ["alon", "singh"]).items()],
        )
