"""
Splitting Gaussian and Cauchy sums
==================================

:class:`~sklearn_bayes_hd.CompressedInteractionLogistic` samples one sum for all the
patterns that the training rows cannot tell apart. When a new row expresses only some of
them, the sum is split again. The prior alone decides how.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

from sklearn_bayes_hd import CompressedInteractionLogistic

FULL_SIZE = False

# %%
# The two priors
# --------------
# Both of these put 95% of their mass within ±1.96. The Cauchy expects most coefficients
# to be much nearer zero, and a few to be much further out.

priors = {"gaussian": stats.norm(scale=1), "cauchy": stats.cauchy(scale=0.154)}
coefficient = np.linspace(-5, 5, 500)

_, ax = plt.subplots(layout="constrained")
for name, prior in priors.items():
    ax.semilogy(coefficient, prior.pdf(coefficient), label=name.title())
ax.set(xlabel="coefficient", ylabel="prior density")
ax.legend()

# %%
# A part of a sum
# ---------------
# The first of two coefficients with sum s has a density proportional to
# prior(t) prior(s - t). Gaussian coefficients share a large sum evenly. Of two Cauchy
# coefficients, one takes nearly all of it.

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
part = np.linspace(-2, 6, 800)
for ax, (name, prior) in zip(axes, priors.items(), strict=True):
    for total in (0.5, 2, 4):
        density = prior.pdf(part) * prior.pdf(total - part)
        ax.plot(part, density / np.trapezoid(density, part), label=f"s = {total}")
    ax.set(xlabel="first coefficient", title=name.title())
axes[0].set(ylabel="density given the sum")
axes[0].legend()

# %%
# The same in a fitted model
# --------------------------
# Here two columns are copies, so the data say only that their effects add up to about
# 4. ``pattern_effect`` splits that sum. A tiny scale keeps the intercept out of it.

X = np.repeat([["yes", "yes"], ["no", "no"]], 2_000, axis=0)
y = np.r_[np.arange(2_000) >= 36, np.arange(2_000) % 2]

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, (name, prior) in zip(axes, priors.items(), strict=True):
    model = CompressedInteractionLogistic(
        order=1,
        coef_prior=name,
        prior_scales=[1e-6, prior.kwds["scale"]],
        log_scale_sd=0,
        n_draws=50_000 if FULL_SIZE else 5_000,
        random_state=0,
    ).fit(X, y)
    ax.hist(model.pattern_effect({"x0": "yes"}), bins=part[::8], density=True)
    total = model.top_patterns(1)["effect"][0]
    ax.axvline(total, color="black", linestyle=":", label="median of the sum")
    ax.set(xlabel="effect of the first column", title=name.title())
axes[0].set(ylabel="posterior density")
axes[0].legend(loc="upper left")

plt.show()
