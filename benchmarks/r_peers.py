"""R's glmnet and susieR, run through Rscript: that of $RSCRIPT, or the one on PATH.

Each function reports R's own CPU seconds for fitting and predicting, without those of
starting R and passing the data.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

SCRIPT = Path(__file__).with_suffix(".R")


class SusieFit(NamedTuple):
    inclusion_probabilities: np.ndarray
    credible_sets: list[np.ndarray]
    seconds: float


def rscript():
    return shutil.which(os.environ.get("RSCRIPT") or "Rscript")


@cache
def has_r():
    """Whether Rscript is found, with both packages."""
    if rscript() is None:
        return False
    probe = 'invisible(find.package(c("glmnet", "susieR")))'
    return subprocess.run([rscript(), "-e", probe], capture_output=True).returncode == 0


def glmnet_classifier(X, y, splits, *, alpha, factors=None):
    """Return each split's test probabilities, and the seconds for all splits.

    The penalty is `cv.glmnet`'s `lambda.min` among 50, on five stratified folds. Each
    row of `factors` is a `penalty.factor`, and the same folds choose among them.
    """
    classes, indices = np.unique(y, return_inverse=True)
    family = "binomial" if len(classes) == 2 else "multinomial"
    return _predictions(X, indices, splits, "glmnet", family, alpha, factors=factors)


def glmnet_regressor(X, y, splits, *, alpha):
    """Return each split's test predictions, and the seconds for all splits."""
    predictions, seconds = _predictions(X, y, splits, "glmnet", "gaussian", alpha)
    return [part[:, 0] for part in predictions], seconds


def glmnet_cox(X, y, splits, *, alpha=None, most=None, factors=None):
    """Return each split's risks, training rows first, and the seconds for all.

    In place of an `alpha`, give the `most` penalized features at which a lasso stops.
    """
    # glmnet refuses a time of 0, and only the times' order matters to it.
    table = np.column_stack([rankdata(y["time"], "dense"), y["event"]])
    method = ("cox", alpha) if most is None else ("stopped_cox", most)
    risks, seconds = _predictions(X, table, splits, *method, factors=factors)
    return [part[:, 0] for part in risks], seconds


def coxph(X, y, strata=0):
    """Return each column's log hazard ratio and 90% limits, with Efron's ties."""
    table = np.column_stack([y["time"], y["event"], np.zeros(len(X)) + strata])
    return _run({"X": X, "y": table}, "coxph")["effects"]


def glm(X, y):
    """Return each column's log odds ratio and 90% limits, from the profile."""
    return _run({"X": X, "y": y}, "glm")["effects"]


def susie_fine_mapping(X, traits):
    """Return the fit of `susie(X, y, L=10)` to each row of `traits`, with 95% sets."""
    results = _run({"X": X, "Y": np.transpose(traits)}, "fine_map")
    return [
        SusieFit(
            results[f"pip{i}"][:, 0],
            [np.flatnonzero(members) for members in results[f"sets{i}"].T],
            results[f"seconds{i}"].item(),
        )
        for i in range(1, len(traits) + 1)
    ]


def _predictions(X, y, splits, *arguments, factors=None):
    splits = list(splits)
    inputs = {"X": X, "y": y, "n_splits": [len(splits)]}
    inputs["factors"] = np.ones((1, X.shape[1])) if factors is None else factors
    for i, (train, test) in enumerate(splits, 1):
        inputs |= {f"train{i}": np.add(train, 1), f"test{i}": np.add(test, 1)}
    results = _run(inputs, *arguments)
    numbers = range(1, len(splits) + 1)
    seconds = sum(results[f"seconds{i}"].item() for i in numbers)
    return [results[f"prediction{i}"] for i in numbers], seconds


def _run(inputs, *arguments):
    """Pass matrices as files of doubles: the shape, then the columns."""
    if not has_r():
        sys.exit("This needs R with glmnet and susieR. Set RSCRIPT to its Rscript.")
    with tempfile.TemporaryDirectory() as folder:
        for name, values in inputs.items():
            matrix = np.asarray(values, dtype=np.float64).reshape(len(values), -1)
            np.append(matrix.shape, matrix.T).tofile(Path(folder, f"{name}.in"))
        subprocess.run(
            [rscript(), SCRIPT, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            check=True,
        )
        files = {path.stem: np.fromfile(path) for path in Path(folder).glob("*.out")}
    return {
        name: values[2:].reshape(values[:2].astype(int), order="F")
        for name, values in files.items()
    }
