"""AnnData's own classes, which the other tests only imitate."""

import anndata
import dask.array
import pandas as pd
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_bayes_hd import PanelClassifier, VotingGibbsClassifier

from ..common.estimators import make_data, quick, short_chains

pytestmark = short_chains

VALUES, y = make_data()
X = pd.DataFrame(VALUES).add_prefix("gene").rename(index=str)


def test_raw_and_lazy_counts_are_read():
    counts = sparse.csr_matrix(VALUES)
    data = anndata.AnnData(counts, var=pd.DataFrame(index=X.columns))
    data.raw = data
    lazy = anndata.AnnData(dask.array.from_array(counts, asarray=False), var=data.var)
    expected = quick(VotingGibbsClassifier).fit(counts, y).coef_
    for table in (data.raw, lazy):
        model = quick(VotingGibbsClassifier).fit(table, y)
        assert model.feature_names_in_.tolist() == X.columns.tolist()
        assert_allclose(model.coef_, expected)


def test_a_panel_of_a_pipeline_keeps_the_names():
    full = make_pipeline(
        StandardScaler().set_output(transform="pandas"),
        quick(VotingGibbsClassifier, always_include=["gene4"]),
    )
    panel = quick(PanelClassifier, estimator=full, always_include=["gene4"])
    expected = panel.fit(X, y).predict_proba(X)
    assert_allclose(panel.fit(anndata.AnnData(X), y).predict_proba(X), expected)
