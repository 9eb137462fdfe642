"""
Finding the relevant features among thousands
=============================================

Four of 5,000 columns decide the outcome, and there are 150 rows.
:class:`~sklearn_bayes_hd.VotingGibbsClassifier` says which columns those are, how sure
it is of each, and how large their effects may be.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.plotting import EffectDisplay, InclusionDisplay

FULL_SIZE = False

# %%
# The data
# --------
# Three effects are large. The fourth is too small to stand out from so much noise.

N_TRAIN, N_TEST, N_GENES = 150, 30, 50_000 if FULL_SIZE else 5000
truth = pd.Series({"gene17": 3.0, "gene512": -2.5, "gene2024": 2.0, "gene4096": 0.5})

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(N_TRAIN + N_TEST, N_GENES))).add_prefix("gene")
true_proba = expit(X[truth.index] @ truth).to_numpy()
y = np.where(rng.random(len(X)) < true_proba, "ill", "healthy")

model = VotingGibbsClassifier(random_state=0).fit(X[:N_TRAIN], y[:N_TRAIN])

# %%
# Which features?
# ---------------
# ``get_support`` selects those that are more likely in the model than not or, given
# ``fdr``, as many as that expected false discovery rate allows.

print("Above one half:", *X.columns[model.get_support()])
print("At a 10% false discovery rate:", *X.columns[model.get_support(fdr=0.1)])

InclusionDisplay.from_estimator(model, max_features=8)

# %%
# How large are their effects?
# ----------------------------
# An interval holds *if the feature is in the model*, so read it beside the inclusion
# probability. A column of noise that happens to fit has an interval away from zero too.

display = EffectDisplay.from_estimator(model, max_features=8)
true_effects = truth.reindex(display.table["feature"], fill_value=0)
display.ax_.plot(true_effects, range(len(true_effects)), "kx", label="Truth", zorder=4)
display.ax_.legend(loc="lower right")

# %%
# How sure is each prediction?
# ----------------------------
# These limits allow for doubt about both the features and their weights.

proba = model.predict_proba(X[N_TRAIN:])[:, 1]
order = np.argsort(proba)
lower, upper = model.predict_interval(X[N_TRAIN:], level=0.9)[order, 1].T

_, ax = plt.subplots(figsize=(8, 3), layout="constrained")
ax.vlines(range(N_TEST), lower, upper, linewidth=4, alpha=0.4, label="90% interval")
ax.plot(proba[order], "o", markersize=4, label="Prediction")
ax.plot(true_proba[N_TRAIN:][order], "kx", label="Truth")
ax.set(xlabel="New cases, by prediction", ylabel="Probability of illness", xticks=[])
ax.legend()

plt.show()
