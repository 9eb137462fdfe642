"""The estimator, against a posterior that lists every pattern."""

import numpy as np
import pytest

from sklearn_bayes_hd import CompressedInteractionLogistic
from tests.monte_carlo import assert_unbiased
from tests.reference.interactions import posterior

# Short chains can disagree by chance. Here their replicates measure the error.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(text):
    return np.array([list(row) for row in text.split()], dtype=int)


# Three classes get fewer rows, or too few of the reference's draws would have weight.
TRAINING = {
    2: (table("000 000 000 000 110 110 011 011 221"), [1, 1, 1, 1, 0, 0, 0, 0, 1]),
    3: (table("000 000 110 110 011 221"), [1, 1, 0, 0, 1, 2]),
}
# A training row; parts of groups; new combinations; levels that training never saw.
X_NEW = table("000 121 210 100 721 777")
PATTERNS = [(), ((2, 0),), ((1, 2), (2, 1)), ((1, 0), (2, 0)), ((1, 7), (2, 7))]


def assert_matches(replicates, reference, values, max_error):
    exact, error = reference.mean(values)
    assert_unbiased(replicates, exact, exact_error=error, max_error=max_error)


@pytest.mark.parametrize("coef_prior", ["cauchy", "gaussian"])
@pytest.mark.parametrize(
    ("structure", "order", "n_classes", "compress"),
    [
        ("all", 3, 2, True),
        ("all", 2, 3, True),
        ("all", 2, 2, False),
        ("sequence", 3, 2, True),
        ("sequence", 3, 3, True),
    ],
)
@pytest.mark.slow
def test_matches_the_uncompressed_posterior(
    structure, order, n_classes, compress, coef_prior
):
    X, y = TRAINING[n_classes]
    scales = [0.5, 0.2, 0.3, 0.4] if coef_prior == "cauchy" else [0.5, 0.6, 1.0, 1.5]
    model = {
        "order": order,
        "structure": structure,
        "coef_prior": coef_prior,
        "prior_scales": scales,
        "log_scale_sd": 0.7,
    }
    reference = posterior(X, y, X_NEW, **model, n_draws=200_000)
    chains = {"n_chains": 1, "n_warmup": 50, "n_draws": 1_500}
    fits = [
        CompressedInteractionLogistic(
            **model, **chains, compress=compress, random_state=seed
        ).fit(X, y)
        for seed in range(24)
    ]

    proba = [fit.predict_proba(X_NEW) for fit in fits]
    assert_matches(proba, reference, reference.proba, max_error=0.01)
    # Leaving out a split or an unseen pattern shows most in the spread.
    codes = fits[0]._check_features(X_NEW, reset=False)
    squares = [(fit._proba_drawer()(codes) ** 2).mean(axis=2) for fit in fits]
    assert_matches(squares, reference, reference.proba**2, max_error=0.01)

    names = [f"log_scale_{o}" for o in range(1, order + 1)]
    log_scales = [[fit._traces_[name].mean() for name in names] for fit in fits]
    assert_matches(log_scales, reference, reference.log_scales[1:], max_error=0.025)

    for pattern in PATTERNS:
        effects = [np.tanh(fit.pattern_effect(dict(pattern))) for fit in fits]
        exact = np.tanh(reference.coefs[pattern]).squeeze()
        for power in (1, 2):
            means = np.mean(np.power(effects, power), axis=1)
            assert_matches(means, reference, exact**power, max_error=0.02)
