"""Threads, processes and a Dask cluster all give the numbers of a serial fit."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from sklearn_bayes_hd import PanelClassifier, PanelRegressor, VotingGibbsClassifier

from .estimators import (
    ALL,
    CLASSIFIERS,
    SAMPLED,
    assert_same_state,
    fit_to,
    for_each,
    in_turn,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains

X, y = make_data()


def search_scores(n_jobs):
    """Search over the classifiers, some of which ask for workers too."""
    models = [
        quick(E, n_jobs=n_jobs) if hasattr(E(), "n_jobs") else quick(E)
        for E in CLASSIFIERS
    ]
    search = GridSearchCV(
        Pipeline([("model", models[0])]),
        {"model": models},
        scoring="neg_log_loss",
        cv=2,
        n_jobs=n_jobs,
        refit=False,
        error_score="raise",
    )
    return search.fit(X, y).cv_results_["mean_test_score"]


@in_turn("n_jobs", [2, -1], SAMPLED)
def test_chains_in_threads(Estimator, n_jobs):
    threaded = fit_to(quick(Estimator, n_chains=3, n_jobs=n_jobs), X, y)
    assert_same_state(threaded, fit_to(quick(Estimator, n_chains=3), X, y))


@for_each(ALL)
def test_fits_and_predictions_from_two_threads(Estimator):
    rows, _ = make_data(2000, seed=1)
    model = fit_to(quick(Estimator), X, y)
    parts = np.split(rows, 8)
    with ThreadPoolExecutor(2) as pool:
        fits = list(pool.map(lambda _: fit_to(quick(Estimator), X, y), range(2)))
        probas = list(pool.map(lambda part: predictions(model, part), parts))
    assert_array_equal(probas, [predictions(model, part) for part in parts])
    for fit in fits:
        assert_same_state(fit, model)


# Starting workers takes seconds, so each kind has few tests.
@pytest.mark.slow
def test_processes():
    # Every array reaches these workers as a read-only memory map.
    with parallel_config("loky", max_nbytes=0):
        scores = search_scores(n_jobs=2)
        models = [fit_to(quick(E, n_draws=10, n_jobs=2), X, y) for E in SAMPLED]
        for model in models:
            fit_to(model.set_params(n_draws=20, warm_start=True), X, y)
    assert_array_equal(scores, search_scores(n_jobs=None))
    for model in models:
        assert_same_state(model, fit_to(quick(type(model)), X, y))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("Panel", "full"),
    [(PanelClassifier, LogisticRegression()), (PanelRegressor, Ridge())],
)
def test_a_panel_of_a_foreign_model_in_processes(Panel, full):
    with parallel_config("loky"):
        model = quick(Panel, estimator=full, n_jobs=2).fit(X, y)
    serial = quick(Panel, estimator=full).fit(X, y)
    assert_array_equal(predictions(model, X), predictions(serial, X))


@pytest.mark.slow
def test_dask_cluster(tmp_path):
    # It is slow to import, and each worker of the quick tests would pay for that.
    from distributed import Client, LocalCluster, get_task_stream

    wide, _ = make_data(len(y), 80_000)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard the scheduler takes a port, by default 8787.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster),
        parallel_config("dask"),
    ):
        with get_task_stream() as search:
            scores = search_scores(n_jobs=-1)
        with get_task_stream() as chains:
            models = [fit_to(quick(E, n_chains=12), X, y) for E in SAMPLED]
        # Dask warns if data this large go through its scheduler.
        with warnings.catch_warnings(record=True, action="always") as caught:
            warnings.simplefilter("ignore", ConvergenceWarning)
            fit_to(quick(VotingGibbsClassifier, n_warmup=0, n_draws=1), wide, y)

    assert len(chains.data) == 12 * len(SAMPLED)
    for tasks in (search, chains):
        assert len({task["worker"] for task in tasks.data}) == 2
    assert [str(warning.message) for warning in caught] == []
    assert_array_equal(scores, search_scores(n_jobs=None))
    for model in models:
        assert_same_state(model, fit_to(quick(type(model), n_chains=12), X, y))


@for_each([E for E in ALL if "random_state" in E().get_params()])
def test_a_generators_state_alone_decides_the_fit(Estimator):
    jumped, restored = np.random.Philox(key=1).jumped(), np.random.Philox()
    restored.state = jumped.state
    first, second = (
        fit_to(quick(Estimator, random_state=np.random.Generator(bits)), X, y)
        for bits in (jumped, restored)
    )
    assert_same_state(first, second)
