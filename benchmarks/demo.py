"""Each estimator on real data that comes with scikit-learn or with Python."""

import inspect
import re
import warnings
from pydoc_data.topics import topics

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    PanelClassifier,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
)
from sklearn_bayes_hd.datasets import make_windows
from sklearn_bayes_hd.metrics import brier_skill_scorer, expected_error_rate
from sklearn_bayes_hd.validation import evaluate

from .common import print_table, timed

N_DECOYS = 10_000
N_PATIENTS = 100
N_FEWER_DECOYS = 2000
N_LOCAL = 20
N_DIABETICS = 150
N_WINDOWS = 1000
ORDER = 20


def tuned_logistic(l1_ratio):
    """Return a logistic regression, in the words of the installed scikit-learn."""
    known = inspect.signature(LogisticRegressionCV).parameters
    options = {"scoring": "neg_log_loss", "max_iter": 500, "l1_ratios": (l1_ratio,)}
    if "alphas" not in known:  # Before 1.10
        options["use_legacy_attributes"] = False
    if l1_ratio and "alphas" in known:
        options |= {"solver": "newton-cd", "alphas": np.logspace(-1, 1.5, 8)}
    elif l1_ratio:
        options |= {
            "solver": "liblinear",
            "Cs": np.logspace(-1.5, 1, 8),
            "random_state": 0,
        }
    return LogisticRegressionCV(**options)


def compare(title, classifiers, X_train, X_test, y_train, y_test):
    """Judge each classifier on the test rows, against the last."""
    fits = {
        name: timed(lambda c=classifier: c.fit(X_train, y_train))
        for name, classifier in classifiers.items()
    }
    peer, rows = [*classifiers.values()][-1], []
    for name, (model, seconds) in fits.items():
        report = evaluate(model, X_test, y_test, against=peer, random_state=0)
        table, proba = report.table, report.predictions
        k = table["metric"].tolist().index("log loss difference")
        gap = "{:+.2f} ({:+.2f} to {:+.2f})".format(
            *(table[key][k] for key in ("value", "lower", "upper"))
        )
        error = np.mean(model.classes_[proba.argmax(axis=1)] != y_test)
        figures = [*table["value"][:2], "" if model is peer else gap]
        rows.append([name, *figures, error, expected_error_rate(proba), seconds])
    header = ["", "AUC", "log loss", "less the last (95%)", "error", "claimed", "CPU s"]
    print_table(title, header, rows)


def with_decoys(X, n_decoys):
    """Return X, followed by copies of its columns whose rows are shuffled."""
    originals = np.arange(n_decoys) % X.shape[1]
    return np.hstack([X, np.random.default_rng(0).permuted(X[:, originals], axis=0)])


def hidden_measurements():
    cancer = load_breast_cancer()
    n_real = cancer.data.shape[1]
    names = [*cancer.feature_names, *(f"shuffled copy {i}" for i in range(N_DECOYS))]
    split = train_test_split(
        with_decoys(cancer.data, N_DECOYS),
        cancer.target,
        train_size=N_PATIENTS,
        random_state=0,
    )
    auto = AutoBayesClassifier(random_state=0)
    voting = VotingGibbsClassifier(random_state=0)
    l1 = make_pipeline(StandardScaler(), tuned_logistic(1))
    compare(
        f"Breast cancer: {n_real} measurements among {N_DECOYS:,} shuffled copies, "
        f"{N_PATIENTS} training rows",
        {
            "AutoBayesClassifier": auto,
            "VotingGibbsClassifier": voting,
            "PanelClassifier, of ten": PanelClassifier(random_state=0),
            "BiasCorrectedNaiveBayes": BiasCorrectedNaiveBayes(),
            "BiasCorrectedGaussianNB": BiasCorrectedGaussianNB(),
            "BiasCorrectedMixture": BiasCorrectedMixture(random_state=0),
            "tuned L1 logistic regression": l1,
        },
        *split,
    )
    print_table(
        "The members of AutoBayesClassifier",
        ["", "share"],
        auto.member_weights_.items(),
    )
    inclusion = voting.inclusion_probabilities_
    print_table(
        "The features that Voting Gibbs finds most probable",
        ["", "inclusion probability"],
        [[names[j], inclusion[j]] for j in np.argsort(-inclusion)[:8]],
    )
    chosen = np.flatnonzero(l1[-1].coef_)
    print(
        f"\nVoting Gibbs expects {inclusion[:n_real].sum():.1f} real features and "
        f"{inclusion[n_real:].sum():.1f} copies in its model. L1 keeps "
        f"{np.sum(chosen < n_real)} and {np.sum(chosen >= n_real)}."
    )


