import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from sklearn_bayes_hd.bias_correction._shared._grid import adaptive_grid


@pytest.mark.parametrize("sd", [1e-5, 0.03, 2])
@pytest.mark.parametrize("mean", [0, 1, 2.345])  # 0 is halfway between two nodes
def test_normal_of_any_width(mean, sd):
    log_density = stats.norm(mean, sd).logpdf
    nodes, log_masses = adaptive_grid(log_density, -20, 20, center=0, depth=25)
    masses, z = np.exp(log_masses), (nodes - mean) / sd
    assert_allclose([masses @ z**power for power in range(3)], [1, 0, 1], atol=1e-7)
    assert nodes.size < 100


def test_a_high_narrow_peak_is_not_lost_to_a_low_broad_one():
    def log_density(x):
        return np.logaddexp(
            stats.norm.logpdf(x, -8, 0.5), 50 + stats.norm.logpdf(x, 7.5, 0.05)
        )

    nodes, log_masses = adaptive_grid(log_density, -15, 15, center=0, depth=25)
    assert_allclose(np.exp(log_masses) @ nodes, 7.5)


@pytest.mark.parametrize("shape", [0.5, 0.001])
def test_heavy_tail(shape):
    # The log of an inverse gamma variable, whose reciprocal has the mean `shape`.
    def log_density(x):
        return -shape * x - np.exp(-x)

    nodes, log_masses = adaptive_grid(log_density, -20, 40 / shape, center=3, depth=25)
    assert nodes.size < 200
    assert_allclose(np.exp(log_masses) @ np.exp(-nodes), shape, rtol=1e-6)


def test_density_piled_against_a_bound():
    nodes, log_masses = adaptive_grid(lambda x: 100 * x, -15, 15, center=0, depth=25)
    assert nodes.size < 1000
    assert_allclose(special.logsumexp(log_masses), 0, atol=1e-10)
    assert_allclose(np.exp(log_masses) @ nodes, 15 - 1 / 100, atol=1e-4)
