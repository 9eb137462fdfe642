"""Wall time of four chains on two cores, beside one core. Run it on an idle machine."""

import time
from functools import partial

from sklearn_bayes_hd import (
    BiasCorrectedMixture,
    CompressedInteractionLogistic,
    VotingGibbsClassifier,
)

from .common import load_sets, print_table, timed
from .growth import mixed, sequence, vowels

# The chains are long enough that the serial work around them hardly counts.
CASES = [
    (VotingGibbsClassifier(n_draws=4_000), lambda: load_sets("wide")["singh"]),
    (BiasCorrectedMixture(n_draws=600), partial(mixed, 200, 10_000)),
    (CompressedInteractionLogistic(**sequence(20)), partial(vowels, 2_000, 20)),
]


def compare(estimator, X, y):
    one, two = (
        timed(
            partial(estimator.set_params(n_jobs=n_jobs, random_state=0).fit, X, y),
            repeats=2,
            clock=time.perf_counter,
        )[1]
        for n_jobs in (1, 2)
    )
    return type(estimator).__name__, one, two, one / two


if __name__ == "__main__":
    print_table(
        "Seconds to fit",
        ["estimator", "n_jobs=1", "n_jobs=2", "times faster"],
        [compare(estimator, *make_data()) for estimator, make_data in CASES],
    )
