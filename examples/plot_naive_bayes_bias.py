"""
Selection bias in naive Bayes, and its correction
=================================================

Screening keeps the features that were lucky in training, so a classifier that sees
only those is overconfident. :class:`~sklearn_bayes_hd.BiasCorrectedNaiveBayes` also
conditions on the low scores of the features that were dropped. This example follows
the simulation study in the slides on Longhai Li's thesis (University of Toronto, 2007).
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_selection import r_regression

from sklearn_bayes_hd import BiasCorrectedNaiveBayes
from sklearn_bayes_hd.datasets import make_naive_bayes
from sklearn_bayes_hd.metrics import calibration_table, expected_error_rate
from sklearn_bayes_hd.plotting import SelectionBiasDisplay

FULL_SIZE = False

n_features, n_test = (10_000, 2_000) if FULL_SIZE else (5_000, 1_000)
n_train, alpha, ks = 200, 300, [1, 10, 100, 1_000]
X, y = make_naive_bayes(n_train + n_test, n_features, alpha=alpha, random_state=0)
X, X_test, y, y_test = X[:n_train], X[n_train:], y[:n_train], y[n_train:]


def fit(k, correct_bias=True):
    # The simulated features are independent, so the temperature can stay at 1.
    model = BiasCorrectedNaiveBayes(k, correct_bias=correct_bias, temperature=1)
    return model.fit(X, y)


models = {
    "uncorrected": {k: fit(k, correct_bias=False) for k in ks},
    "corrected": {k: fit(k) for k in ks},
}

# %%
# Screening inflates correlations
# -------------------------------
# The 100 kept features are far less correlated with the class in new rows, and some
# change sign.

kept = models["corrected"][100].get_support()
in_training, in_test = r_regression(X, y), r_regression(X_test, y_test)

_, ax = plt.subplots(layout="constrained")
ax.scatter(in_training[~kept], in_test[~kept], s=4, color="0.75", label="discarded")
ax.scatter(in_training[kept], in_test[kept], s=12, label="kept")
ax.axline((0, 0), slope=1, color="black", linestyle=":", label="no inflation")
ax.set(xlabel="correlation in training rows", ylabel="correlation in test rows")
ax.legend()

# %%
# The lattice
# -----------
# A binary feature's correlation depends only on its number of ones in each class.
# The chance that screening discards it is a sum over the cells within the threshold.

n0, n1, gamma = 8, 14, 0.2
ones1, ones0 = np.indices((n1 + 1, n0 + 1))
ones = ones0 + ones1
spread = n0 * n1 * np.maximum(ones * (n0 + n1 - ones), 1)
correlations = (n0 * ones1 - n1 * ones0) / np.sqrt(spread)

_, ax = plt.subplots(layout="constrained")
ax.imshow(
    abs(correlations) > gamma, cmap="Blues", vmax=3, origin="lower", aspect="auto"
)
for (row, column), correlation in np.ndenumerate(correlations):
    ax.text(column, row, f"{correlation:+.2f}", ha="center", va="center")
ax.set(
    xlabel=f"ones among the {n0} cases of class 0",
    ylabel=f"ones among the {n1} cases of class 1",
    title=f"Correlations; gamma = {gamma} keeps the shaded cells",
)

# %%
# Calibration with 100 features
# -----------------------------
# Without the correction most predictions are near 0 or 1. The frequencies are not.

for name, fits in models.items():
    table = calibration_table(y_test, fits[100].predict_proba(X_test))
    print(f"{name:<12} rows  predicted  actual")
    for row in zip(*table.values(), strict=True):
        print("{:.1f} to {:.1f} {:6} {:10.3f} {:7.3f}".format(*row))
    print()

# %%
# Expected and actual error
# -------------------------
# The correction hardly changes how many errors the classifier makes. It changes how
# many the classifier expects.

_, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
for ax, (name, fits) in zip(axes, models.items(), strict=True):
    expected = [expected_error_rate(fits[k].predict_proba(X_test)) for k in ks]
    actual = [1 - fits[k].score(X_test, y_test) for k in ks]
    ax.semilogx(ks, expected, "o-", label="expected")
    ax.semilogx(ks, actual, "s-", color="black", label="actual")
    ax.set(xlabel="features kept", title=name)
    at = ks.index(100)
    print(f"{name}, k = 100: expected {expected[at]:.3f}, actual {actual[at]:.3f}")
axes[0].set(ylabel="error rate", ylim=(0, None))
axes[0].legend()

# %%
# The posterior of alpha
# ----------------------
# A small alpha means that features differ much between the classes, which is what the
# kept features suggest by themselves. The corrected posterior approaches the one
# from all the features.

complete = fit("all")
_, axes = plt.subplots(2, 2, figsize=(8, 5.5), sharex=True, layout="constrained")
density = complete.alpha_posterior_ / np.gradient(np.log(complete.alpha_grid_))
for ax, k in zip(axes.flat, ks, strict=True):
    ax.plot(complete.alpha_grid_, density, color="tab:green", label="All features")
    ax.axvline(alpha, color="black", linestyle=":", label="True value", zorder=3)
    display = SelectionBiasDisplay.from_estimator(models["corrected"][k], ax=ax)
    for line in display.lines_:
        peak = line.get_xdata()[line.get_ydata().argmax()]
        print(f"k = {k}, {line.get_label().lower()}: peak at {peak:.0f}")
    ax.set(title=f"{k:,} of {n_features:,} features kept", xlim=(1, 10_000))
    ax.get_legend().set_visible(k == 1)

plt.show()
