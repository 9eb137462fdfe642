"""Draws in the containers that ArviZ reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, log_softmax

from ..._optional import import_optional
from ..._typing import FloatArray


def label_log_likelihood(
    logits: FloatArray, classes: NDArray[Any], y: NDArray[Any]
) -> FloatArray:
    """Return log P(y), for logits of shape (n_draws, n_logits, n_samples)."""
    index_of = {label: k for k, label in enumerate(classes.tolist())}
    if unseen := [label for label in y.tolist() if label not in index_of]:
        raise ValueError(
            f"y holds {unseen[0]!r}, which is not among the classes {list(index_of)}."
        )
    labels = np.array([index_of[label] for label in y.tolist()])
    if logits.shape[1] == 1:
        return log_expit(logits[:, 0] * (2 * labels - 1))
    return log_softmax(logits, axis=1)[:, labels, np.arange(len(labels))]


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
