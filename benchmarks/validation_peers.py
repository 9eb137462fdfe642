"""`evaluate` and `CompetingRisks` beside R's survival, riskRegression and pROC.

$RSCRIPT must have those three. The part named simulations needs no R.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from sklearn_bayes_hd import AutoBayesSurvival, CompetingRisks, VotingGibbsSurvival
from sklearn_bayes_hd._scoring import ObservedTimes, aalen_johansen
from sklearn_bayes_hd.validation import evaluate

from .common import print_table
from .performance_limits import ClassFormula
from .r_peers import rscript

HORIZONS = {"pbc": 1826.5, "mgus2": 120.5}


class FromR(CompetingRisks):
    """Gives the predictions that X holds."""

    causes_ = np.array([1, 2])

    def __sklearn_is_fitted__(self):
        return True

    def predict(self, X):
        return X[["score", "score"]].to_numpy()

    def predict_incidence(self, X, times):
        return X[["incidence1", "incidence2"]].to_numpy()[:, :, None]


def compare_figures(name, data, figures):
    options = {"pos_label": 2, "times": HORIZONS[name], "random_state": 0}
    of_times = evaluate(FromR(), data, data[["cause", "time"]], **options)
    scores, y = logit(data[["incidence2"]].to_numpy()), data["cause"] == 2
    of_classes = evaluate(ClassFormula(0).fit(), scores, y, random_state=0)
    ours = pd.concat(
        [pd.DataFrame(of_times.table), pd.DataFrame(of_classes.table).iloc[[0, 3]]]
    )
    errors = (ours["upper"] - ours["lower"]).to_numpy() / 3.92
    gaps = [f"{gap:.1e}" for gap in ours["value"].to_numpy() - figures["value"]]
    rows = zip(
        ours["metric"], ours["value"], gaps, errors / figures["error"], strict=True
    )
    print_table(name, ["", "value", "less R's", "width over R's"], rows)


def compare_fits(name, data, effects):
    X, y, rows = data.iloc[:, 2:6], data[["cause", "time"]], []
    for Model in VotingGibbsSurvival, AutoBayesSurvival:
        model = CompetingRisks(Model(always_include=list(X), random_state=0)).fit(X, y)
        ours = model.predict_incidence(X, HORIZONS[name])[:, :, 0]
        gaps = np.abs(ours - data[["incidence1", "incidence2"]].to_numpy()).mean(axis=0)
        slopes = np.linalg.lstsq(X.assign(one=1), model.predict(X))[0][:-1].T.ravel()
        distances = np.abs(slopes - effects["coef"]) / effects["error"]
        rows.append(
            [Model.__name__, *gaps, *distances.to_numpy().reshape(2, -1).max(1)]
        )
    header = ["", "incidence 1", "incidence 2", "effects 1", "effects 2"]
    print_table("Mean gap to coxph's curves, and most standard errors", header, rows)


def real_data():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [rscript(), Path(__file__).with_suffix(".R"), folder], check=True
        )
        for name in HORIZONS:
            data, effects, figures = (
                pd.read_csv(Path(folder, f"{name}_{part}.csv"))
                for part in ("d", "effects", "figures")
            )
            compare_figures(name, data, figures)
            compare_fits(name, data, effects)


def simulations(n_studies=3, n_rows=500, times=(0.3, 0.6, 1.2)):
    """Each of two causes depends on two of 100 features, or on none."""
    rng, rows = np.random.default_rng(0), []
    for effect in 0.0, 0.7:
        for Model in VotingGibbsSurvival, AutoBayesSurvival:
            results = []
            for _ in range(n_studies):
                X = rng.normal(size=(2 * n_rows, 100))
                rates = [0.6, 0.3] * np.exp(effect * (X[:, :2] + X[:, 2:4]))
                ends = np.c_[rng.uniform(0, 4, len(X)), rng.exponential(1 / rates)]
                cause, time = ends[:n_rows].argmin(axis=1), ends[:n_rows].min(axis=1)
                model = CompetingRisks(Model(random_state=0))
                model.fit(X[:n_rows], np.c_[cause, time])
                ours, new = (
                    model.predict_incidence(X[n_rows:], times),
                    rates[n_rows:, :, None],
                )
                total = new.sum(axis=1, keepdims=True)
                truth = new / total * -np.expm1(-total * times)
                steps, shares = aalen_johansen(
                    ObservedTimes(time, cause == 1, cause > 0)
                )
                gaps = ours[:, 0] - shares[np.searchsorted(steps, times) - 1]
                results.append([np.abs(ours - truth).mean(), np.abs(gaps).mean()])
            rows.append([f"{Model.__name__}, {effect}", *np.mean(results, axis=0)])
    print_table("Mean distance of an incidence", ["", "truth", "Aalen-Johansen"], rows)


if __name__ == "__main__":
    parts = [real_data, simulations]
    for part in [p for p in parts if p.__name__ in sys.argv] or parts:
        part()
