import gc

import pytest
from hypothesis import settings

from sklearn_bayes_hd._input import read_outcomes
from sklearn_bayes_hd._outcomes import Survival

from .common.estimators import SURVIVAL, as_times

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None
)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Or each collection of garbage would walk all the imported libraries.
    gc.freeze()


@pytest.fixture(autouse=True)
def labels_stand_for_times(request, monkeypatch):
    """Let a survival model take a plain y in the tests that every `Estimator` gets.

    Those and scikit-learn's checks are about everything else. `tests/survival` has the
    tests of y, which call their parameter `Model`.
    """
    given = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    if given.get("Estimator") in SURVIVAL or request.path.parent.name == "common":
        read = Survival.read

        def read_plain(y, estimator):
            if getattr(getattr(y, "dtype", None), "names", None):  # From a panel.
                return read(y, estimator)
            return read(as_times(read_outcomes(y, estimator)), estimator)

        monkeypatch.setattr(Survival, "read", staticmethod(read_plain))
