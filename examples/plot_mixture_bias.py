"""
Selection bias in a mixture, and its correction
===============================================

Here the class is a noisy copy of a hidden component, on which the features depend.
Screening misleads a mixture twice: the kept features look stronger than they are, and
the components look more like the classes than they are.
:class:`~sklearn_bayes_hd.BiasCorrectedMixture` corrects both. The study has the same
design as :ref:`that of naive Bayes <sphx_glr_auto_examples_plot_naive_bayes_bias.py>`.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_bayes_hd import BiasCorrectedMixture
from sklearn_bayes_hd.datasets import make_mixture
from sklearn_bayes_hd.metrics import calibration_table, expected_error_rate
from sklearn_bayes_hd.plotting import SelectionBiasDisplay

FULL_SIZE = False

n_train, n_features, alpha = (200, 10_000, 300) if FULL_SIZE else (100, 2_000, 100)
ks = [1, 10, 100, 1_000 if FULL_SIZE else 400]
short_chains = {"n_chains": 2, "n_warmup": 40, "n_draws": 200}

X, y, truth = make_mixture(
    n_train + 2_000, n_features, alpha=alpha, return_params=True, random_state=0
)
X, X_test, y, y_test = X[:n_train], X[n_train:], y[:n_train], y[n_train:]

chains = {} if FULL_SIZE else short_chains


def fit(k, **parameters):
    # The data come from the model itself, so the temperature can stay at 1.
    model = BiasCorrectedMixture(k, temperature=1, random_state=0, **parameters)
    return model.fit(X, y)


corrected = [fit(k, **chains) for k in ks]
uncorrected = [fit(k, correct_bias=False, **chains) for k in ks]
complete = fit("all", **short_chains)
models = {"uncorrected": uncorrected, "corrected": corrected}

# %%
# Calibration with 100 features
# -----------------------------
# Each line is a bin of predictions. Its actual frequency should match the predicted.

for name, fits in models.items():
    table = calibration_table(y_test, fits[ks.index(100)].predict_proba(X_test))
    print(f"{name:<12} rows  predicted  actual")
    for row in zip(*table.values(), strict=True):
        print("{:.1f} to {:.1f} {:6} {:10.3f} {:7.3f}".format(*row))
    print()

# %%
# Expected and actual error
# -------------------------
# One label in ten is flipped, so no classifier can make under 10% errors.

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, (name, fits) in zip(axes, models.items(), strict=True):
    expected = [expected_error_rate(fit.predict_proba(X_test)) for fit in fits]
    ax.semilogx(ks, expected, "o-", label="expected")
    actual = [1 - fit.score(X_test, y_test) for fit in fits]
    ax.semilogx(ks, actual, "s-", color="black", label="actual")
    ax.set(xlabel="features kept", title=name)
    at = ks.index(100)
    print(f"{name}, k = 100: expected {expected[at]:.3f}, actual {actual[at]:.3f}")
axes[0].set(ylabel="error rate", ylim=(0, None))
axes[0].legend()

# %%
# The hidden components
# ---------------------
# The kept features were chosen for agreeing with the labels, wrong ones included.
# Without the correction, they seem to confirm each label. The correction only restores
# some doubt: it takes the other features to tell which labels are wrong.

flipped = truth.z[:n_train] != y
panels = {name: fits[ks.index(100)] for name, fits in models.items()}
_, axes = plt.subplots(1, 3, figsize=(9, 3), sharey=True, layout="constrained")
for ax, (name, fit) in zip(
    axes, (panels | {"all features": complete}).items(), strict=True
):
    own = fit.memberships_[np.arange(n_train), y]
    groups = {"true label": own[~flipped], "flipped label": own[flipped]}
    ax.hist([*groups.values()], bins=20, range=(0, 1), stacked=True, label=[*groups])
    ax.set(xlabel="P(component matches label)", title=name)
axes[0].set(ylabel="training rows")
axes[0].legend()

# %%
# The posterior of alpha
# ----------------------
# A few features cannot tell weak effects from strong ones whose components are unlike
# the classes, so the corrected posterior stays wide. With more features it approaches
# the one from all of them.

_, axes = plt.subplots(2, 2, figsize=(8, 5.5), sharex=True, layout="constrained")
density = complete.alpha_posterior_ / np.gradient(np.log(complete.alpha_grid_))
for ax, k, fit in zip(axes.flat, ks, corrected, strict=True):
    ax.plot(complete.alpha_grid_, density, color="tab:green", label="All features")
    ax.axvline(alpha, color="black", linestyle=":", label="True value", zorder=3)
    SelectionBiasDisplay.from_estimator(fit, ax=ax)
    ax.set(title=f"{k:,} of {n_features:,} features kept", xlim=(1, 10_000))
    ax.get_legend().set_visible(k == 1)

plt.show()
