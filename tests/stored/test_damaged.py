"""A damaged fit is refused on loading, or does no harm. A crash ends the test run."""

import contextlib
import pickle
import warnings

import numpy as np

from ..common.estimators import SAMPLED, predictions
from .test_stored import for_each_file, load
from .write import training_data


def integer_arrays(value):
    """Yield the container and the key of each array that could hold indices."""
    value = vars(value) if hasattr(value, "get_params") else value
    if isinstance(value, dict | list):
        # The chains are alike, so the first stands for all.
        for key in value if isinstance(value, dict) else range(len(value))[:1]:
            item = value[key]
            if isinstance(item, np.ndarray) and item.dtype.kind in "iu" and item.size:
                yield value, key
            yield from integer_arrays(item)


@for_each_file
def test_an_index_out_of_range_never_reaches_a_kernel(path):
    model, X, _ = load(path)
    refusals = []
    for container, key in integer_arrays(model):
        intact = container[key]
        for wrong in (np.iinfo(intact.dtype).max // 2, np.iinfo(intact.dtype).min // 2):
            container[key] = np.array(intact)
            container[key].flat[-1] = wrong
            try:
                damaged = pickle.loads(pickle.dumps(model))
            except ValueError as error:
                refusals.append(str(error))
                continue
            # What passes is a count. It may give nonsense, but only through Python.
            with (
                warnings.catch_warnings(action="ignore"),
                contextlib.suppress(ValueError, IndexError),
            ):
                predictions(damaged, X)
                if type(model) in SAMPLED:
                    damaged.set_params(warm_start=True, n_draws=6)
                    damaged.fit(*training_data(type(model)))
        container[key] = intact
    assert refusals
    assert all("is damaged" in text for text in refusals)
