"""
A signature that holds in the next hospital
===========================================

Four hospitals measure the same genes, each with its own batch effect. We train on three
and predict in the fourth, with and without telling the model of the hospitals.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.base import clone

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd.datasets import make_study
from sklearn_bayes_hd.plotting import ValidationDisplay
from sklearn_bayes_hd.validation import cross_evaluate, evaluate

study = pd.DataFrame(make_study(600, n_cohorts=4, random_state=0))
X, y, hospital = study.loc[:, "age":], study["status"], study["hospital"]
model = AutoBayesClassifier("fast", always_include=["age", "smoker"], random_state=0)

# %%
# How well does it travel?
# ------------------------
# ``cross_evaluate`` leaves each hospital out in turn. Where observed over expected is
# far from 1, the model ranks that hospital's patients but misjudges their mean risk.

report = cross_evaluate(model, X, y, cohorts=hospital, random_state=0)
by_hospital = pd.DataFrame(report.by_cohort)
print(by_hospital.pivot(index="metric", columns="cohort", values="value").round(2))

# %%
# Settling in
# -----------
# Thirty of the new hospital's patients tell its batch effect and its base rate. The
# others judge the result, against a model that never knew of hospitals.

known, new = study.index[hospital != "H4"], study.index[hospital == "H4"]
first, later = new[:30], new[30:]
unaware = clone(model).fit(X.loc[known], y[known])
model.fit(X.loc[known], y[known], cohorts=hospital[known])
local = model.for_new_cohort(X.loc[first], y[first])

report = evaluate(local, X.loc[later], y[later], against=unaware, random_state=0)
print(report)
ValidationDisplay.from_report(report)

plt.show()
