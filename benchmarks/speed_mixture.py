"""The mixture on 10,000 rows of 300 features, beside the first release.

The release's default fit is too slow to wait for, so its time is extrapolated from two
short runs of one chain. That leaves out its search for modes.

Usage: python -m benchmarks.speed_mixture [--no-release]
"""

import sys
import warnings
from functools import partial

from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import BiasCorrectedMixture
from sklearn_bayes_hd.datasets import make_mixture

from .common import print_table, timed
from .release import in_release

N_TRAIN, N_TEST, N_FEATURES = 10_000, 10_000, 300
# The release ran four chains, each with 40 exact steps in warm-up and 500 after it.
RELEASE_EXACT_STEPS = 4 * 540
SHORT_DRAWS, MORE_DRAWS = 5, 25


def fit_and_score(model):
    X, y = make_mixture(N_TRAIN + N_TEST, N_FEATURES, random_state=0)
    with threadpool_limits(1):
        _, seconds = timed(partial(model.fit, X[:N_TRAIN], y[:N_TRAIN]))
    return seconds, log_loss(y[N_TRAIN:], model.predict_proba(X[N_TRAIN:]))


def extrapolate():
    """Return the estimated seconds of a default fit, and the short run's log loss."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    model = BiasCorrectedMixture(n_chains=1, n_warmup=4, random_state=0)
    set_up, _ = fit_and_score(model.set_params(n_draws=SHORT_DRAWS))
    model.set_params(n_draws=SHORT_DRAWS + MORE_DRAWS)
    longer, loss = fit_and_score(model)
    return set_up + (longer - set_up) / MORE_DRAWS * RELEASE_EXACT_STEPS, loss


def main():
    model = BiasCorrectedMixture(random_state=0)
    seconds, loss = fit_and_score(model)
    rows = [["present", seconds, f"{loss:.4f}", 1.0]]
    print(f"{model.n_warmup_} + {model.n_draws_} steps:", model.diagnostics_["chains"])
    if "--no-release" not in sys.argv:
        estimate, loss = in_release(extrapolate)
        rows.append(
            ["release, extrapolated", estimate, f"{loss:.4f}", estimate / seconds]
        )
    print_table(
        f"Default fit, {N_TRAIN:,} x {N_FEATURES}. Target: a tenth of the time",
        ["code", "CPU s", "log loss", "times the present"],
        rows,
    )


if __name__ == "__main__":
    main()
