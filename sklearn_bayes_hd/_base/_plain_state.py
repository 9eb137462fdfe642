"""Parameters and routing requests, in a form that any store and version reads."""

from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator

from .._input import without_pandas

# In this attribute scikit-learn keeps an object of a private class. That class changes
# between versions, so a stored fit must not refer to it.
_REQUESTS = "_metadata_request"


def plain_state(estimator: BaseEstimator, state: dict[str, Any]) -> dict[str, Any]:
    """Return the state to store, without objects of pandas or of metadata routing."""
    state = {k: v if k.endswith("_") else without_pandas(v) for k, v in state.items()}
    if _REQUESTS in state:
        state[_REQUESTS] = _by_method(estimator, state[_REQUESTS])
    return state


def restore_requests(estimator: BaseEstimator) -> None:
    """Make a loaded estimator's requests again, through this scikit-learn."""
    if (requests := vars(estimator).pop(_REQUESTS, None)) is None:
        return
    if not isinstance(requests, dict):  # Earlier releases stored the object itself.
        requests = _by_method(estimator, requests)
    with config_context(enable_metadata_routing=True):
        for method, aliases in requests.items():
            getattr(estimator, f"set_{method}_request")(**aliases)


def _by_method(estimator: BaseEstimator, requests: Any) -> dict[str, dict[str, Any]]:
    return {
        method: dict(getattr(requests, method).requests)
        for method in ("fit", "predict", "score")
        if hasattr(estimator, f"set_{method}_request")
    }
