"""Assertions whose tolerance is the Monte Carlo error."""

import numpy as np
from scipy import stats

# The chance that one call fails on a correct sampler, whatever the seed.
FALSE_ALARM = 1e-4


def assert_unbiased(replicates, exact, *, max_error, exact_error=0.0):
    """Assert that independent estimates, along axis 0, average to `exact`.

    `max_error` bounds the standard error, so that a noisy run cannot pass by being
    noisy. `exact_error` is the standard error of the reference itself.
    """
    replicates = np.asarray(replicates, dtype=float)
    n = len(replicates)
    error = np.hypot(replicates.std(axis=0, ddof=1) / np.sqrt(n), exact_error)
    assert np.max(error) <= max_error, f"standard error {np.max(error):.3g} is too big"
    limit = stats.t.isf(FALSE_ALARM / (2 * error.size), n - 1)
    difference = np.abs(replicates.mean(axis=0) - exact)
    assert np.all(difference <= limit * error + 1e-12), (
        f"estimates {replicates.mean(axis=0)} differ from {exact} by more than "
        f"{limit:.1f} standard errors of {error}"
    )


def batch_means(trace, n_batches=40):
    """Turn one long chain, along axis 0, into nearly independent replicates."""
    trace = np.asarray(trace, dtype=float)
    return np.array([batch.mean(axis=0) for batch in np.array_split(trace, n_batches)])


def assert_distributed_as(sample, cdf_or_sample):
    """Assert by the Kolmogorov-Smirnov test that independent draws fit."""
    assert stats.kstest(sample, cdf_or_sample).pvalue > FALSE_ALARM
