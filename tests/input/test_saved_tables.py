"""A table as people save it gives the clean one's fit, or its cause and place."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import AutoBayesClassifier, PanelClassifier, VotingGibbsClassifier

from ..common.estimators import logistic, make_data, quick, short_chains

pytestmark = short_chains

VALUES, y = make_data()
X = pd.DataFrame(VALUES).add_prefix("gene").rename(index=str)


def fit(X, y=y, **parameters):
    return quick(VotingGibbsClassifier, **parameters).fit(X, y)


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (X.T, y, "X.T"),
        (X.iloc[:, :0], y, "no columns.*separator"),
        (X.assign(gene3=np.where(X.index == "7", -np.inf, 1)), y, "'gene3'.* row 7"),
        (X, np.where(X.index == "7", np.nan, y), "missing value, first in row 7"),
    ],
)
def test_an_error_names_the_cause(table, labels, message):
    with pytest.raises(ValueError, match=message):
        fit(table, labels)


def test_a_full_stop_makes_no_silent_class():
    with pytest.warns(UserWarning, match=r"'tumor'.*'tumor\.'"):
        fit(X, np.array(["normal", "tumor", "tumor."])[np.arange(40) % 3])


def test_score_warns_of_labels_in_another_order():
    with pytest.warns(UserWarning, match="index"):
        fit(X).score(X, pd.Series(y, X.index)[::-1])


def test_the_advice_on_a_missing_name_works():
    table = X.set_axis(["a", "b", np.nan, "d", "e"], axis=1)
    with pytest.raises(TypeError, match=r"X.columns.map\(str\)"):
        fit(table)
    assert fit(table.set_axis(table.columns.map(str), axis=1)).n_features_in_ == 5


@pytest.mark.filterwarnings("ignore:Dask support is moving:FutureWarning")
def test_a_dask_frame_is_refused_with_the_way_out():
    dask = pytest.importorskip("dask.dataframe")
    with pytest.raises(TypeError, match=r"compute\(\)"):
        fit(dask.from_pandas(X, npartitions=2))


def test_skops_stores_an_index_of_names_and_a_panel_with_groups():
    pipeline = make_pipeline(quick(VotingGibbsClassifier))
    panel = quick(PanelClassifier, estimator=pipeline)
    for model in (
        fit(X, always_include=X.columns[:2]),
        panel.fit(X, y, groups=np.arange(40) // 2),
    ):
        stored = skops.io.dumps(model)
        trusted = skops.io.get_untrusted_types(data=stored)
        loaded = skops.io.loads(stored, trusted=trusted)
        assert_allclose(loaded.predict_proba(X), model.predict_proba(X))


def test_a_request_for_groups_is_stored_without_scikit_learns_classes():
    with config_context(enable_metadata_routing=True):
        model = quick(VotingGibbsClassifier).set_fit_request(groups=True).fit(X, y)
        stored = pickle.dumps(model)
        assert b"MetadataRequest" not in stored
        assert pickle.loads(stored).get_metadata_routing().consumes("fit", ["groups"])


WIDE = np.random.default_rng(0).normal(size=(400, 1200))


@pytest.mark.parametrize(
    ("model", "n_classes", "message"),
    [
        (AutoBayesClassifier(), 200, "at most 100 classes"),
        (AutoBayesClassifier(blocks={str(j): [j] for j in range(500)}), 2, "blocks"),
        (PanelClassifier(logistic(1.0), n_features=1100), 2, "1,?000"),
    ],
)
def test_a_fit_past_the_stated_limits_is_refused(model, n_classes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(WIDE, np.arange(400) % n_classes)
