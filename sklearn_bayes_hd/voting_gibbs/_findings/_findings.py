"""What a fit's draws say of the features."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._memory import check_memory
from ..._typing import BoolArray, FloatArray, IntArray, Matrix
from .._design import Sources
from .._draws import Draws
from ._credible_sets import SetFinder
from ._selection import within_false_discovery_rate
from ._tables import effects_given_inclusion, inclusion_errors


class Findings(NamedTuple):
    """Draws of subsets, and what is known of each column of the design.

    `inclusion` is for any linear predictor, and `by_predictor` for each. `classes`
    names the class whose odds each predictor raises, if the outcome has classes. The
    estimators' methods of the same names describe the results.
    """

    draws: Draws
    n_chains: int
    columns: Sources
    names: list[str]
    references: NDArray[Any] | None
    classes: NDArray[Any] | None
    is_forced: BoolArray
    inclusion: FloatArray
    errors: FloatArray
    by_predictor: FloatArray
    prior_log_odds: FloatArray

    def weights(self) -> sparse.csr_array:
        """Return a row of draws for each predictor and feature, in the units of X."""
        return self.draws.by_weight(self.columns, len(self.names))

    def ranking(self, probabilities: FloatArray) -> IntArray:
        """Order flat indices by probability, with forced columns ahead of ties."""
        is_forced = np.broadcast_to(self.is_forced, probabilities.shape)
        return np.lexsort((~is_forced.ravel(), -probabilities.ravel()))

    def support(self, fdr: float | None) -> BoolArray:
        mask, free = self.is_forced.copy(), self.inclusion[~self.is_forced]
        mask[~self.is_forced] = (
            free > 0.5 if fdr is None else within_false_discovery_rate(free, fdr)
        )
        return mask

    def credible_sets(
        self, X: Matrix, level: float, min_correlation: float
    ) -> list[dict[str, Any]]:
        candidates = np.flatnonzero(~self.is_forced[self.columns.source])
        if len(candidates) == 0:
            return []
        source = self.columns.source[candidates]
        finder = SetFinder(X, source, self.prior_log_odds[source])
        sets = []
        for k, included in enumerate(self.draws.included(candidates)):
            for found in finder.find(included, level, min_correlation):
                features = found.features
                order = np.argsort(-self.by_predictor[k, features], kind="stable")
                entry = {
                    "features": features[order],
                    "names": [self.names[j] for j in features[order]],
                    "probability": found.probability,
                    "min_correlation": found.min_correlation,
                }
                if self.classes is not None and len(self.classes) > 1:
                    entry["class"] = self.classes.tolist()[k]
                sets.append(entry)
        return sets

    def group_inclusion_probability(self, positions: IntArray) -> float:
        if self.is_forced[positions].any():
            return 1.0
        columns = np.flatnonzero(np.isin(self.columns.source, positions))
        covered = [included.indices for included in self.draws.included(columns)]
        return len(np.unique(np.concatenate(covered))) / self.draws.n_draws

    def coef_draws(self, positions: IntArray) -> FloatArray:
        n_draws, n_predictors = self.draws.n_draws, self.draws.n_predictors
        shape = (self.n_chains, n_draws // self.n_chains, n_predictors, len(positions))
        check_memory(
            8 * math.prod(shape),
            cause=f"The draws of {len(positions)} features",
            remedy="Ask for fewer at a time.",
        )
        rows = np.arange(n_predictors)[:, None] * len(self.names) + positions
        return self.weights()[rows.ravel()].T.toarray(order="C").reshape(shape)

    def coef_interval(self, quantiles: tuple[float, float]) -> FloatArray:
        scaled = self.draws.quantiles(quantiles)[:, 1:]
        limits = np.full((*self.by_predictor.shape, 2), np.nan)
        limits[:, self.columns.source] = scaled / self.columns.scale[:, None]
        return limits

    def summary(
        self,
        n: int | None,
        quantiles: tuple[float, float],
        predictors: IntArray,
        sign: int,
        classes: Any,
    ) -> dict[str, NDArray[Any]]:
        """Describe some predictors' weights, times `sign`, as those of `classes`."""
        places, features = np.divmod(
            self.ranking(self.by_predictor[predictors])[:n], len(self.names)
        )
        listed = sign * self.weights()[predictors[places] * len(self.names) + features]
        errors = self.errors[features]
        if len(self.by_predictor) > 1:
            errors = inclusion_errors(listed, self.n_chains)
        table = {"feature": np.array(self.names, dtype=object)[features]}
        if self.references is not None:
            table["reference"] = self.references[features]
        if classes is not None:
            table["class"] = classes[places]
        table["forced"] = self.is_forced[features]
        table["inclusion_probability"] = self.by_predictor[predictors[places], features]
        table["inclusion_error"] = errors
        return table | effects_given_inclusion(listed, quantiles)
