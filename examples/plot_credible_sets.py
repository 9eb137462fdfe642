"""
Credible sets among correlated genes
====================================

Neighbouring genes rise and fall together, and three of 2,000 change the risk of a
disease. The data cannot always tell a gene from its neighbours, so they share its
probability. A credible set gathers them into one finding. See :ref:`findings`.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd.plotting import CredibleSetDisplay, EffectDisplay

# %%
# The data
# --------
# Each gene has a correlation of 0.97 with the one before it. Smoking matters too, and
# is forced into every model.

N_PATIENTS, N_GENES, CORRELATION = 300, 2000, 0.97
truth = pd.Series({"gene350": 1.8, "gene1000": -1.5, "gene1600": 1.3, "smoker": 1.0})

rng = np.random.default_rng(0)
noise = rng.normal(size=(N_PATIENTS, N_GENES))
noise[:, 1:] *= np.sqrt(1 - CORRELATION**2)
X = pd.DataFrame(lfilter([1], [1, -CORRELATION], noise)).add_prefix("gene")
X["smoker"] = rng.binomial(1, 0.3, size=N_PATIENTS)
y = np.where(rng.logistic(X[truth.index] @ truth) > 0, "disease", "control")

model = VotingGibbsClassifier(always_include=["smoker"], random_state=0).fit(X, y)

# %%
# The sets
# --------
# Each holds a gene that matters with a probability of at least 95%. So up to one set in
# twenty misses it, because by chance a neighbour fits the data better. Here gene 349
# does, which leaves the true gene 350 just in or just out of its set.

for found in model.credible_sets(X):
    verdict = "holds" if truth.index.isin(found["names"]).any() else "misses"
    print(*found["names"], f"({found['probability']:.2f}) {verdict} the true gene")

# %%
# Where they lie, and how large their effects are
# -----------------------------------------------
# The genes of a set share its probability, so no single one is sure. Each odds ratio is
# the one that its gene would have, if it were the gene that matters.

figure = plt.figure(figsize=(7.4, 5.2), layout="constrained")
top, bottom = (part.subplots() for part in figure.subfigures(2, height_ratios=[5, 4]))
CredibleSetDisplay.from_estimator(model, X, ax=top)
top.set(xlabel="Gene", ylabel="Inclusion probability")
EffectDisplay.from_estimator(model, max_features=5, odds_ratios=True, ax=bottom)

plt.show()
