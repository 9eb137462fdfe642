"""Store a small fit of each estimator, for later releases to load.

Run ``python -m tests.stored.write`` on the oldest supported Python when a format or an
estimator is new. It adds the files that are lacking, and never replaces one.
"""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd import CompetingRisks, VotingGibbsSurvival
from sklearn_bayes_hd._base import FORMAT_VERSION

from ..common.estimators import ALL, SCREENED, SURVIVAL, TWO_CLASS, make_data, quick
from .answers import answers_of

STORED = [*ALL, CompetingRisks]
CURRENT = Path(__file__).parent / f"format_{FORMAT_VERSION}"


def as_frame(X):
    return pd.DataFrame(X).add_prefix("gene")


def training_data(Estimator):
    X, y = make_data(30, 4, n_classes=2 if Estimator in TWO_CLASS else 3)
    if Estimator is CompetingRisks:
        return as_frame(X), np.column_stack([y, np.exp(X[:, 2]) + 1])
    if Estimator in SURVIVAL:
        return as_frame(X), np.column_stack([X[:, 3] < 1, np.exp(X[:, 2]) + 3 - y])
    is_classifier = hasattr(Estimator, "predict_proba")
    return as_frame(X), np.array(["a", "b", "c"])[y] if is_classifier else y + X[:, 2]


def write(Estimator, folder):
    """Store a fit and its answers, or raise `FileExistsError`."""
    model = quick(Estimator, **({"k": 2} if Estimator in SCREENED else {}))
    if Estimator is CompetingRisks:
        model.set_params(estimator=quick(VotingGibbsSurvival, n_draws=5))
    if "n_draws" in model.get_params():
        model.set_params(n_draws=5)
    model.fit(*training_data(Estimator))
    # An array and not a frame, so that the file does not depend on pandas.
    X_new, _ = make_data(6, 4, seed=1)
    stored = {"model": model, "X": X_new, "answers": answers_of(model, as_frame(X_new))}
    content = pickle.dumps(stored, protocol=4)
    with (folder / f"{Estimator.__name__}.pickle").open("xb") as file:
        file.write(content)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    CURRENT.mkdir(exist_ok=True)
    for Estimator in STORED:
        try:
            write(Estimator, CURRENT)
        except FileExistsError as error:
            print(f"{error.filename} is kept as it is.")
