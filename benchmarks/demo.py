"""Each classifier on real data that comes with scikit-learn or with Python."""

import re
from pydoc_data.topics import topics

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sklearn_bayes_hd import (
    BiasCorrectedGaussianNB,
    BiasCorrectedMixture,
    BiasCorrectedNaiveBayes,
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
)
from sklearn_bayes_hd.datasets import make_windows
from sklearn_bayes_hd.metrics import expected_error_rate

from .common import print_table, timed
from .peers import TUNING, tuned_l1

N_DECOYS = 10_000
N_PATIENTS = 100
N_WINDOWS = 1000
ORDER = 20


def compare(title, classifiers, X_train, X_test, y_train, y_test):
    rows = []
    for name, classifier in classifiers.items():
        _, seconds = timed(lambda c=classifier: c.fit(X_train, y_train))
        proba = classifier.predict_proba(X_test)
        error = np.mean(classifier.classes_[proba.argmax(axis=1)] != y_test)
        loss = log_loss(y_test, proba)
        rows.append([name, loss, error, expected_error_rate(proba), seconds])
    print_table(title, ["", "log loss", "error", "claimed error", "CPU s"], rows)


def hidden_measurements():
    cancer = load_breast_cancer()
    n_real = cancer.data.shape[1]
    originals = np.arange(N_DECOYS) % n_real
    decoys = np.random.default_rng(0).permuted(cancer.data[:, originals], axis=0)
    names = [*cancer.feature_names, *(f"shuffled copy {i}" for i in range(N_DECOYS))]
    split = train_test_split(
        np.hstack([cancer.data, decoys]),
        cancer.target,
        train_size=N_PATIENTS,
        random_state=0,
    )
    voting, l1 = VotingGibbsClassifier(random_state=0), tuned_l1()
    compare(
        f"Breast cancer: {n_real} measurements among {N_DECOYS:,} shuffled copies, "
        f"{N_PATIENTS} training rows",
        {
            "VotingGibbsClassifier": voting,
            "BiasCorrectedNaiveBayes": BiasCorrectedNaiveBayes(),
            "BiasCorrectedGaussianNB": BiasCorrectedGaussianNB(),
            "BiasCorrectedMixture": BiasCorrectedMixture(random_state=0),
            "tuned L1 logistic regression": l1,
        },
        *split,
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


def english_text():
    text = " ".join(re.findall("[a-z]+", topics["objects"].lower()))
    kinds = ["_" if c == " " else "v" if c in "aeiou" else "c" for c in text]
    X, y = make_windows(kinds, ORDER)
    compressed = CompressedInteractionLogistic(
        ORDER, structure="sequence", random_state=0
    )
    one_hot = make_pipeline(
        OneHotEncoder(), LogisticRegressionCV(l1_ratios=(0,), **TUNING)
    )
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
    english_text()
