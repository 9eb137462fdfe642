"""However the same values are held, they give the same model."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd import CompressedInteractionLogistic, VotingGibbsClassifier

from ..monte_carlo import assert_unbiased
from .estimators import (
    ALL,
    CLASSIFIERS,
    OWN_READER,
    PANELS,
    READERS,
    SCREENED,
    TWO_CLASS,
    VOTING_GIBBS,
    WIDE,
    fit_to,
    fitted_predictions,
    for_each,
    in_turn,
    make_data,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains

LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "byte-swapped": lambda X: X.astype(X.dtype.newbyteorder()),
}
UNCOPIED = {name: LAYOUTS[name] for name in ("Fortran", "strided", "reversed")} | {
    "float32": lambda X: X.astype(np.float32)
}
CONTAINERS = {
    "list": np.ndarray.tolist,
    "byte-swapped": LAYOUTS["byte-swapped"],
    "object": lambda X: X.astype(object),
    "pandas": lambda X: pd.DataFrame(X).add_prefix("x"),
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "uint64", "f2", "f4"]


def make_dense_data():
    X, y = make_data()
    X[:, 4] = X[:, 4] > 0  # A column that pandas makes Int64.
    return X, y


@cache
def plain_fit(Estimator):
    return fitted_predictions(Estimator, *make_dense_data())


@in_turn("container", CONTAINERS, ALL, always=OWN_READER)
def test_dense_container(Estimator, container):
    assert_same_fit(Estimator, container)


# These reach the kernels as they are.
@pytest.mark.parametrize("form", UNCOPIED)
@for_each(ALL)
def test_layout_and_precision(Estimator, form):
    assert_same_fit(Estimator, UNCOPIED[form])


def assert_same_fit(Estimator, container):
    X, y = make_dense_data()
    held, held_y = container(X.copy()), y.copy()
    assert_allclose(
        fitted_predictions(Estimator, held, held_y), plain_fit(Estimator), rtol=1e-12
    )
    assert_array_equal(np.asarray(held, dtype=float), X)
    assert_array_equal(held_y, y)


@for_each(ALL)
def test_read_only_memory_map(Estimator, tmp_path):
    X, y = make_dense_data()
    mapped = []
    for name, array in {"X.npy": X, "y.npy": y}.items():
        np.save(tmp_path / name, array)
        mapped.append(np.load(tmp_path / name, mmap_mode="r"))
    assert_array_equal(fitted_predictions(Estimator, *mapped), plain_fit(Estimator))


# The screened classifiers keep such types, and count in them. The others convert.
@in_turn(
    "dtype",
    ["bool", "uint8", "int8"],
    [VotingGibbsClassifier, *SCREENED, *OWN_READER],
    always=SCREENED[:2],
)
def test_counts_in_bytes_do_not_overflow(Estimator, dtype):
    top = 127 if dtype == "int8" else 1
    X, y = make_data(700)
    X = (X > -1) * float(top)
    assert np.count_nonzero(X[y == 1], axis=0).min() > 255
    assert_allclose(
        fitted_predictions(Estimator, X.astype(dtype), y),
        fitted_predictions(Estimator, X, y),
    )


@st.composite
def small_problems(draw, max_classes):
    """Tables full of ties, constant columns and tiny classes."""
    n_samples, n_features = draw(st.integers(2, 20)), draw(st.integers(1, 9))
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    low, high = {"b": (0, 1), "u": (0, 12)}.get(dtype.kind, (-6, 6))
    X = draw(arrays(int, (n_samples, n_features), elements=st.integers(low, high)))
    y = draw(arrays(int, n_samples, elements=st.integers(0, max_classes - 1)))
    y[:2] = 0, 1
    return X.astype(dtype), y


@for_each(ALL)
@settings(max_examples=6)
@given(data=st.data(), layout=st.sampled_from(list(LAYOUTS)))
def test_any_shape_dtype_and_layout(Estimator, data, layout):
    X, y = data.draw(small_problems(2 if Estimator in TWO_CLASS else 4))
    held = LAYOUTS[layout](X)
    model = fit_to(quick(Estimator), held, y)
    proba = predictions(model, held)
    if Estimator in CLASSIFIERS:
        assert proba.shape == (len(y), len(set(y)))
        assert_allclose(proba.sum(axis=1), 1)
    assert_allclose(
        proba, fitted_predictions(Estimator, X.astype(float), y), rtol=1e-12
    )
    assert_allclose(predictions(model, held[-1:]), proba[-1:], rtol=0, atol=1e-12)


@for_each(READERS)
def test_polars_integers_of_128_bits(Estimator):
    X, y = make_data()
    frame = pl.DataFrame((64 * X).astype(int), orient="row")
    expected = fitted_predictions(Estimator, frame, y)
    assert_allclose(fitted_predictions(Estimator, frame.cast(pl.Int128), y), expected)


class AnnData:
    """The part of anndata's class that matters. That package would hold pandas back."""

    X = obs_names = var_names = None
    isbacked = False

    def __init__(self, X, frame):
        self.X, self.obs_names, self.var_names = X, frame.index, frame.columns


