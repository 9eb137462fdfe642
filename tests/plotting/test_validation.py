"""The panels of a report's figure."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.dummy import DummyClassifier, DummyRegressor

from sklearn_bayes_hd.plotting import ValidationDisplay
from sklearn_bayes_hd.validation import evaluate

from ..validation.data import OPTIONS, model_of, study, values_of

OF_RISKS = ["roc", "calibration", "decision"]
PANELS = {
    "classes": OF_RISKS,
    "numbers": ["calibration"],
    "causes": ["incidence", *OF_RISKS],
}


@pytest.mark.parametrize("kind", PANELS)
def test_each_outcome_has_its_panels(kind):
    (X, y), cohorts = study(kind), np.resize(["$a_$", "b" * 80], 90)
    model = model_of(kind).fit(X, y)
    report = evaluate(model, X, y, against=model, cohorts=cohorts, **OPTIONS[kind])
    display = ValidationDisplay.from_report(report)
    display.figure_.draw_without_rendering()
    assert [*display.axes_] == [*PANELS[kind], "cohorts"]
    _, of_cohorts, of_mean = display.axes_["cohorts"].lines
    n_metrics = len(report.table["value"])
    assert_allclose(of_cohorts.get_xdata(), report.by_cohort["value"][::n_metrics])
    assert_allclose(of_mean.get_xdata(), report.table["value"][0])


def test_the_curves_agree_with_the_table():
    X, y = study("classes")
    report = evaluate(model_of("classes").fit(X, y), X, y, thresholds=0.01)
    axes, values = ValidationDisplay.from_report(report).axes_, values_of(report)
    assert_allclose(np.trapezoid(*axes["roc"].lines[1].get_data()[::-1]), values["AUC"])
    cut, benefit = axes["decision"].lines[2].get_xydata()[0]
    assert_allclose(benefit, values[f"net benefit at {cut:g}"])


def test_the_calibration_curve_finds_the_true_risk():
    X, y = study("classes", 4000)
    model = model_of("classes").fit(X, y)
    model.coef_, model.intercept_ = np.array([[1.0, 2, 0, 0]]), np.ones(1)
    risk, _, lower, upper = evaluate(model, X, y, level=0.999).curves()["calibration"][
        "smooth"
    ]
    truth = expit((logit(risk) - 1) / 2)
    assert np.all((lower < truth) & (truth < upper))
    assert np.all((upper < risk)[risk > 0.5])


@pytest.mark.parametrize(
    ("kind", "model"), [("classes", DummyClassifier()), ("numbers", DummyRegressor())]
)
def test_one_prediction_for_all_can_be_drawn(kind, model, ax):
    X, y = study(kind)
    report = evaluate(model.fit(X, y), X, y)
    display = ValidationDisplay.from_report(report, panels=["calibration"], ax=ax)
    assert_allclose(*display.axes_["calibration"].lines[-1].get_data(), rtol=1e-3)
    with pytest.raises(ValueError, match="This report has the panels"):
        ValidationDisplay.from_report(report, panels=["cohorts"])
