"""Judging the Monte Carlo error of predictions, on rows that behave like new ones."""

import numpy as np
from scipy import sparse

from ..._mcmc import Precision, pooled_precision
from ..._typing import Matrix
from .._design import Sources
from .._draws import Draws
from ._voting import Voters

_N_PROBES = 64
# All draws agree on the training rows, so this share of a probe is from other rows.
_FOREIGN_SHARE = 0.25
_MOST_VOTES = 2**21
# An error of 0.028 adds about 0.002 to the log loss.
_GOAL, _LIMIT = 0.028, 0.05


def prediction_precision(
    X: Matrix, draws: Draws, columns: Sources, n_chains: int, seed: int
) -> Precision:
    """Return the root mean square error of the probes' class probabilities."""
    n_classes, n_draws = max(2, draws.n_logits), draws.n_draws // n_chains
    step = 1 + draws.n_draws * n_classes * _N_PROBES // _MOST_VOTES
    kept = np.arange(draws.n_draws).reshape(n_chains, n_draws)[:, ::step]
    draws = draws.select(kept.ravel())
    seen = draws.seen_columns()

    rng = np.random.default_rng(seed)
    rows = X[rng.integers(X.shape[0], size=_N_PROBES)][:, columns.source[seen]]
    rows = rows.toarray() if sparse.issparse(rows) else rows
    is_foreign = rng.random(rows.shape) < _FOREIGN_SHARE
    probes = np.where(is_foreign, rng.permuted(rows, axis=0), rows)

    positions = np.zeros_like(columns.source)
    positions[seen] = np.arange(len(seen))
    voters = Voters(draws, columns._replace(source=positions), np.zeros(n_classes))
    # With the factor, an error means the same for any number of classes.
    votes = voters.each_vote(probes).T * np.sqrt(n_classes / 2)
    return pooled_precision(votes.reshape(*kept.shape, -1), goal=_GOAL, limit=_LIMIT)
