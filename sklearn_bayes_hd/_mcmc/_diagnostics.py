"""R-hat and effective sample size of scalar traces."""

import warnings

import numpy as np
from arviz_stats.base import array_stats
from sklearn.exceptions import ConvergenceWarning

from .._typing import FloatArray

# Short chains pass the customary 1.01 by chance alone, so the warning is set higher.
R_HAT_WARNING = 1.1
_MIN_DRAWS = 4


def diagnose(trace: FloatArray) -> dict[str, float]:
    """Return the rank-normalized split R-hat and bulk ESS of (n_chains, n_draws)."""
    n_chains, n_draws = trace.shape
    if n_draws < _MIN_DRAWS or not np.isfinite(trace).all():
        return {"r_hat": np.nan, "ess": np.nan}
    if np.ptp(trace) <= 1e-12 * np.abs(trace).max():
        # Nothing varies but rounding, so nothing is left to converge.
        return {"r_hat": 1.0, "ess": float(trace.size)}
    compared = trace
    if n_chains == 1 and n_draws >= 2 * _MIN_DRAWS:
        compared = trace[0, n_draws % 2 :].reshape(2, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat = array_stats.rhat(compared) if len(compared) > 1 else np.nan
        return {"r_hat": float(r_hat), "ess": float(array_stats.ess(trace))}


def warn_if_unconverged(log_likelihood: dict[str, float]) -> None:
    """Warn if the chains disagree on the log-likelihood."""
    if log_likelihood["r_hat"] > R_HAT_WARNING:
        warnings.warn(
            "The chains disagree on the log-likelihood: its R-hat is "
            f"{log_likelihood['r_hat']:.2f}, above {R_HAT_WARNING}, with an effective "
            f"sample size of {log_likelihood['ess']:.0f}. Raise n_warmup and n_draws.",
            ConvergenceWarning,
            stacklevel=3,  # The caller of `fit`.
        )
