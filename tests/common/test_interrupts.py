"""Ctrl-C stops a long call within a second, and leaves nothing behind."""

import copy
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    CompressedInteractionLogistic,
)

from .estimators import (
    ALL,
    CLASSIFIERS,
    ENSEMBLES,
    PANELS,
    SAMPLED,
    SCREENED,
    assert_same_state,
    fit_to,
    for_each,
    limits_of,
    make_data,
    quick,
    short_chains,
)

pytestmark = [
    short_chains,
    pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer"),
]

# Time here is CPU time, which other work on the machine does not stretch.
DELAY = 0.2


def assert_interruptible(method, *arguments):
    threads = set(threading.enumerate())
    handler = signal.signal(signal.SIGPROF, signal.default_int_handler)
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, DELAY)
    try:
        with pytest.raises(KeyboardInterrupt):
            method(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
    for thread in set(threading.enumerate()) - threads:
        thread.join(timeout=10)
        assert not thread.is_alive()
    assert time.process_time() - began < DELAY + 1


def huge_table(n_rows, n_columns):
    """Return a table of -1, 0 and 1 that takes next to no memory."""
    size = n_rows + n_columns - 1
    values = np.random.default_rng(0).integers(-1, 2, size, dtype=np.int8)
    return sliding_window_view(values, n_columns)


@pytest.mark.parametrize("n_jobs", [None, 2])
@for_each(SAMPLED)
def test_chains(Estimator, n_jobs):
    model = fit_to(quick(Estimator), *make_data())
    before = copy.deepcopy(model)
    model.set_params(n_chains=6, n_warmup=10**9, n_jobs=n_jobs)
    assert_interruptible(fit_to, model, *make_data(50, 6))
    assert_same_state(model, before)


@pytest.mark.parametrize(
    "parameters",
    [{"members": "all", "cv": 40}, {"members": "all", "cv": 40, "n_jobs": 2}],
    ids=str,
)
def test_inner_folds(parameters):
    model = quick(AutoBayesClassifier).fit(*make_data())
    before = copy.deepcopy(model)
    assert_interruptible(model.set_params(**parameters).fit, *make_data(200, 2000))
    assert_same_state(model, before)


@for_each([Estimator for Estimator in SCREENED if Estimator not in SAMPLED])
def test_screening(Estimator):
    model = fit_to(quick(Estimator), *make_data())
    before = copy.deepcopy(model)
    assert_interruptible(model.fit, huge_table(4000, 10**6), np.arange(4000) % 2)
    assert_same_state(model, before)


# A panel predicts with one small product.
@for_each([Estimator for Estimator in ALL if Estimator not in PANELS])
def test_prediction(Estimator):
    # Each of these predictions would take several seconds.
    model, n_rows = quick(Estimator), 10**7
    if Estimator is CompressedInteractionLogistic:
        model.set_params(order=4)
        n_rows = 30_000
    elif Estimator in ENSEMBLES:
        n_rows = 10**6
    elif Estimator in SAMPLED:
        model.set_params(n_draws=1000)
        n_rows = 10**6
    fit_to(model, huge_table(20, 12), np.arange(20) % 2)
    # The regressor's mean is one product, but its intervals take time.
    method = model.predict if Estimator in CLASSIFIERS else partial(limits_of, model)
    assert_interruptible(method, huge_table(n_rows, 12))
