"""A damaged fit is refused on loading, or does no harm. A crash ends the test run."""

import contextlib
import pickle
import warnings

import numpy as np
import pytest

from ..common.estimators import predictions
from .test_stored import FILES, label, load

LATEST = list({path.stem: path for path in FILES}.values())
for_each_estimator = pytest.mark.parametrize("path", LATEST, ids=label)


def arrays_in(value):
    """Yield the container and the key of each array of the private state."""
    if hasattr(value, "get_params"):
        private = [key for key in vars(value) if key.startswith("_")]
        value, keys = vars(value), private
    elif isinstance(value, dict):
        keys = list(value)
    else:
        keys = range(len(value)) if isinstance(value, list) else []
    for key in keys:
        item = value[key]
        if isinstance(item, np.ndarray) and item.dtype.kind in "iuf" and item.size:
            yield value, key
        yield from arrays_in(item)


def with_last(array, value):
    changed = np.array(array)
    changed.flat[-1] = value
    return changed


@for_each_estimator
def test_any_changed_number_is_found(path):
    model, _, _ = load(path)
    places = list(arrays_in(model))
    assert places
    for container, key in places:
        intact = container[key]
        container[key] = with_last(intact, intact.flat[-1] != 1)
        with pytest.raises(ValueError, match="is damaged"):
            pickle.loads(pickle.dumps(model))
        container[key] = intact


@for_each_estimator
def test_damage_that_no_checksum_shows_never_reaches_a_kernel(path):
    """Older formats have no checksum."""
    model, X, _ = load(path)
    model, n_errors = getattr(model, "estimators_", [model])[0], 0
    for container, key in arrays_in(model):
        intact = container[key]
        versions = [intact[..., :-1].copy()]
        if intact.dtype.kind == "i":
            limits = np.iinfo(intact.dtype)
            versions += [
                with_last(intact, end // 2) for end in (limits.min, limits.max)
            ]
        for container[key] in versions:
            n_errors += 1
            with (
                warnings.catch_warnings(action="ignore"),
                contextlib.suppress(ValueError, IndexError, ZeroDivisionError),
            ):
                predictions(pickle.loads(pickle.dumps(model._sealed())), X)
                n_errors -= 1
        container[key] = intact
    assert n_errors
