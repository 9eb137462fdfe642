"""Quadrature over one hyperparameter, on a grid that adapts to its posterior."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar

from .._typing import FloatArray

_FIRST_NODES = 16
_MIN_NODES = 20
_MAX_STEP = 0.5
_MAX_DEPTH = 500.0
# Halving the step squares the trapezoid rule's error, or better.
_TOLERANCE = 1e-3
_MAX_HALVINGS = 40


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
    depth: float,
    tail: float = 0,
) -> tuple[FloatArray, FloatArray]:
    """Approximate a smooth density by masses on a grid.

    This is the trapezoid rule, with the step halved wherever the density matters
    until the total mass and the mean settle. Its error falls exponentially with
    the number of nodes, however narrow or long-tailed the density is.

    Parameters
    ----------
    log_density : callable
        The unnormalised log density at an array of points.
    lower, upper : float
        The interval to cover.
    depth : float
        Where the log density is this far below its peak, it is left out.
    tail : float, default=0
        The mass above `upper` over the density there. It goes to the last node.

    Returns
    -------
    nodes : ndarray
        Increasing points, evenly spaced around each mode.
    log_masses : ndarray
        The logs of masses that sum to 1.
    """
    nodes = np.linspace(lower, upper, _FIRST_NODES)
    values = log_density(nodes)
    previous = np.full(2, np.inf)
    for _ in range(_MAX_HALVINGS):
        log_masses, log_total = _trapezoid(nodes, values, tail)
        summary = np.array([log_total, np.exp(log_masses) @ nodes])
        live = values >= values.max() - depth
        step = np.diff(nodes).min()
        settled = np.abs(summary - previous) < _TOLERANCE * np.array([1, step])
        if live.sum() >= _MIN_NODES and step <= _MAX_STEP and settled.all():
            break
        previous = summary

        # A low peak may be the shoulder of a high, narrow one between two nodes.
        padded = np.concatenate([[-np.inf], values, [-np.inf]])
        live |= (values > padded[:-2]) & (values > padded[2:])
        cells = np.flatnonzero(live[:-1] | live[1:])
        midpoints = (nodes[cells] + nodes[cells + 1]) / 2
        nodes = np.insert(nodes, cells + 1, midpoints)
        values = np.insert(values, cells + 1, log_density(midpoints))

    log_masses, _ = _trapezoid(nodes, values, tail)
    live = log_masses >= log_masses.max() - depth
    return nodes[live], log_masses[live]


def find_mode(
    log_density: Callable[[FloatArray], FloatArray],
    nodes: FloatArray,
    log_masses: FloatArray,
) -> float:
    """Locate the density's maximum between the nodes that `adaptive_grid` gave."""
    # The last node may also hold the whole tail, so its mass says little.
    best = int(np.argmax(log_masses[:-1])) if nodes.size > 1 else 0
    bounds = nodes[max(best - 1, 0)], nodes[min(best + 1, nodes.size - 1)]
    result = minimize_scalar(
        lambda point: -log_density(np.array([point]))[0], bounds=bounds
    )
    return float(result.x)


def _trapezoid(
    nodes: FloatArray, values: FloatArray, tail: float
) -> tuple[FloatArray, float]:
    """Return the normalised log masses of the nodes, and the log of the total."""
    edges = np.concatenate([nodes[:1], (nodes[:-1] + nodes[1:]) / 2, nodes[-1:]])
    widths = np.diff(edges)
    widths[-1] += tail
    log_masses = values - values.max() + np.log(widths)
    log_total = np.logaddexp.reduce(log_masses)
    return log_masses - log_total, log_total + values.max()