def next_hospital():
    """Real tumours go to four hospitals, whose measurements are shifted differently."""
    X, y = load_breast_cancer(return_X_y=True)
    X, rng = with_decoys(np.log(X + 0.01), N_FEWER_DECOYS), np.random.default_rng(0)
    hospital = rng.integers(4, size=len(y))
    X += rng.normal(0, X.std(axis=0), (4, X.shape[1]))[hospital]

    def losses(known, new):
        known, (first, later) = known[:N_PATIENTS], np.split(new, [N_LOCAL])
        unaware, aware = (
            AutoBayesClassifier(random_state=0).fit(X[known], y[known], cohorts=cohorts)
            for cohorts in (None, hospital[known])
        )
        models = unaware, aware, aware.for_new_cohort(X[first], y[first])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The new rows")  # The first says so.
            return [log_loss(y[later], m.predict_proba(X[later])) for m in models]

    table = [losses(*split) for split in LeaveOneGroupOut().split(X, groups=hospital)]
    names = "without cohorts", "with cohorts", f"for_new_cohort, of {N_LOCAL} rows"
    print_table(
        "AutoBayesClassifier's log loss in each hospital, after training on the others "
        "(batch effects are simulated)",
        ["", *"ABCD", "mean"],
        [[n, *v, v.mean()] for n, v in zip(names, np.transpose(table), strict=True)],
    )


def searches():
    X, y = load_breast_cancer(return_X_y=True)
    X, y = with_decoys(X, N_FEWER_DECOYS)[::5], y[::5]
    for model, name, values in [
        (VotingGibbsClassifier(random_state=0), "n_votes", [1, 7, 51]),
        (BiasCorrectedNaiveBayes(k="all"), "gamma", [0.1, 0.3, 0.5]),
    ]:
        search = GridSearchCV(model, {name: values}, scoring="neg_log_loss", cv=3)
        losses = -search.fit(X, y).cv_results_["mean_test_score"]
        title = f"GridSearchCV of {type(model).__name__}, on {len(y)} of those patients"
        print_table(title, [name, "log loss"], zip(values, losses, strict=True))


def disease_progression():
    X, y = load_diabetes(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(
        with_decoys(X, N_FEWER_DECOYS), y, train_size=N_DIABETICS, random_state=0
    )
    regressors = {
        "VotingGibbsRegressor": VotingGibbsRegressor(random_state=0),
        "tuned lasso": make_pipeline(StandardScaler(), LassoCV(eps=0.05)),
    }
    rows = []
    for name, regressor in regressors.items():
        _, seconds = timed(lambda r=regressor: r.fit(X_train, y_train))
        rows.append([name, r2_score(y_test, regressor.predict(X_test)), seconds])
    print_table(
        f"Diabetes: {X.shape[1]} measurements among {N_FEWER_DECOYS:,} shuffled "
        f"copies, {N_DIABETICS} training rows",
        ["", "R squared", "CPU s"],
        rows,
    )


def survival_times():
    """No survival data come with scikit-learn, so times are drawn for real tumours."""
    tumours, rng = load_breast_cancer().data, np.random.default_rng(0)
    radius = StandardScaler().fit_transform(tumours)[:, 0]
    time, end = rng.exponential(np.exp(-radius)), rng.uniform(0, 3, len(radius))
    X_train, X_test, y_train, y_test = train_test_split(
        with_decoys(tumours, N_FEWER_DECOYS),
        np.column_stack([time <= end, np.minimum(time, end)]),
        train_size=N_PATIENTS,
        random_state=0,
    )
    rows = []
    for model in AutoBayesSurvival(random_state=0), VotingGibbsSurvival(random_state=0):
        _, seconds = timed(lambda m=model: m.fit(X_train, y_train))
        scores = model.score(X_test, y_test), brier_skill_scorer(model, X_test, y_test)
        rows.append([type(model).__name__, *scores, seconds])
    print_table(
        f"Survival: simulated times for real tumours, among {N_FEWER_DECOYS:,} "
        f"shuffled copies, {N_PATIENTS} training rows",
        ["", "concordance", "Brier skill", "CPU s"],
        rows,
    )


def english_text():
    text = " ".join(re.findall("[a-z]+", topics["objects"].lower()))
    kinds = ["_" if c == " " else "v" if c in "aeiou" else "c" for c in text]
    X, y = make_windows(kinds, ORDER)
    compressed = CompressedInteractionLogistic(
        ORDER, structure="sequence", random_state=0
    )
    one_hot = make_pipeline(OneHotEncoder(), tuned_logistic(0))
    compare(
        f"Python's manual: vowel, consonant or space from the {ORDER} before it, "
        f"{N_WINDOWS:,} training windows",
        {
            "CompressedInteractionLogistic": compressed,
            "tuned one-hot logistic regression": one_hot,
        },
        *train_test_split(X, y, train_size=N_WINDOWS, shuffle=False),
    )
    print(
        f"\n{compressed.n_patterns_:,} patterns were compressed into "
        f"{compressed.n_groups_:,} groups."
    )


if __name__ == "__main__":
    hidden_measurements()
    next_hospital()
    searches()
    disease_progression()
    survival_times()
    english_text()
