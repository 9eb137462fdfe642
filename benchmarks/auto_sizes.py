"""Time and peak memory of `AutoBayesClassifier("fast")` on large data of each shape."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from scipy import sparse
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesClassifier

from .common import print_table, timed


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
    buffers = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
    size = sum(buffer.nbytes for buffer in buffers) / 1e9
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    shape = "{:,} x {:,}".format(*X.shape)
    return [name, shape, seconds, size, peak, log_loss(y, model.cv_proba_)]


if __name__ == "__main__":
    # A process for each, since a process's peak never falls.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, sys.argv[1:] or SHAPES))
    header = ["data", "shape", "CPU s", "input GB", "peak GB", "held-out log loss"]
    print_table('members="fast"; the peak includes the input', header, rows)
