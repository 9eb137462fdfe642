"""
How many votes are enough?
==========================

A vote of N posterior draws approaches the Bayes optimal classifier, and its excess
error falls about as 1/N. This example redraws figure 2 of Ng and Jordan (2001), on a
model whose posterior is known exactly. The label is 1 where x is above an unknown
threshold, and is then flipped with probability 0.2.
:func:`~sklearn_bayes_hd.metrics.voting_error` gives the error of a vote without
simulating it.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import softmax

from sklearn_bayes_hd.metrics import expected_error_rate, voting_error

FULL_SIZE = False

n_trials = 5_000 if FULL_SIZE else 500
noise, n_test = 0.2, 40
rng = np.random.default_rng(0)


def chances_above_threshold(n_train):
    """Return the posterior P(x > threshold) of new rows, pooled over the trials."""
    chances = []
    for threshold in rng.random(n_trials):
        x = np.sort(rng.random(n_train))
        y = (x >= threshold) ^ (rng.random(n_train) < noise)
        # The posterior of the threshold is flat between neighbouring values of x.
        edges = np.r_[0, x, 1]
        extra_flips = np.r_[0, np.cumsum(2 * y - 1)]
        mass = softmax(
            np.log(np.diff(edges)) + extra_flips * np.log(noise / (1 - noise))
        )
        chances.append(np.interp(rng.random(n_test), edges, np.r_[0, np.cumsum(mass)]))
    return np.concatenate(chances).clip(max=1)


def with_noise(probability):
    return noise + (1 - 2 * noise) * probability


def soft_error(size, n_votes):
    """Each voter says on which side of its own threshold the row lies."""
    return with_noise(voting_error(chances[size], n_votes))


def hard_error(size, n_votes):
    """Each voter draws a label, noise and all."""
    return voting_error(with_noise(chances[size]), n_votes)


sizes = [1, 2, 5, 10, 20, 30, 50]
chances = {size: chances_above_threshold(size) for size in sizes}
optimum = {size: with_noise(expected_error_rate(chances[size])) for size in sizes}
errors = {"soft": soft_error, "hard": hard_error}

# %%
# Error against the size of the training set
# ------------------------------------------
# One voter is clearly worse than the optimum, and 51 can hardly be told from it.

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, (voting, error) in zip(axes, errors.items(), strict=True):
    for n in (1, 7, 51):
        ax.plot(sizes, [error(size, n) for size in sizes], ".-", label=f"N = {n}")
    ax.plot(sizes, optimum.values(), "k:", label="Bayes optimal")
    ax.set(xlabel="training rows", title=f"{voting} votes")
    print(f"{voting}, from 10 rows:", *(f"{error(10, n):.3f}" for n in (1, 7, 51)))
print(f"The optimum from 10 rows: {optimum[10]:.3f}")
axes[0].set(ylabel="error rate")
axes[0].legend()

# %%
# Excess error against the number of votes
# ----------------------------------------
# As in the paper, the lines are fitted without N = 1. Hard votes start higher and at
# first fall faster, because they must also outvote the noise in their own labels.

votes = np.arange(1, 52, 2)
_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, size in zip(axes, (10, 50), strict=True):
    for (voting, error), color in zip(errors.items(), ("C0", "C1"), strict=True):
        excess = np.array([error(size, n) for n in votes]) / optimum[size] - 1
        slope, intercept = np.polyfit(np.log(votes[1:]), np.log(excess[1:]), 1)
        print(f"{voting}, from {size} rows: slope {slope:.2f}")
        line = np.exp(intercept) * votes**slope
        ax.loglog(votes, excess, ".", color=color)
        ax.loglog(votes, line, color=color, label=f"{voting}: slope {slope:.2f}")
    ax.set(xlabel="votes, N", title=f"{size} training rows")
    ax.legend()
axes[0].set(ylabel="excess error, relative to the optimum")

plt.show()
