"""
Fine-mapping a trait
====================

Three of 600 markers affect a trait, and each is nearly a copy of its neighbours. A scan
of single markers shows broad peaks. :class:`~sklearn_bayes_hd.VotingGibbsRegressor`
tells how many signals there are, and narrows each to a few markers.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_selection import f_regression

from sklearn_bayes_hd import VotingGibbsRegressor
from sklearn_bayes_hd.datasets import make_sparse_regression
from sklearn_bayes_hd.plotting import CredibleSetDisplay

# %%
# The data
# --------
# The three markers explain 40% of the trait's variance in 500 people.

genotypes, trait, truth = make_sparse_regression(
    500,
    600,
    sparse_share=0.4,
    correlation=0.997,
    genotypes=True,
    return_params=True,
    random_state=1,
)
X = pd.DataFrame(genotypes).add_prefix("snp")

# %%
# Credible sets
# -------------
# ``dense_scale=0`` says that all of the genetic effect is due to a few markers. Each
# set holds one of them with a probability of at least 95%. So a set can miss: here the
# neighbours of marker 374 happen to fit the trait far better than it does.

model = VotingGibbsRegressor(dense_scale=0, random_state=0).fit(X, trait)

print("The causes:", *X.columns[truth.support])
for found in model.credible_sets(X):
    print(f"{found['probability']:.0%}:", *found["names"])

# %%
# Beside a scan
# -------------
# Dotted lines mark the true causes. Where the data cannot tell neighbours apart, they
# share the probability.

_, (above, below) = plt.subplots(2, figsize=(8, 6), sharex=True, layout="constrained")
above.scatter(range(600), -np.log10(f_regression(X, trait)[1]), s=8, color="grey")
above.set(ylabel="$-\\log_{10} p$ of each marker alone")
above.spines[["top", "right"]].set_visible(False)
CredibleSetDisplay.from_estimator(model, X, ax=below)
for ax in (above, below):
    for position in truth.support:
        ax.axvline(position, color="black", linestyle=":", linewidth=1, zorder=0)

plt.show()
