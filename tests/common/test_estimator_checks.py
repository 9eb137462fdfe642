"""scikit-learn's own checks, with none expected to fail and none skipped.

Two ask that weights give the very fit that repeated rows do, which no sampler can.
`tests/voting_gibbs/test_weights.py` asks the same within the Monte Carlo error.
"""

from unittest import SkipTest

import pytest
from sklearn.utils import estimator_checks, get_tags

from sklearn_bayes_hd import AutoBayesClassifier, VotingGibbsClassifier
from sklearn_bayes_hd._input import read_outcomes
from sklearn_bayes_hd._outcomes import Survival

from .estimators import ALL, VOTING_GIBBS, as_times, for_each, quick, short_chains

pytestmark = short_chains


VARIANTS = [
    quick(VotingGibbsClassifier, voting="hard"),
    quick(AutoBayesClassifier, members="all"),
]
REPLACED = {
    (Estimator, f"check_sample_weight_equivalence_on_{kind}_data")
    for Estimator in VOTING_GIBBS
    for kind in ("dense", "sparse")
}
CHECKS = [
    pytest.param(
        estimator,
        check,
        id=f"{type(estimator).__name__}-{check.func.__name__}",
        marks=[pytest.mark.slow] if instance in VARIANTS else [],
    )
    for instance in [*map(quick, ALL), *VARIANTS]
    for estimator, check in estimator_checks.estimator_checks_generator(instance)
    if (type(estimator), check.func.__name__) not in REPLACED
]


@pytest.fixture(autouse=True)
def labels_stand_for_times(monkeypatch):
    """Let a survival model take a plain y, since the checks can make no other."""
    read = Survival.read

    def read_plain(y, estimator):
        if getattr(getattr(y, "dtype", None), "names", None):  # From a panel.
            return read(y, estimator)
        return read(as_times(read_outcomes(y, estimator)), estimator)

    monkeypatch.setattr(Survival, "read", staticmethod(read_plain))


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_estimator_check(estimator, check, monkeypatch):
    # Without it, the array API check skips itself.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    try:
        check(estimator)
    except SkipTest as reason:
        pytest.fail(f"The check was skipped: {reason}")


@for_each(ALL)
def test_column_names_are_checked(Estimator):
    estimator_checks.check_dataframe_column_names_consistency(
        Estimator.__name__, quick(Estimator)
    )


@for_each(ALL)
def test_no_tag_switches_checks_off(Estimator):
    tags = get_tags(Estimator())
    assert not tags.non_deterministic
    assert not tags.no_validation
    assert not getattr(tags.classifier_tags or tags.regressor_tags, "poor_score", False)
