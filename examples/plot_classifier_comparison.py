"""
Comparison with scikit-learn's classifiers
==========================================

No classifier is best everywhere. Here five of them meet two kinds of wide data: a few
strong features among noise, and a weak effect in every feature. Each kind is close to
the model of one of this package's estimators, which favours it; :ref:`benchmarks` has
real data.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.calibration import CalibrationDisplay
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import BiasCorrectedGaussianNB, VotingGibbsClassifier

FULL_SIZE = False
N_TRAIN, N_TEST = 100, 3000
N_FEATURES, N_FOLDS = (10_000, 10) if FULL_SIZE else (1000, 3)

rng = np.random.default_rng(0)
y = np.arange(N_TRAIN + N_TEST) % 2
noise = rng.normal(size=(len(y), N_FEATURES))
differences = {
    "Three strong features": np.where(np.arange(N_FEATURES) < 3, 1.2, 0),
    "Many weak features": rng.normal(0, 0.75 * N_FEATURES**-0.25, N_FEATURES),
}
problems = {name: noise + np.outer(y, shift) for name, shift in differences.items()}

classifiers = {
    "Voting Gibbs": VotingGibbsClassifier(n_chains=2, random_state=0),
    "Corrected naive Bayes": BiasCorrectedGaussianNB(k=100),
    "Screening, then GaussianNB": make_pipeline(SelectKBest(k=100), GaussianNB()),
    "Lasso logistic": LogisticRegressionCV(
        Cs=np.logspace(-1.5, 1, 6),
        l1_ratios=(1,),
        cv=3,
        scoring="neg_log_loss",
        solver="liblinear",
        random_state=0,
        use_legacy_attributes=False,
    ),
    "Random forest": RandomForestClassifier(random_state=0),
}

# %%
# Log loss
# --------
# Lower is better, and a coin scores 0.69. With many weak features, Voting Gibbs is slow
# to cross between small and large subsets, and warns that its chains disagree. Its
# results there are rough, and the warning is a reason to prefer naive Bayes.

warnings.filterwarnings("ignore", "The chains disagree", ConvergenceWarning)


def mean_log_loss(classifier, X):
    scores = cross_val_score(
        classifier, X[:N_TRAIN], y[:N_TRAIN], scoring="neg_log_loss", cv=N_FOLDS
    )
    return -scores.mean()


losses = {
    problem: {name: mean_log_loss(model, X) for name, model in classifiers.items()}
    for problem, X in problems.items()
}
print(pd.DataFrame(losses).round(2))

# %%
# Calibration
# -----------
# Each point is a tenth of the new cases. A curve flatter than the diagonal is
# overconfident, and a steeper one is too timid.

figure, axes = plt.subplots(1, 2, figsize=(8, 4.6), sharey=True, layout="constrained")
for ax, (problem, X) in zip(axes, problems.items(), strict=True):
    for name, model in classifiers.items():
        model.fit(X[:N_TRAIN], y[:N_TRAIN])
        CalibrationDisplay.from_estimator(
            model,
            X[N_TRAIN:],
            y[N_TRAIN:],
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
