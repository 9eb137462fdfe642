"""The temperature that held-out rows support; see doc/developer/screening.rst."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._memory import batches
from ..._rows import Rows, design_effects, relatives_of, stratified_folds
from ..._typing import FloatArray, IntArray, Matrix

_N_FOLDS, _COMPARED_COLUMNS = 5, 400
# The log temperature has a Cauchy prior, centred on the model's own estimate.
_PRIOR_SCALE = 0.07
# With so many held-out rows, scores that mean nothing are as likely a priori as not.
_EVEN_ODDS_ROWS = 14
# Two rows in different folds each help to predict the other, so they count for less.
_ROW_WEIGHT = 0.7
# About the chance that a row is garbage. It bounds what one bad row can do.
_CONTAMINATION = 2e-3
# The grid: its reach in log temperature, its first nodes, and those added at a time.
_REACH, _FIRST_NODES, _ADDED_NODES = 25.0, 33, 16
_REFINEMENTS, _DEPTH = 2, 8.0

#: From temperatures to the held-out rows' probabilities, by temperature, class and row.
HeldOutProba: TypeAlias = Callable[[FloatArray], FloatArray]


class Folds(NamedTuple):
    """The rows that each inner fold holds out. Some class has none, if it is tiny."""

    held_out: list[IntArray]
    #: The power of each held-out row's likelihood.
    row_weight: float

    @property
    def rows(self) -> IntArray:
        return np.concatenate(self.held_out)


class Prevalidated(NamedTuple):
    """A temperature, and the log marginal likelihood of the held-out rows."""

    temperature: float
    log_evidence: float


class Relatives(NamedTuple):
    """A number that a patient's rows share, and how many rows are worth one."""

    patients: IntArray
    design_effect: float

    @classmethod
    def of(cls, rows: Rows, kept: Matrix) -> Self:
        """`kept` holds the kept features, as the model sees them."""
        patients = relatives_of(_few_columns(rows, rows.X), copies=rows.copies)
        few = _few_columns(rows, kept)
        is_covariate = np.zeros(few.X.shape[1], dtype=bool)
        effects = design_effects(few, patients, is_covariate, on_average=True)
        return cls(patients, float(1 / np.mean(1 / effects)))


def _few_columns(rows: Rows, X: Matrix) -> Rows:
    """Return enough columns to tell a patient by, in a small part of a fit's time."""
    return replace(rows, X=X[:, :: 1 + X.shape[1] // _COMPARED_COLUMNS].astype(float))


def inner_folds(
    y: IntArray, relatives: Relatives, keys: FloatArray, n_kept: int
) -> Folds | None:
    """Deal each class's rows out by their keys, so that their order does not matter.

    Relatives stay together. A class that one fold would take whole is never held out.
    None means that fewer than two classes are left.
    """
    # Rounding error must not rank rows whose keys are equal.
    order = np.argsort(np.round(keys / (np.abs(keys).max() or 1), 6), kind="stable")
    groups, labels = relatives.patients[order], y[order]
    # Nor do the classes' names matter.
    _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    class_ranks = np.argsort(np.lexsort((first, sizes)))
    folds = np.empty_like(y)
    folds[order] = stratified_folds(class_ranks[labels], groups, _N_FOLDS)

    is_spread = np.bincount(y, folds != folds[order[first]][y]) > 0
    if is_spread.sum() < 2:
        return None
    held_out = [np.flatnonzero(is_spread[y] & (folds == f)) for f in range(_N_FOLDS)]
    # With few features, a fold's choice sways all its rows at once.
    weight = _ROW_WEIGHT / relatives.design_effect * n_kept / (n_kept + 1)
    return Folds([rows for rows in held_out if rows.size], weight)


def tempered_softmax(log_likelihood: FloatArray, prior: NDArray[Any]) -> HeldOutProba:
    """Temper log-likelihoods of shape (n_rows, n_classes), but not the class prior."""
    by_class = np.ascontiguousarray(log_likelihood.T - log_likelihood.max(axis=1))

    def proba(temperatures: FloatArray) -> FloatArray:
        terms = by_class / temperatures[:, None, None]
        np.maximum(terms, -100, out=terms)  # subnormal numbers are slow
        terms = np.exp(terms, out=terms) * prior[:, None]
        return terms / terms.sum(axis=1, keepdims=True)

    return proba


def learn_temperature(
    held_out_proba: HeldOutProba, y: IntArray, analytic: float, row_weight: float
) -> Prevalidated:
    """Find the temperature that is as confident as the posterior is on average.

    `y` holds the held-out rows' classes, and `analytic` is the prior's centre.
    """
    baseline = held_out_proba(np.array([np.inf]))

    def temperature(t: FloatArray) -> FloatArray:
        # In t the prior's long tails take few nodes, and its density is 1 / cosh(t).
        return analytic * np.exp(_PRIOR_SCALE * np.sinh(t))

    def evaluate(t: FloatArray) -> FloatArray:
        """Return nodes, log-likelihoods, and how far they move the probabilities."""
        results = []
        for batch in batches(t.size, baseline.size, is_cached=True):
            proba = held_out_proba(temperature(t[batch]))
            own = proba[:, y, np.arange(y.size)]
            log_likelihood = row_weight * np.log(own + _CONTAMINATION).sum(axis=1)
            confidence = np.abs(proba - baseline).mean(axis=(1, 2))
            results.append([t[batch], log_likelihood, confidence])
        return np.hstack(results)

    end = np.arcsinh(_REACH / _PRIOR_SCALE)
    table = evaluate(np.linspace(end, -end, _FIRST_NODES))  # from hot to cold
    for _ in range(_REFINEMENTS):
        t, log_likelihood, _ = table
        log_density = log_likelihood - np.log(np.cosh(t))
        live = np.flatnonzero(log_density > log_density.max() - _DEPTH)
        hot, cold = t[np.clip([live[0] - 1, live[-1] + 1], 0, t.size - 1)]
        added = hot + (cold - hot) * (np.arange(_ADDED_NODES) + 0.5) / _ADDED_NODES
        table = np.hstack([table, evaluate(added)])
        table = table[:, np.argsort(-table[0])]

    t, log_likelihood, confidence = table
    prior = -np.gradient(t) / (np.pi * np.cosh(t))
    prior[0] += (_EVEN_ODDS_ROWS / y.size) ** 2  # the odds that the scores mean nothing
    top = log_likelihood.max()
    posterior = prior * np.exp(log_likelihood - top)
    log_evidence = float(top + np.log(posterior.sum() / prior.sum()))
    confidence = np.maximum.accumulate(confidence)
    if confidence[-1] < 1e-12:  # No temperature changes anything.
        return Prevalidated(analytic, log_evidence)
    node = np.interp(np.average(confidence, weights=posterior), confidence, t)
    return Prevalidated(float(temperature(node)), log_evidence)
