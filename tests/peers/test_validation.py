"""Reports of scikit-survival's models agree with its metrics, on its own data."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sksurv import metrics
from sksurv.datasets import load_whas500
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator

from sklearn_bayes_hd import AutoBayesSurvival
from sklearn_bayes_hd.metrics import brier_skill_scorer
from sklearn_bayes_hd.plotting import SurvivalDisplay
from sklearn_bayes_hd.validation import evaluate

X, Y = load_whas500()
X = X[["age", "bmi", "hr", "diasbp"]]
# The two packages order an event and a censoring at one time differently.
Y["lenfol"] += 0.5 * ~Y["fstat"]


@pytest.mark.parametrize(
    "model", [CoxPHSurvivalAnalysis(), RandomSurvivalForest(10, random_state=0)]
)
def test_the_figures_agree(model):
    model, X_new, y, time = model.fit(X[::2], Y[::2]), X[1::2], Y[1::2], 1000.25
    survival = np.array([f(time) for f in model.predict_survival_function(X_new)])
    times, curve = kaplan_meier_estimator(y["fstat"], y["lenfol"])
    free = curve[times <= time][-1]
    own, null = (
        metrics.brier_score(y, y, p, time)[1][0]
        for p in (survival, 0 * survival + free)
    )
    risk = model.predict(X_new)
    linear = risk if hasattr(model, "coef_") else np.log1p(risk)
    expected = [
        model.score(X_new, y),
        CoxPHSurvivalAnalysis(ties="efron").fit(linear[:, None], y).coef_[0],
        metrics.cumulative_dynamic_auc(y, y, 1 - survival, time)[0][0],
        1 - own / null,
        (1 - free) / (1 - survival.mean()),
    ]
    assert_allclose(
        evaluate(model, X_new, y, times=time).table["value"], expected, rtol=1e-5
    )


def test_a_scorer_wrapper_is_seen_through():
    model = AutoBayesSurvival(["ridge"], random_state=0)
    wrapper = metrics.as_concordance_index_ipcw_scorer(model).fit(X, Y)
    assert brier_skill_scorer(wrapper, X, Y) == brier_skill_scorer(
        model.fit(X, Y), X, Y
    )
    display = SurvivalDisplay.from_estimator(wrapper, X, Y, ax=Figure().add_subplot())
    assert len(display.lines_) == 3
