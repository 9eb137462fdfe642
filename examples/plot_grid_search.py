"""
Pipelines and grid searches
===========================

The estimators need no tuning, but they work in a :class:`~sklearn.pipeline.Pipeline`
and under :class:`~sklearn.model_selection.GridSearchCV` like any others. Two searches
show what the number of votes and the screening threshold do.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from sklearn_bayes_hd import BiasCorrectedNaiveBayes, VotingGibbsClassifier
from sklearn_bayes_hd.datasets import make_naive_bayes, make_sparse_logistic

FULL_SIZE = False
N_FOLDS = 10 if FULL_SIZE else 3

# %%
# The number of votes
# -------------------
# A step of the pipeline drops constant columns, and N draws each cast a hard vote. More
# votes are better on average, so the question is how few will do: each costs time at
# prediction. A share of votes can be zero, so use the Brier score and not the log loss.

X, y = make_sparse_logistic(300, 1000 if FULL_SIZE else 100, random_state=0)

votes = [1, 3, 7, 15, 51]
voting = VotingGibbsClassifier(voting="hard", random_state=0)
pipeline = Pipeline([("varying", VarianceThreshold()), ("model", voting)])
grid = {"model__n_votes": votes}
search = GridSearchCV(pipeline, grid, scoring="neg_brier_score", cv=N_FOLDS).fit(X, y)
print(search.best_params_)

_, ax = plt.subplots(figsize=(6, 3.2), layout="constrained")
ax.semilogx(votes, -search.cv_results_["mean_test_score"], "o-")
ax.set(xlabel="Votes, N", ylabel="Cross-validated Brier score")
ax.set_xticks(votes, votes)
ax.minorticks_off()

# %%
# The screening threshold
# -----------------------
# The classifier screens for itself, so no selector goes in front of it. Score by log
# loss, since accuracy does not see overconfidence. With the correction, keeping fewer
# features only loses information. Without it, the probabilities are also too extreme.

X, y = make_naive_bayes(200, 10_000 if FULL_SIZE else 3000, random_state=0)

grid = {"gamma": [0.02, 0.05, 0.1, 0.15, 0.2, 0.25], "correct_bias": [True, False]}
search = GridSearchCV(
    BiasCorrectedNaiveBayes(), grid, scoring="neg_log_loss", cv=N_FOLDS
).fit(X, y)
print(search.best_params_)

_, ax = plt.subplots(figsize=(6, 3.2), layout="constrained")
results = pd.DataFrame(search.cv_results_)
for corrected, rows in results.groupby("param_correct_bias", sort=False):
    label = "Corrected" if corrected else "Uncorrected"
    ax.plot(rows["param_gamma"], -rows["mean_test_score"], "o-", label=label)
ax.axhline(np.log(2), color="gray", linestyle=":", label="A coin")
ax.set(xlabel="Threshold of correlation, gamma", ylabel="Cross-validated log loss")
ax.legend()

plt.show()
