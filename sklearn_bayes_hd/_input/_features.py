"""Reading X as numbers."""

import numpy as np
from scipy import sparse

from .._typing import Matrix


def canonical_sparse(X: Matrix) -> Matrix:
    """Return sparse `X` as a CSR or CSC array that kernels can index blindly.

    Its indices are in range, sorted and unique. The caller's matrix is never changed,
    and is copied only if it has to be.
    """
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    container = sparse.csr_array if X.format == "csr" else sparse.csc_array
    buffers = tuple(np.ascontiguousarray(a) for a in (X.data, X.indices, X.indptr))
    X = container(buffers, shape=X.shape)
    X.check_format(full_check=True)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
