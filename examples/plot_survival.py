"""
A prognosis, and the genes behind it
====================================

Three of 1,000 genes and the patient's age set the time to relapse, and four patients
in ten have not relapsed when their follow-up ends.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sklearn_bayes_hd import AutoBayesSurvival, VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival
from sklearn_bayes_hd.plotting import EffectDisplay, SurvivalDisplay

# %%
# The data
# --------
# One of the four columns with an effect becomes the age, in decades.

values, y, truth = make_sparse_survival(
    500, 1001, n_informative=4, return_params=True, random_state=0
)
age, *causes = truth.support
X = pd.DataFrame(values).add_prefix("gene").rename(columns={f"gene{age}": "age"})
X["age"] = 6 + np.sign(truth.coef[age]) * X["age"]
y["time"] *= 3  # Years
train, test = slice(200), slice(200, None)

# %%
# Are the curves right?
# ---------------------
# New patients are split into thirds by their predicted risk. The predicted curves
# should follow the observed ones, most closely where many are still at risk.

model = AutoBayesSurvival(always_include=["age"], random_state=0)
model.fit(X[train], y[train])
print(f"Concordance: {model.score(X[test], y[test]):.2f}")
display = SurvivalDisplay.from_estimator(model, X[test], y[test])
display.ax_.set(xlabel="Years", ylabel="Probability of no relapse")

# %%
# One patient
# -----------

display = SurvivalDisplay.from_estimator(model, X[test][:1])
display.ax_.set(xlabel="Years", ylabel="Probability of no relapse")

# %%
# Hazard ratios
# -------------
# Only the filled dots are findings. The others show what noise looks like, given that
# it is in the model.

finder = VotingGibbsSurvival(always_include=["age"], random_state=0).fit(X, y)
print("The causes:", *X.columns[causes])
EffectDisplay.from_estimator(finder, max_features=6, odds_ratios=True)

plt.show()
