"""A damaged file is refused before a kernel can follow its indices."""

import pickle
from copy import deepcopy

import numpy as np
import pytest

from sklearn_bayes_hd import CompressedInteractionLogistic
from sklearn_bayes_hd.datasets import make_interactions

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, y = make_interactions(40, 3, n_classes=3, random_state=0)


@pytest.fixture(params=["all", "sequence"])
def model(request):
    chains = {"n_chains": 2, "n_warmup": 2, "n_draws": 4, "warm_start": True}
    model = CompressedInteractionLogistic(structure=request.param, **chains)
    return model.set_params(random_state=0).fit(X, y)


def damaged_versions(array):
    yield array.astype(np.float16 if array.dtype.kind == "f" else np.uint8)
    yield array[None]
    for value in [np.nan, np.inf] if array.dtype.kind == "f" else [-1, 2**31 - 1]:
        changed = array.copy()
        changed.flat[-1] = value
        yield changed


@pytest.mark.parametrize(
    "part",
    [lambda m: m._index_, lambda m: m._draws_[1], lambda m: m._resume_["states"][1]],
    ids=["index", "draws", "state"],
)
def test_each_damaged_array_is_refused(model, part):
    arrays = {k: v for k, v in part(model).items() if isinstance(v, np.ndarray)}
    assert len(arrays) >= 3
    for name, array in arrays.items():
        for damaged in damaged_versions(array):
            part(model)[name] = damaged
            with pytest.raises(ValueError, match="is damaged"):
                pickle.loads(pickle.dumps(model))
        # Two lengths of the state show only beside the training rows.
        part(model)[name] = array[..., :-1]
        with pytest.raises(ValueError, match=r"shape|step_start|count_start"):
            pickle.loads(pickle.dumps(model)).set_params(n_draws=5).fit(X, y)
        part(model)[name] = array


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: m._index_.update(order=1),
        lambda m: m._index_.update(order=30),
        lambda m: m._draws_[0].update(n_made=2),
        lambda m: vars(m).update(n_groups_=m.n_groups_ + 1),
        lambda m: vars(m).update(_step_columns_=m._step_columns_[:1]),
        lambda m: vars(m).update(_step_columns_=m._step_columns_ + 1),
        lambda m: vars(m).update(_n_repeats_=0),
        lambda m: vars(m).update(
            classes_=m.classes_[:2], _log_prior_ratio_=np.zeros(2)
        ),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(model, damage):
    deepcopy(model)
    damage(model)
    with pytest.raises(ValueError, match="is damaged"):
        deepcopy(model)
