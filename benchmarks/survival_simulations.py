"""The survival models where the truth is known.

Name the parts to run: signals, limits, fine_mapping, coxph, size. The default is all.
"""

import sys
import tracemalloc

import numpy as np
from scipy import stats
from sklearn.base import clone
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from sklearn_bayes_hd import AutoBayesSurvival, VotingGibbsSurvival
from sklearn_bayes_hd.datasets import make_sparse_survival

from . import r_peers
from .common import print_table, timed
from .fine_mapping import HEADER, fine_map, load_genotypes, score
from .survival import Study, evaluate, load

N_REPLICATES, N_TRAITS = 5, 60
SIGNALS = {"3 features": 3, "50 features": 50, "all features": 2000, "noise": 0}
MODELS = {
    "voting": VotingGibbsSurvival(random_state=0),
    "all": AutoBayesSurvival(random_state=0),
    "fast": AutoBayesSurvival("fast", random_state=0),
}


def signals():
    methods, splits = [*MODELS, "lasso"], [(np.arange(150), np.arange(150, 650))]
    rows = []
    for name, size in SIGNALS.items():
        skills = []
        for seed in range(N_REPLICATES):
            data = make_sparse_survival(
                650,
                2000,
                n_informative=size,
                correlation=0.9 * (size > 3),
                random_state=seed,
            )
            skills.append([evaluate(m, Study(*data), splits)[0] for m in methods])
        rows.append([name, *np.mean(skills, axis=0)])
    print_table("Brier skill after 150 x 2,000", ["signal", *methods], rows)


def few_effects(rng):
    """Draw up to ten effects of 200, as the prior of Voting Gibbs has them."""
    chances = np.arange(1.0, 12) ** -2
    size = rng.choice(11, p=chances / chances.sum())
    effects = rng.normal(size=size) * rng.lognormal(0, 0.4) / max(size, 1) ** 0.5
    return np.pad(effects, (0, 200 - size))


def many_effects(rng):
    return rng.normal(size=200) * rng.lognormal(0, 0.4) / 200**0.5


def coverages(draw_effects, rng):
    """Return each model's coverage and width. The last column is a covariate."""
    times, coef = np.array([0.3, 0.7, 1.2]), np.append(draw_effects(rng), rng.normal())
    X = rng.normal(size=(250, len(coef)))
    time, end = rng.exponential(np.exp(-X @ coef)), rng.uniform(0, 3, len(X))
    y = Surv.from_arrays(time <= end, np.minimum(time, end))
    truth = np.exp(-np.outer(np.exp(X[150:] @ coef), times))
    for model in MODELS.values():
        fit = clone(model).set_params(always_include=[200]).fit(X[:150], y[:150])
        lower, upper = np.moveaxis(fit.predict_interval(X[150:], times), 2, 0)
        yield np.mean((lower <= truth) & (truth <= upper)), np.mean(upper - lower)


def limits():
    rng, rows = np.random.default_rng(0), []
    for draw_effects, n_replicates in [(few_effects, 60), (many_effects, 20)]:
        results = [[*coverages(draw_effects, rng)] for _ in range(n_replicates)]
        for name, own in zip(MODELS, np.swapaxes(results, 0, 1), strict=True):
            coverage, width = own.mean(axis=0)
            rows.append(
                [draw_effects.__name__, name, coverage, stats.sem(own[:, 0]), width]
            )
    header = ["signal", "model", "coverage", "error", "width"]
    print_table("90% limits of survival probabilities, after 150 rows", header, rows)


def fine_mapping():
    """The log hazard has the causes of n3's traits, and half the times are censored."""
    X, _, is_causal = load_genotypes()
    Z, rng, rows = (X - X.mean(axis=0)) / X.std(axis=0), np.random.default_rng(0), []
    for name, size, n_traits in [("causes", 0.8, N_TRAITS), ("noise", 0, 20)]:
        results = []
        for truth in is_causal[:n_traits]:
            signal = Z[:, truth] @ rng.normal(size=truth.sum())
            time = rng.exponential(np.exp(-size * signal / signal.std()))
            end = rng.exponential(size=len(X))
            end *= np.median(time / end)
            y = Surv.from_arrays(time <= end, np.minimum(time, end))
            results.append(fine_map(MODELS["voting"], X, y))
        if size:
            rows.append([name, *score(results, is_causal[:n_traits])])
        else:
            rows.append([name, sum(len(r.credible_sets) for r in results), *[""] * 5])
    print_table("95% credible sets", ["times", *HEADER[1:]], rows)


def coxph():
    X, y = make_sparse_survival(3000, 5, correlation=0.5, random_state=0)
    y["time"], study = y["time"].round(1), load("tcga_blca")
    problems = {"3,000 x 5, tied": (X, y), "tcga_blca": (study.X[:, :3], study.y)}
    rows = []
    for name, (X, y) in problems.items():
        model = VotingGibbsSurvival(
            always_include=np.arange(X.shape[1]), random_state=0
        )
        ours = np.column_stack([model.fit(X, y).coef_, model.coef_interval()])
        theirs = r_peers.coxph(X, y)
        errors = np.ptp(theirs, axis=1, keepdims=True) / (2 * 1.645)
        rows.append([name, *np.abs((ours - theirs) / errors).max(axis=0)])
    print_table(
        "The largest difference from coxph, in its standard errors",
        ["data", "effect", "lower", "upper"],
        rows,
    )


def size():
    rows = []
    for name, shape in [
        ("all", (1000, 20_000)),
        ("fast", (1000, 20_000)),
        ("voting", (1000, 20_000)),
        ("voting", (2000, 50)),
        ("voting", (20_000, 50)),
    ]:
        X, y = make_sparse_survival(*shape, random_state=0)
        tracemalloc.start()
        _, seconds = timed(lambda name=name, X=X, y=y: MODELS[name].fit(X, y))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append(
            [
                name,
                "{:,} x {:,}".format(*shape),
                seconds,
                X.nbytes // 10**6,
                peak // 10**6,
            ]
        )
    print_table("Large data", ["model", "shape", "CPU s", "input MB", "more MB"], rows)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (signals, limits, fine_mapping, coxph, size)
    }
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
