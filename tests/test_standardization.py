"""The one standardization, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_bayes_hd._rows import standardization_of


@pytest.mark.parametrize("unit", [1e-200, 1, 1e298])
@pytest.mark.parametrize(
    "convert", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array]
)
def test_a_weight_is_a_number_of_copies(convert, unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 7)) * (rng.random((30, 7)) < 0.5)
    X[:, 1] += 1e9
    X[:, 4], X[:, 5] = 0.1, 0
    X[rng.random(X.shape) < 0.1] = X[:, 6] = np.nan
    copies = rng.integers(1, 5, len(X))
    found = standardization_of(convert(unit * X), 1.0 * copies)
    repeated = X.repeat(copies, axis=0)
    assert_array_equal(found.varies, np.arange(7) < 4)
    assert_array_equal(found.known, np.isfinite(repeated).sum(axis=0))
    assert_array_equal(found.means[4:], [0.1 * unit, 0, 0])
    assert_allclose(found.means[:4] / unit, np.nanmean(repeated[:, :4], axis=0))
    assert_allclose(found.sds[:4] / unit, np.nanstd(repeated[:, :4], axis=0), rtol=1e-6)
