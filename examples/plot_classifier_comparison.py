"""
Comparison with scikit-learn's classifiers
==========================================

No single model is best everywhere. Here six classifiers meet two kinds of wide data: a
few strong features among noise, and a weak effect in every feature.
:class:`~sklearn_bayes_hd.AutoBayesClassifier` learns which kind it has. Each kind is
close to the model of one of its members, which favours it. For real data, see
:ref:`the benchmarks <prediction_benchmarks>`.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.calibration import CalibrationDisplay
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    BiasCorrectedGaussianNB,
    VotingGibbsClassifier,
)

FULL_SIZE = False
N_TRAIN, N_TEST = 100, 3000
N_FEATURES = 10_000 if FULL_SIZE else 1000

rng = np.random.default_rng(0)
y = np.arange(N_TRAIN + N_TEST) % 2
noise = rng.normal(size=(len(y), N_FEATURES))
differences = {
    "Three strong features": np.where(np.arange(N_FEATURES) < 3, 1.2, 0),
    "Many weak features": rng.normal(0, 0.75 * N_FEATURES**-0.25, N_FEATURES),
}
problems = {name: noise + np.outer(y, shift) for name, shift in differences.items()}

lasso = LogisticRegressionCV(cv=3, scoring="neg_log_loss", random_state=0)
known, strengths = lasso.get_params(), np.logspace(-1.5, 1, 6)
if "alphas" in known:  # scikit-learn 1.10 and later
    lasso.set_params(alphas=1 / strengths, l1_ratios=(1,), solver="newton-cd")
elif "use_legacy_attributes" in known:  # 1.8 and 1.9
    lasso.set_params(Cs=strengths, l1_ratios=(1,), solver="liblinear")
    lasso.set_params(use_legacy_attributes=False)
else:
    lasso.set_params(Cs=strengths, penalty="l1", solver="liblinear")

classifiers = {
    "AutoBayes": AutoBayesClassifier(random_state=0),
    "Voting Gibbs": VotingGibbsClassifier(random_state=0),
    "Corrected naive Bayes": BiasCorrectedGaussianNB(k=100),
    "Screening, then GaussianNB": make_pipeline(SelectKBest(k=100), GaussianNB()),
    "Lasso logistic": lasso,
    "Random forest": RandomForestClassifier(random_state=0),
}

# %%
# Log loss
# --------
# This is measured on new cases. Lower is better, and a coin scores 0.69.

probabilities = {
    problem: {
        name: model.fit(X[:N_TRAIN], y[:N_TRAIN]).predict_proba(X[N_TRAIN:])[:, 1]
        for name, model in classifiers.items()
    }
    for problem, X in problems.items()
}
losses = {
    problem: {name: log_loss(y[N_TRAIN:], proba) for name, proba in by_name.items()}
    for problem, by_name in probabilities.items()
}
print(pd.DataFrame(losses).round(2))

# %%
# Calibration
# -----------
# Each point is a tenth of the new cases. A curve flatter than the diagonal is
# overconfident, and a steeper one is too timid.

figure, axes = plt.subplots(1, 2, figsize=(8, 4.6), sharey=True, layout="constrained")
for ax, (problem, by_name) in zip(axes, probabilities.items(), strict=True):
    for name, proba in by_name.items():
        CalibrationDisplay.from_predictions(
            y[N_TRAIN:],
            proba,
            n_bins=10,
            strategy="quantile",
            name=name,
            ax=ax,
            marker=".",
        )
    ax.set(title=problem, xlabel="Predicted probability", ylabel="Actual frequency")
    ax.label_outer()
    ax.get_legend().remove()
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)

plt.show()