@for_each(READERS)
def test_an_anndata_is_its_matrix_under_its_names(Estimator):
    X, y = make_data()
    frame = pd.DataFrame(X).add_prefix("gene")
    matrix = sparse.csr_array(X) if Estimator in WIDE else X
    model = fit_to(quick(Estimator), AnnData(matrix, frame), y)
    assert list(model.feature_names_in_) == list(frame)
    expected = fitted_predictions(Estimator, matrix, y)
    assert_allclose(predictions(model, AnnData(matrix, frame)), expected)
    with pytest.raises(ValueError, match="same order"):
        model.predict(AnnData(matrix, frame.iloc[:, ::-1]))
    with pytest.raises(ValueError, match="This AnnData has no X"):
        model.predict(AnnData(None, frame))


def with_wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def untidy(X, container):
    """Store every value, zeros too, as two halves, and in falling order."""
    lines = X if container is sparse.csr_array else X.T
    n_lines, length = lines.shape
    order = np.tile(np.arange(length)[::-1], 2)
    bounds = 2 * length * np.arange(n_lines + 1)
    data = lines[:, order].ravel() / 2
    return container((data, np.tile(order, n_lines), bounds), shape=X.shape)


UNCOPIED_SPARSE = {
    "csc_array": sparse.csc_array,
    "float32": lambda X: sparse.csr_array(X, dtype=np.float32),
    "64-bit indices": with_wide_indices,
}
SPARSE_CONTAINERS = {
    "csr_matrix": sparse.csr_matrix,
    "csc_matrix": sparse.csc_matrix,
    "int8": lambda X: sparse.csc_array(X, dtype=np.int8),
}


def make_sparse_data():
    X, y = make_data()
    X[:, 2] += 9  # A column with no zero.
    X[:, 3] = np.minimum(X[:, 3], 0)
    return np.trunc(X), y


@cache
def tidy_fit(Estimator):
    X, y = make_sparse_data()
    reference = X if Estimator in SCREENED else sparse.csr_array(X)
    return fitted_predictions(Estimator, reference, y)


def sparse_fit(Estimator, held, y):
    """Return the predictions, and assert that the matrix is left as it was."""
    before = held.data.copy(), held.indices.copy(), held.indptr.copy()
    proba = fitted_predictions(Estimator, held, y)
    np.testing.assert_equal((held.data, held.indices, held.indptr), before)
    return proba


@in_turn("container", SPARSE_CONTAINERS, WIDE)
def test_sparse_container(Estimator, container):
    X, y = make_sparse_data()
    proba = sparse_fit(Estimator, container(X), y)
    assert_allclose(proba, tidy_fit(Estimator), rtol=1e-9)


@pytest.mark.parametrize("form", UNCOPIED_SPARSE)
@for_each(WIDE)
def test_sparse_format_and_precision(Estimator, form):
    X, y = make_sparse_data()
    proba = sparse_fit(Estimator, UNCOPIED_SPARSE[form](X), y)
    assert_allclose(proba, tidy_fit(Estimator), rtol=1e-9)


@in_turn("container", [sparse.csr_array, sparse.csc_array], WIDE)
def test_untidy_sparse_matrix(Estimator, container):
    X, y = make_sparse_data()
    held = untidy(X, container)
    proba = sparse_fit(Estimator, held, y)
    if Estimator in (*VOTING_GIBBS, *PANELS):
        # Stored zeros change the rounding, and with it the chains' paths.
        assert_posterior_of_dense_data(Estimator, held, y)
    else:
        assert_allclose(proba, tidy_fit(Estimator), rtol=1e-9)


def replicates(Estimator, X, y):
    longer = {"n_draws": 200} if Estimator in VOTING_GIBBS else {}
    return np.array(
        [
            fitted_predictions(Estimator, X, y, **longer, random_state=s)
            for s in range(8)
        ]
    )


