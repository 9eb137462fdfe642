"""
One classifier for sparse and dense signals
===========================================

Are a few genes decisive, or do thousands each say a little?
:class:`~sklearn_bayes_hd.AutoBayesClassifier` does not need to be told. Here it meets
both kinds of data, and noise, with its defaults.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import log_loss

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd.plotting import MembersDisplay

N_TRAIN, N_TEST, N_FEATURES = 100, 1000, 1000

rng = np.random.default_rng(0)
noise = rng.normal(size=(N_TRAIN + N_TEST, N_FEATURES))
y = noise[:, :3].sum(axis=1) > 0.3 * rng.logistic(size=len(noise))
others = rng.normal(size=noise.shape)
problems = {
    "Three genes": noise,
    "Every gene": others + np.outer(y, rng.normal(0, 0.14, N_FEATURES)),
    "No gene": others,
}
models = {
    name: AutoBayesClassifier(random_state=0).fit(X[:N_TRAIN], y[:N_TRAIN])
    for name, X in problems.items()
}

# %%
# What each member contributes
# ----------------------------
# The classifier pools six models, its members. Voting Gibbs leads where three genes
# matter, and the ridge where all do. On noise the shares mean nothing: the pool does no
# better than the class frequencies, and its predictions stay close to them.

figure = plt.figure(figsize=(6.4, 8), layout="constrained")
for panel, (name, model) in zip(figure.subfigures(3), models.items(), strict=True):
    panel.suptitle(name, x=0.01, horizontalalignment="left", fontweight="bold")
    MembersDisplay.from_estimator(model, ax=panel.subplots())

# %%
# An estimate of the loss comes free
# ----------------------------------
# ``cv_proba_`` holds each training row's probabilities from members that did not see
# it. They learned from four fifths of the rows, so the final fit tends to do better.

for name, model in models.items():
    held_out = log_loss(y[:N_TRAIN], model.cv_proba_)
    new = log_loss(y[N_TRAIN:], model.predict_proba(problems[name][N_TRAIN:]))
    print(f"{name:12} held out {held_out:.2f}, new cases {new:.2f}")

# %%
# Covariates and assays
# ---------------------
# Two clinical covariates and twenty proteins would be lost among the genes. Once they
# are named, the covariates get a model of their own, and each block its own members.

clinical = rng.normal(0.8 * y[:N_TRAIN, None], size=(N_TRAIN, 2))
proteins = rng.normal(0.5 * y[:N_TRAIN, None], size=(N_TRAIN, 20))
study = AutoBayesClassifier(
    always_include=[0, 1],
    blocks={"proteins": range(2, 22), "genes": range(22, 22 + N_FEATURES)},
    random_state=0,
).fit(np.hstack([clinical, proteins, others[:N_TRAIN]]), y[:N_TRAIN])
MembersDisplay.from_estimator(study)

plt.show()
