"""Quadrature over one hyperparameter, on a grid that adapts to its posterior."""

from collections.abc import Callable
from math import asinh
from typing import NamedTuple

import numpy as np

from ..._typing import FloatArray

_FIRST_NODES = 12
_MIN_NODES = 16
# Reached by a density piled against a bound, where the rule converges slowly.
_ENOUGH_NODES = 400
_MAX_DEPTH = 500.0
# Halving the step squares the trapezoid rule's error, or better.
_TOLERANCE = 1e-5
_MAX_HALVINGS = 40


class Grid(NamedTuple):
    """Increasing nodes, and the logs of masses that sum to 1."""

    nodes: FloatArray
    log_masses: FloatArray


def depth_for_prediction(n_kept: int, n_samples: int) -> float:
    """Return how far below its peak, in logs, a posterior matters to predictions.

    A test row tilts the posterior: an atypical one by up to about
    sqrt(n_kept / n_samples) standard deviations. Seven more hold all the mass.
    """
    return min((7 + np.sqrt(n_kept / n_samples)) ** 2 / 2, _MAX_DEPTH)


def adaptive_grid(
    log_density: Callable[[FloatArray], FloatArray],
    lower: float,
    upper: float,
    *,
    center: float,
    depth: float,
) -> Grid:
    """Approximate a smooth density by masses on a grid.

    This is the trapezoid rule in t, where x = center + sinh(t), so that a long tail
    takes few nodes. The step is halved wherever the density matters, until the total
    mass and the mean settle. The error falls exponentially with the number of nodes,
    however narrow the density is.

    Parameters
    ----------
    log_density : callable
        The unnormalised log density at an array of points.
    lower, upper : float
        The interval to cover.
    center : float
        Where the nodes are closest. It affects the cost, not the accuracy.
    depth : float
        Where the log density is this far below its peak, it is left out.

    Returns
    -------
    Grid
    """

    def log_density_of_t(t: FloatArray) -> FloatArray:
        return log_density(center + np.sinh(t)) + np.log(np.cosh(t))

    t = np.linspace(asinh(lower - center), asinh(upper - center), _FIRST_NODES)
    values = log_density_of_t(t)
    previous = np.full(2, np.inf)
    for _ in range(_MAX_HALVINGS):
        log_masses, log_total = _trapezoid(t, values)
        summary = np.array([log_total, np.exp(log_masses) @ t])
        step = np.diff(t).min()
        settled = np.abs(summary - previous) < _TOLERANCE * np.array([1, step])
        live = values >= values.max() - depth
        if live.sum() >= (_MIN_NODES if settled.all() else _ENOUGH_NODES):
            break
        previous = summary

        # A low peak may be the shoulder of a high, narrow one between two nodes.
        padded = np.concatenate([[-np.inf], values, [-np.inf]])
        live |= (values > padded[:-2]) & (values > padded[2:])
        cells = np.flatnonzero(live[:-1] | live[1:])
        midpoints = (t[cells] + t[cells + 1]) / 2
        t = np.insert(t, cells + 1, midpoints)
        values = np.insert(values, cells + 1, log_density_of_t(midpoints))

    log_masses, _ = _trapezoid(t, values)
    live = log_masses >= log_masses.max() - depth
    return Grid(center + np.sinh(t[live]), log_masses[live])


def _trapezoid(nodes: FloatArray, values: FloatArray) -> tuple[FloatArray, float]:
    """Return the normalised log masses of the nodes, and the log of the total."""
    edges = np.concatenate([nodes[:1], (nodes[:-1] + nodes[1:]) / 2, nodes[-1:]])
    log_masses = values - values.max() + np.log(np.diff(edges))
    log_total = np.logaddexp.reduce(log_masses)
    return log_masses - log_total, log_total + values.max()
