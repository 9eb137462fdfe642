"""Draws in the containers that ArviZ reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._optional import import_optional
from ..._typing import FloatArray


def arviz_container(
    traces: dict[str, FloatArray],
    coef: FloatArray,
    coef_labels: dict[str, Any],
    observed: tuple[NDArray[Any], FloatArray] | None,
) -> Any:
    """Return a ``DataTree``, or before ArviZ 1.0 an ``InferenceData``.

    `coef_labels` names the axes of `coef` that follow chain and draw. `observed` holds
    y and its log-likelihood, of shape (n_chains, n_draws, n_samples).
    """
    arviz = import_optional("arviz", extra="arviz", needed_by="to_arviz")
    xarray = import_optional("xarray", extra="arviz", needed_by="to_arviz")
    steps = {"chain": np.arange(coef.shape[0]), "draw": np.arange(coef.shape[1])}
    variables = {name: ([*steps], trace.copy()) for name, trace in traces.items()}
    if coef.size:
        variables["coef"] = ([*steps, *coef_labels], coef)
    groups = {"posterior": xarray.Dataset(variables, steps | coef_labels)}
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
