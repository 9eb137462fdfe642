"""How far the chains can be trusted: R-hat, sample sizes and Monte Carlo errors."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils import gen_batches

from .._typing import FloatArray, Matrix
from ._chain import Arrays
from ._stopping import PREDICTIONS, finding_error, limit_of

# Their masks are dense, even where X is sparse.
_PROBES_AT_ONCE = 16
_MIN_DRAWS = 4
_BATCHES_PER_CHAIN = 4


def diagnose(trace: FloatArray) -> dict[str, float]:
    """Return the rank-normalized split R-hat and bulk ESS of (n_chains, n_draws)."""
    # It is slow to import, and only a fit with chains of its own needs it.
    from arviz_stats.base import array_stats

    n_chains, n_draws = trace.shape
    if n_draws < _MIN_DRAWS or not np.isfinite(trace).all():
        return {"r_hat": np.nan, "ess": np.nan}
    if np.ptp(trace) <= 1e-12 * np.abs(trace).max():
        # Nothing varies but rounding, so nothing is left to converge.
        return {"r_hat": 1.0, "ess": float(trace.size)}
    compared = trace
    if n_chains == 1 and n_draws >= 2 * _MIN_DRAWS:
        compared = trace[0, n_draws % 2 :].reshape(2, -1)
    compared = _even(compared)
    bulk_and_tails = compared, np.abs(compared - np.median(compared))
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat = max(
            array_stats.rhat(_normal_scores(values), method="split")
            for values in bulk_and_tails
        )
        ess = array_stats.ess(_normal_scores(_even(trace)), method="mean")
    return {"r_hat": float(r_hat) if len(compared) > 1 else np.nan, "ess": float(ess)}


def _even(trace: FloatArray) -> FloatArray:
    """Drop the middle draw, if it belongs to neither half."""
    half = trace.shape[1] // 2
    return np.concatenate([trace[:, :half], trace[:, -half:]], axis=1)


def _normal_scores(values: FloatArray) -> FloatArray:
    """Rank-normalize, as ArviZ would at a cost that exceeds a small fit's."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    mean_ranks = np.cumsum(counts) - (counts - 1) / 2
    # z = Phi^-1((rank - 3/8) / (n + 1/4))
    scores = ndtri((mean_ranks - 3 / 8) / (values.size + 1 / 4))
    return scores[position].reshape(values.shape)


def standard_errors(draws: FloatArray) -> FloatArray:
    """Return the Monte Carlo errors of the means of (n_chains, n_draws, ...).

    They come from the means of a few long batches, or of whole chains where those
    differ more. A single draw gives NaN.
    """
    n_chains, n_draws = draws.shape[:2]
    if n_chains * n_draws < 2:
        return np.full(draws.shape[2:], np.nan)
    # A lone chain needs more batches for the same degrees of freedom.
    n_batches = min(max(_BATCHES_PER_CHAIN, 8 // n_chains), n_draws)
    batches = np.array_split(draws, n_batches, axis=1)
    means = np.concatenate([batch.mean(axis=1) for batch in batches])
    variance = means.var(axis=0, ddof=1) / len(means)
    if n_chains > 1:
        of_chains = draws.mean(axis=1).var(axis=0, ddof=1) / n_chains
        variance = np.maximum(variance, of_chains)
    return np.sqrt(variance)


class Assessment(NamedTuple):
    """What the draws so far say of the things that a user relies on.

    `predictions` has the shape (n_probes, ..., n_draws), with the draws chain by chain.
    Each is over the standard deviation of a new outcome, or for a class over the root
    of its mean probability. `findings` holds, by name, probabilities and their errors.
    """

    predictions: FloatArray
    findings: Mapping[str, tuple[FloatArray, FloatArray]]

    def summary(self, n_chains: int) -> dict[str, Any]:
        """Return each error, the verdict, and how well the predictions have mixed."""
        n_probes, n_draws = len(self.predictions), self.predictions.shape[-1]
        by_draw = self.predictions.reshape(-1, n_draws).T
        draws = by_draw.reshape(n_chains, n_draws // n_chains, -1)
        squares = np.sum(standard_errors(draws) ** 2)
        errors = {PREDICTIONS: float(np.sqrt(squares / n_probes))}
        errors |= {name: finding_error(*pair) for name, pair in self.findings.items()}
        return _pooled_mixing(draws, squares) | {
            "settled": all(error <= limit_of(name) for name, error in errors.items()),
            "errors": errors,
            "limits": {name: limit_of(name) for name in errors},
        }


def _pooled_mixing(draws: FloatArray, squared_error: float) -> dict[str, Any]:
    """Return the split R-hat and the sample size, from the summed variances."""
    n_chains, n_draws = draws.shape[:2]
    if n_draws < _MIN_DRAWS:
        return {"r_hat": np.nan, "ess": np.nan}
    if squared_error == 0:
        return {"r_hat": 1.0, "ess": float(n_chains * n_draws)}
    halves = draws[:, n_draws % 2 :].reshape(2 * n_chains, n_draws // 2, -1)
    within = float(halves.var(axis=1).mean(axis=0).sum())
    between = float(halves.mean(axis=1).var(axis=0, ddof=1).sum())
    return {
        "r_hat": (1 + between / within) ** 0.5 if within > 0 else np.inf,
        "ess": float(min((within + between) / squared_error, n_chains * n_draws)),
    }


def standardized_proba(proba: FloatArray) -> FloatArray:
    """Scale probabilities by row, class and draw as an `Assessment` takes them."""
    # To second order, errors e_k add sum(e_k^2 / p_k) / 2 to the expected log loss.
    return proba / np.sqrt(proba.mean(axis=-1, keepdims=True).clip(1e-300))


def probe_rows(X: Matrix, n_probes: int, foreign_share: float) -> Matrix:
    """Return stand-ins for new rows: training rows with some entries of another.

    Draws that explain y in different ways still agree on the training rows themselves.
    """
    rng = np.random.default_rng(0)
    pairs, parts = rng.integers(X.shape[0], size=(2, n_probes)), []
    for some in gen_batches(n_probes, _PROBES_AT_ONCE):
        hosts, donors = (X[rows] for rows in pairs[:, some])
        coins = rng.integers(256, size=hosts.shape, dtype=np.uint8)
        is_foreign = coins < 256 * foreign_share
        if sparse.issparse(X):
            parts.append(hosts.multiply(~is_foreign) + donors.multiply(is_foreign))
        else:
            parts.append(np.where(is_foreign, donors, hosts))
    return sparse.vstack(parts, "csr") if sparse.issparse(X) else np.vstack(parts)


def acceptance_rates(states: Iterable[Arrays]) -> dict[str, float]:
    """Return the share of each move's proposals that were accepted, over all chains."""
    totals: dict[str, Any] = {}
    for state in states:
        for move, counts in state.get("moves", {}).items():
            totals[move] = totals.get(move, 0) + np.asarray(counts)
    return {move: float(n / of) for move, (n, of) in totals.items() if of > 0}
