"""
The prior on subsets decides what irrelevant features cost
==========================================================

This example redraws figures 1 and 3 of Ng and Jordan (2001), from 100 training rows.
Under their *good* prior every number of relevant features is equally likely, and the
error hardly grows with the number of features. Under the *naive* prior each feature is
relevant with probability one half, and the error approaches that of guessing.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.datasets import make_sparse_logistic

FULL_SIZE = False

n_trials, n_test, n_steps = (50, 10_000, 150) if FULL_SIZE else (6, 1_000, 30)
n_train, widths, votes = 100, [3, 10, 100, 1_000], [1, 3, 7, 15]
priors = {"good": "uniform", "naive": "bernoulli"}
# Fifteen voters need only a short chain, which would warn of its Monte Carlo error.
warnings.simplefilter("ignore", ConvergenceWarning)


def errors_by_votes(X, y, **parameters):
    """Return the test error of the first 1, 2, ... voters."""
    model = VotingGibbsClassifier(
        intercept_scale=0.5,
        standardize=False,
        n_chains=1,
        n_warmup=n_steps,
        n_draws=n_steps,
        **parameters,
    ).fit(X[:n_train], y[:n_train])
    stages = model.staged_predict_proba(X[n_train:])
    return [np.mean(proba.argmax(axis=1) != y[n_train:]) for proba in stages]


def run_trial(n_relevant, seed):
    """Add irrelevant columns to one problem, so that only their number differs."""
    rng = np.random.default_rng(seed)
    scale = 5 / n_relevant
    settings = {"coef_scale": scale, "random_state": rng}
    relevant, y = make_sparse_logistic(
        n_train + n_test, n_relevant, n_informative=n_relevant, **settings
    )
    X = np.hstack([relevant, rng.normal(size=(len(y), max(widths)))])
    forced = {"always_include": range(n_relevant), "forced_scale": scale}
    told = errors_by_votes(relevant, y, **forced, **settings)
    errors = {"told": told[-1]}
    for name, prior in priors.items():
        errors[name] = [
            errors_by_votes(X[:, :width], y, n_votes=15, subset_prior=prior, **settings)
            for width in widths
        ]
    return errors


# %%
# More votes lower the error, though a quick run is too noisy to show it everywhere.
# The dotted line is a classifier that is told which features are relevant.

_, axes = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
for ax, n_relevant in zip(axes, (1, 3), strict=True):
    trials = [run_trial(n_relevant, seed) for seed in range(n_trials)]
    mean = {name: np.mean([t[name] for t in trials], axis=0) for name in trials[0]}
    for name, color in zip(priors, ("C0", "C1"), strict=True):
        for n, alpha in zip(votes, (0.25, 0.45, 0.7, 1), strict=True):
            label = f"{name} prior, N = {n}"
            ax.semilogx(widths, mean[name][:, n - 1], color, alpha=alpha, label=label)
    ax.axhline(mean["told"], color="black", linestyle=":", label="told which matter")
    ax.set(xlabel="features", title=f"{n_relevant} relevant")
    print(
        f"{n_relevant} relevant among {widths[-1]:,}, N = 15:",
        *(f"{name} {errors.flat[-1]:.3f}" for name, errors in mean.items()),
    )
axes[0].set(ylabel="error rate")
axes[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))

plt.show()