@cache
def dense_replicates(Estimator):
    return replicates(Estimator, *make_sparse_data())


def assert_posterior_of_dense_data(Estimator, held, y):
    differences = replicates(Estimator, held, y) - dense_replicates(Estimator)
    # The columns are held in single precision, which limits even identical chains.
    assert_unbiased(differences, 0, max_error=0.02, exact_error=1e-7)


@for_each(VOTING_GIBBS)
def test_sparse_and_dense_chains_have_one_posterior(Estimator):
    X, y = make_sparse_data()
    assert_posterior_of_dense_data(Estimator, sparse.csr_array(X), y)


def test_frame_of_sparse_columns():
    X, y = make_sparse_data()
    frame = pd.DataFrame(X.astype(int)).astype(pd.SparseDtype(int, 0))
    assert_allclose(
        fitted_predictions(VotingGibbsClassifier, frame, y),
        fitted_predictions(VotingGibbsClassifier, sparse.csr_array(X), y),
    )


@for_each([VotingGibbsClassifier, *SCREENED])
def test_repeated_boolean_entries_count_once(Estimator):
    X, y = make_data()
    once = sparse.csr_array(X > 0)
    buffers = once.data.repeat(2), once.indices.repeat(2), 2 * once.indptr
    model = fit_to(quick(Estimator), once, y)
    twice = sparse.csr_array(buffers, shape=X.shape)
    assert_array_equal(predictions(model, twice), predictions(model, once))


@for_each(WIDE)
@settings(max_examples=6)
@given(problem=small_problems(2), format=st.sampled_from(["csr", "csc", "coo"]))
def test_any_sparse_problem(Estimator, problem, format):
    X, y = problem
    X = X.astype(np.float32) if X.dtype == np.float16 else X  # SciPy has no float16.
    held = sparse.coo_array(X).asformat(format)
    model = fit_to(quick(Estimator), held, y)
    proba = predictions(model, held)
    assert np.isfinite(proba).all()
    assert_allclose(proba, predictions(model, X), rtol=0, atol=1e-9)
    if Estimator in SCREENED:
        assert_allclose(proba, fitted_predictions(Estimator, X, y), rtol=0, atol=1e-9)


@pytest.mark.parametrize("format", ["csr", "csc"])
@for_each(WIDE)
@pytest.mark.slow
def test_sparse_input_is_never_densified(Estimator, format):
    n_samples, n_features = 400, 100_000
    rng = np.random.default_rng(0)
    entries = rng.integers((n_samples, n_features), size=(20_000, 2)).T
    X = sparse.coo_array((np.ones(20_000), entries), shape=(n_samples, n_features))
    X, y = X.asformat(format), np.arange(n_samples) % 2
    fitted_predictions(Estimator, *make_data())  # Lazy imports are no part of a fit.
    tracemalloc.start()
    try:
        fitted_predictions(Estimator, X, y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < n_samples * n_features  # Too little even for a dense copy in bytes.


def test_the_interaction_model_refuses_sparse_input():
    X, y = make_data()
    with pytest.raises(TypeError, match="dense data is required"):
        CompressedInteractionLogistic().fit(sparse.csr_array(X), y)


LABELS = {
    "strings": (["no", "yes"], list, "U"),
    "booleans": ([False, True], np.array, "b"),
    "signs": ([-1, 1], np.array, "i"),
    "Int64": ([3, 2**60 + 1], lambda y: pd.Series(y, dtype="Int64"), "i"),
    "boolean": ([False, True], lambda y: pd.Series(y, dtype="boolean"), "b"),
    "string": (["no", "yes"], lambda y: pd.Series(y, dtype="string"), "O"),
    "object": ([3, 7], lambda y: pd.Series(y, dtype=object), "i"),
    "categorical": (["no", "yes"], lambda y: pd.Categorical(y, ["yes", "no"]), "O"),
    "categorical integers": ([3, 7], lambda y: pd.Series(y, dtype="category"), "i"),
    "polars": ([False, True], pl.Series, "b"),
}


@in_turn("labels", LABELS, CLASSIFIERS)
def test_labels_keep_their_type(Estimator, labels):
    classes, container, kind = labels
    X, y = make_data()
    predicted = quick(Estimator).fit(X, container([classes[i] for i in y])).predict(X)
    assert type(predicted) is np.ndarray
    assert predicted.dtype.kind == kind
    indices = quick(Estimator).fit(X, y).predict(X)
    assert predicted.tolist() == [classes[i] for i in indices]
