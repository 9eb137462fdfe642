"""Voting Gibbs for any outcome that has a `Likelihood`."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import Terms
from ..._input import check_real, column_labels
from ..._mcmc import (
    Arrays,
    Precision,
    Schedule,
    pooled_precision,
    probe_rows,
    run_one_chain,
    standard_errors,
)
from ..._outcomes import Outcome, along_path
from ..._rows import Rows, independent
from ..._typing import FloatArray, Matrix
from .._candidates import Candidates, check_subset_parameters, choose_candidates
from .._design import Sources
from .._draws import BYTES_PER_TERM, Draws
from .._model import VotingGibbs
from .._subset_prior import holder_log_odds
from .._tally import mean_inclusion
from .._totals import Total, find_totals
from ._budget import chain_budget
from ._chain import JumpChain, trace_names
from ._model import Model, prior_scales
from ._stored import check_state
from ._teams import teams_of
from ._total_checks import overlooked, stand_in, warn_of_totals
from ._tuning import front_runners

_N_PROBES, _FOREIGN_SHARE = 64, 0.25
_MOST_VOTES = 2**21
# An error of 0.028 in a probability adds about 0.002 to the log loss.
_GOAL, _LIMIT = 0.028, 0.05
# For the error that the subsets' size passes on to an inclusion probability.
_SIZE_GOAL = 0.035

_SMALL_SUBSET, _FIRST_SHARE = 8, 0.25


class JumpModel(VotingGibbs):
    """A subclass names its `_outcome`, and has the parameters of the subset's prior."""

    subset_prior: str
    coef_scale: float | str
    signal_scale: float | str
    intercept_scale: float

    @abstractmethod
    def _signal_prior(self) -> tuple[float, float, float]:
        """Return the mode of a learnt signal scale, and its log's two spreads."""

    def _least_draws(self) -> int:
        """Return the fewest draws that a chain of automatic length may keep."""
        return 1

    def _check_params(self) -> None:
        super()._check_params()
        check_subset_parameters(self, also=("auto",))
        for name in ("coef_scale", "signal_scale"):
            scale = getattr(self, name)
            check_real(scale, name, low=1e-30, high=1e30, closed="both", also=("auto",))
        # A softmax's intercepts share an offset this large, which rounds its logits.
        check_real(
            self.intercept_scale, "intercept_scale", low=1e-30, high=1e9, closed="both"
        )

    def _fit(self, rows: Rows) -> None:
        candidates, totals, model = self._build_model(rows)
        self._is_forced_, columns = candidates.is_forced, candidates.columns
        self._columns_ = columns._asdict()
        n_terms = model.n_predictors * (model.n_fixed + candidates.expected_size)
        probes = probe_rows(rows.X, _N_PROBES, _FOREIGN_SHARE)
        self._sample(
            partial(JumpChain, model, self._n_chains),
            trace_names=trace_names(model),
            data=rows.arrays,
            budget=chain_budget(model, self._least_draws()),
            assess=partial(self._assess, probes, rows.outcome),
            bytes_per_draw=BYTES_PER_TERM * n_terms,
        )
        means = self._all_draws().means()
        self.coef_ = np.zeros((model.n_predictors, self.n_features_in_))
        self.coef_[:, columns.source] = means[:, 1:] / columns.scale
        self.intercept_: Any = (
            means[:, 0] - self.coef_[:, columns.source] @ columns.center
        )
        self._set_inclusion()
        self._check_totals(totals, candidates, model, rows.X)

    def _short_run(self, rows: Rows, schedule: Schedule, seed: int) -> Arrays:
        """Return what one chain says, without the checks that findings would need."""
        self._remember(rows)
        rows = independent(rows, np.zeros(self.n_features_in_, dtype=bool))
        candidates, _, model = self._build_model(rows, is_quick=True)

        def n_draws_after(traces: FloatArray) -> int:
            # Large subsets make steps slow, and are where the ridges carry a pool.
            size = traces[:, trace_names(model).index("model_size")].mean()
            return int(schedule.n_draws * _SMALL_SUBSET / max(size, _SMALL_SUBSET))

        first = schedule._replace(n_draws=int(_FIRST_SHARE * schedule.n_draws))
        open_chain = partial(JumpChain, model, 1)
        state, draws = run_one_chain(open_chain, first, seed, n_draws_after)
        means, _ = mean_inclusion([state["tally"]], len(draws["sizes"]))
        columns, inclusion = candidates.columns, np.zeros(self.n_features_in_)
        inclusion[columns.source] = means
        return {"draws": draws, "columns": columns._asdict(), "inclusion": inclusion}

    def _check_totals(
        self, totals: list[Total], candidates: Candidates, model: Model, X: Matrix
    ) -> None:
        """Note in the diagnostics a total that may have taken its parts' place."""
        last = np.arange(1, self._n_chains + 1) * self.n_draws_ - 1
        scales = np.array([state["scale"][0] for state in self._resume_["states"]])
        draws = self._all_draws().select(last)
        source, chains = candidates.columns.source, self.diagnostics_["chains"]
        if total := overlooked(totals, candidates, model, draws, scales):
            chains["overlooked"] = source[[total.whole, *total.parts]].tolist()
            chains["settled"] = False
        elif total := stand_in(totals, self.inclusion_probabilities_, source, X):
            chains["stand_in"] = source[[total.whole, *total.parts]].tolist()

    def _warn_of_fit(self, rows: Rows) -> None:
        super()._warn_of_fit(rows)
        warn_of_totals(self.diagnostics_["chains"], column_labels(self))

    def _build_model(
        self, rows: Rows, *, is_quick: bool = False
    ) -> tuple[Candidates, list[Total], Model]:
        given = self.coef_scale, self.signal_scale, self.intercept_scale
        scales, n = (
            prior_scales(*given, self._signal_prior()),
            rows.outcome.n_predictors,
        )
        is_learnt = scales.spreads is not None
        candidates = choose_candidates(
            self, rows, automatic="auto" if is_learnt else "sparse"
        )
        shares = is_learnt and self.subset_prior == "auto" and n > 1
        targets = rows.outcome.targets[-n:]
        pairs, products = candidates.guides(targets, is_quick=is_quick)
        totals = find_totals(candidates.least_squares, targets)
        model = Model(
            candidates.design,
            rows.outcome,
            rows.weights,
            candidates.subset_prior,
            holder_log_odds(n) if shares else np.empty(0),
            scales,
            pairs,
            teams_of(totals),
            front_runners(products),
        )
        return candidates, totals, model

    def _assess(self, probes: Matrix, outcome: Outcome) -> dict[str, Precision]:
        draws = self._all_draws()
        step = 1 + draws.n_draws * outcome.n_outputs * _N_PROBES // _MOST_VOTES
        kept = np.arange(draws.n_draws).reshape(self._n_chains, -1)[:, ::step]
        draws = draws.select(kept.ravel())
        means = self._mean_draws(draws, self._sources, probes).T
        by_chain = (means / outcome.spread).reshape(*kept.shape, -1)
        return {
            "predictions": pooled_precision(by_chain, goal=_GOAL, limit=_LIMIT),
            "inclusion_probabilities": self._inclusion_precision(),
        }

    def _inclusion_precision(self) -> Precision:
        """Ask for more draws while the size of the subsets is in doubt.

        Chains that have seldom crossed between small and large subsets understate the
        errors of the probabilities, which all rise and fall with the size.
        """
        precision, means = super()._inclusion_precision(), self._mean_inclusion()[0]
        # If a feature's odds go with the size, dp = p (1 - p) d log size.
        of_size = standard_errors(np.log1p(self._traces_["model_size"]))
        excess = float(of_size * np.max(means * (1 - means), initial=0)) / _SIZE_GOAL
        if excess > 1 and precision.error > 0:
            goal = min(precision.goal, precision.error / excess)
            return precision._replace(goal=goal)
        return precision

    @classmethod
    def _score_draws(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        """Return the scores of checked rows, by output, row and draw."""
        return draws.linear_predictors(X, columns)

    @classmethod
    def _mean_draws(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        """Return the means of checked rows, with the draws on the last axis."""
        return cls._outcome.means(cls._score_draws(draws, columns, X))

    @classmethod
    def _mean_scores(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        """Return the scores of the draws' mean prediction, by output and row."""
        return cls._outcome.average(cls._score_draws(draws, columns, X))

    @classmethod
    def _mean_terms(
        cls,
        draws: Draws,
        columns: Sources,
        row: FloatArray,
        shift: FloatArray | float = 0.0,
    ) -> Terms:
        """Return the terms of `_mean_scores`, with each draw's scores moved."""
        # A format 1 fit may lack its columns' means.
        columns = columns._replace(fill=np.nan_to_num(columns.fill))
        ends = cls._score_draws(draws, columns, np.vstack([row * np.nan, row]))
        start, end = ends.swapaxes(0, 1) + np.reshape(shift, (-1, 1))
        slopes = along_path(cls._outcome.average_slopes, start, end)
        by_line = slopes[:, -draws.n_predictors :].swapaxes(1, 2)
        weights = (by_line.reshape(len(slopes), -1) @ draws.matrix)[:, 1:]
        steps = (row[0, columns.source] - columns.fill) / columns.scale
        terms = np.zeros((len(slopes), row.size))
        terms[:, columns.source] = weights * np.nan_to_num(steps)
        return Terms(cls._outcome.average(start), terms)

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        return map(partial(self._mean_terms, self._all_draws(), self._sources), rows)

    def _pointwise_log_likelihood(self, X: Matrix, y: NDArray[Any]) -> FloatArray:
        scores = self._score_draws(self._all_draws(), self._sources, X)
        return self._new_outcome(y).log_likelihoods(scores)

    def _held_out_means(self, rows: Rows) -> FloatArray:
        # The average over subsets of features already allows for their selection.
        return np.empty((0, 0))

    def _check_stored(self) -> None:
        super()._check_stored()
        for state in self._resume_["states"]:
            check_state(
                state,
                self.n_draws_,
                len(np.atleast_2d(self.coef_)),
                len(self._sources.source),
            )
