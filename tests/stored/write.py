"""Store a small fit of each estimator, for later releases to load.

Run ``python -m tests.stored.write`` on the oldest supported Python when a new format
is released. The files of a released format are never written again.
"""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from sklearn_bayes_hd._base import FORMAT_VERSION

from ..common.estimators import ALL, SCREENED, TWO_CLASS, make_data, quick

CURRENT = Path(__file__).parent / f"format_{FORMAT_VERSION}"


def as_frame(X):
    return pd.DataFrame(X).add_prefix("gene")


def write(Estimator):
    X, y = make_data(30, 4, n_classes=2 if Estimator in TWO_CLASS else 3)
    model = quick(Estimator, **({"k": 2} if Estimator in SCREENED else {}))
    if "n_draws" in model.get_params():
        model.set_params(n_draws=5)
    model.fit(as_frame(X), np.array(["a", "b", "c"])[y])
    # An array and not a frame, so that the file does not depend on pandas.
    X_new, _ = make_data(6, 4, seed=1)
    proba = model.predict_proba(as_frame(X_new))
    stored = pickle.dumps({"model": model, "X": X_new, "proba": proba}, protocol=4)
    (CURRENT / f"{Estimator.__name__}.pickle").write_bytes(stored)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    CURRENT.mkdir(exist_ok=True)
    for Estimator in ALL:
        write(Estimator)
