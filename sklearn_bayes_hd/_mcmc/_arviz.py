"""Draws in the containers that ArviZ reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._optional import import_optional
from .._typing import FloatArray


def arviz_container(
    traces: dict[str, FloatArray],
    coef: tuple[FloatArray, dict[str, Any]] | None = None,
    observed: tuple[NDArray[Any], FloatArray] | None = None,
) -> Any:
    """Return a ``DataTree``, or before ArviZ 1.0 an ``InferenceData``.

    `coef` holds draws, and the labels of their axes after chain and draw. `observed`
    holds y and its log-likelihood, of shape (n_chains, n_draws, n_samples).
    """
    arviz = import_optional("arviz", extra="arviz", needed_by="to_arviz")
    xarray = import_optional("xarray", extra="arviz", needed_by="to_arviz")
    n_chains, n_draws = traces["log_likelihood"].shape
    steps = {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}
    variables = {name: ([*steps], trace.copy()) for name, trace in traces.items()}
    values, labels = coef or (np.empty(0), {})
    if values.size:
        variables["coef"] = ([*steps, *labels], values)
    groups = {"posterior": xarray.Dataset(variables, steps | labels)}
    if observed is not None:
        y, log_likelihood = observed
        rows = {"row": np.arange(len(y))}
        groups["observed_data"] = xarray.Dataset({"y": ("row", y.copy())}, rows)
        groups["log_likelihood"] = xarray.Dataset(
            {"y": ([*steps, *rows], log_likelihood)}, steps | rows
        )
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)
