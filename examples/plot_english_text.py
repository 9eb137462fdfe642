"""
Predicting English text from up to 20 characters
================================================

Is the next character a vowel, a consonant or a gap between words? Every context of up
to ``order`` characters gets coefficients, and
:class:`~sklearn_bayes_hd.CompressedInteractionLogistic` merges those that the training
text cannot tell apart. This example follows an experiment in the slides on Longhai Li's
thesis (University of Toronto, 2007), on a part of Python's own manual.
"""

import re
import time
import warnings
from itertools import product
from pydoc_data.topics import topics

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from sklearn_bayes_hd import CompressedInteractionLogistic
from sklearn_bayes_hd.datasets import make_windows

FULL_SIZE = False

n_train, n_test = (1_000, 2_910) if FULL_SIZE else (400, 1_000)
orders = range(1, 21) if FULL_SIZE else [1, 2, 3, 5, 10, 20]
# Every run takes the same number of steps, so that the times can be compared.
n_warmup, n_draws = (100, 400) if FULL_SIZE else (50, 100)
chain = {"n_chains": 1, "n_warmup": n_warmup, "n_draws": n_draws}

text = re.sub("[^a-z]+", " ", (topics["objects"] + topics["execmodel"]).lower())
kinds = ["gap" if c == " " else "vowel" if c in "aeiou" else "consonant" for c in text]
X, y = make_windows(kinds[: n_train + n_test + 20], 20)
X, X_test, y, y_test = X[:n_train], X[n_train:], y[:n_train], y[n_train:]


def measure(prior, compress, order):
    model = CompressedInteractionLogistic(
        order, structure="sequence", coef_prior=prior, compress=compress, **chain
    )
    start = time.process_time()
    # One short chain is enough to compare scores, though not to report the scales.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.set_params(random_state=0).fit(X, y)
    fitted = time.process_time()
    proba = model.predict_proba(X_test)
    return {
        "prior": prior,
        "compress": compress,
        "order": order,
        "parameters per class": model.n_groups_,
        "training seconds": fitted - start,
        "prediction seconds": time.process_time() - fitted,
        "error rate": np.mean(model.classes_[proba.argmax(axis=1)] != y_test),
        "log loss": log_loss(y_test, proba),
    }


runs = product(["cauchy", "gaussian"], [True, False], orders)
results = pd.DataFrame([measure(*run) for run in runs])
at_20 = results.set_index(["order", "prior", "compress"]).loc[20]
print(at_20.round(3).astype(object).T)


def plot(ax, column):
    for (prior, compress), run in results.groupby(["prior", "compress"]):
        style = ("C0" if prior == "cauchy" else "C1") + ("o-" if compress else "x:")
        label = f"{prior.title()}, {'compressed' if compress else 'original'}"
        ax.plot(run["order"], run[column], style, markersize=4, label=label)
    ax.set(xlabel="order", ylabel=column, xticks=[1, 5, 10, 15, 20])


# %%
# Parameters
# ----------
# Long contexts occur once each, so every further order adds a pattern for each training
# window. The groups stop short of twice the number of windows.

sizes = results.pivot_table("parameters per class", "order", "compress")
_, axes = plt.subplots(1, 2, figsize=(8, 3.5), layout="constrained")
axes[0].plot(sizes[False], "kx:", label="original")
axes[0].plot(sizes[True], "ko-", markersize=4, label="compressed")
axes[0].set(ylabel="parameters per class")
axes[0].legend()
axes[1].plot(sizes[True] / sizes[False], "ko-", markersize=4)
axes[1].set(ylabel="compressed / original", ylim=(0, 1.05))
plt.setp(axes, xlabel="order", xticks=[1, 5, 10, 15, 20])

# %%
# Time
# ----
# At high orders, compression shortens training. Prediction takes longer, since it must
# split the sums.

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), layout="constrained")
plot(axes[0], "training seconds")
plot(axes[1], "prediction seconds")
axes[0].legend()

# %%
# Scores
# ------
# Compression leaves the model as it is, so the scores differ only by Monte Carlo error.
# An order that is higher than needed does little harm.

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), layout="constrained")
plot(axes[0], "error rate")
plot(axes[1], "log loss")
axes[1].legend()

plt.show()
