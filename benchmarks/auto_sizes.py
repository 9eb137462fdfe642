"""Time and peak memory of `AutoBayesClassifier("fast")` on large data of each shape."""

import sys

import numpy as np
from scipy import sparse
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier

from .common import print_table, timed
from .growth import in_new_process, peak_mb, size_mb


def wide(rng):
    return rng.standard_normal((500, 200_000), dtype=np.float32), 10


def tall(rng):
    return rng.standard_normal((100_000, 50)), 50


def large_sparse(rng):
    X = sparse.random_array(
        (20_000, 100_000), density=0.001, format="csr", random_state=rng
    )
    return X, 10_000


SHAPES = {"wide": wide, "tall": tall, "sparse": large_sparse}


def measure(name):
    rng = np.random.default_rng(0)
    X, n_relevant = SHAPES[name](rng)
    logits = X[:, :n_relevant] @ rng.normal(size=n_relevant)
    y = 4 * (logits - logits.mean()) / logits.std() > rng.logistic(size=len(logits))
    model = AutoBayesClassifier("fast", random_state=0)
    with threadpool_limits(1):
        _, seconds = timed(lambda: model.fit(X, y))
    shape, sizes = "{:,} x {:,}".format(*X.shape), map(round, (size_mb(X), peak_mb()))
    return [name, shape, seconds, *sizes, log_loss(y, model.cv_proba_)]


if __name__ == "__main__":
    # A process for each, since a process's peak never falls.
    rows = [in_new_process(measure, name) for name in sys.argv[1:] or SHAPES]
    header = ["data", "shape", "CPU s", "input MB", "peak MB", "held-out log loss"]
    print_table('members="fast"; the peak includes the input', header, rows)
