"""Voting Gibbs for any outcome that has a `Likelihood`."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import Terms
from ..._input import check_real
from ..._mcmc import Arrays, Assessment, Schedule, probe_rows, run_one_chain
from ..._outcomes import along_path
from ..._rows import Rows, independent
from ..._typing import FloatArray, Matrix
from .._candidates import Candidates, check_subset_parameters, choose_candidates
from .._design import Sources
from .._draws import BYTES_PER_TERM, Draws
from .._subset_model import VotingGibbs
from .._subset_prior import holder_log_odds
from .._tally import mean_inclusion
from .._totals import find_totals
from ._block_proposals import block_proposals_of
from ._budget import chain_budget
from ._chain import JumpChain, trace_names
from ._forced_scales import WIDE_SCALE, learnt_forced_prior
from ._problem import Model, prior_scales
from ._tuning import front_runners

_N_PROBES, _FOREIGN_SHARE = 64, 0.25
_MOST_VOTES = 2**20

_SMALL_SUBSET, _FIRST_SHARE = 8, 0.25


class JumpModel(VotingGibbs):
    """A subclass names its `_outcome`, and has the parameters of the subset's prior."""

    subset_prior: str
    coef_scale: float | str
    signal_scale: float | str
    forced_scale: float | str
    intercept_scale: float
    _fits_cohort_intercepts = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "forced_scale" not in state:
            # Before format 4, a numeric scale also chose these two priors.
            scales = state["coef_scale"], state.get("signal_scale", "auto")
            forced = WIDE_SCALE if scales[0] == "auto" else scales[0]
            state = state | {"forced_scale": forced}
            if state["subset_prior"] == "auto" and scales != ("auto", "auto"):
                state["subset_prior"] = "sparse"
        super().__setstate__(state)

    @abstractmethod
    def _signal_prior(self) -> tuple[float, float, float]:
        """Return the mode of a learnt signal scale, and its log's two spreads."""

    def _least_draws(self) -> int:
        """Return the fewest draws that a chain of automatic length may keep."""
        return 1

    def _check_params(self) -> None:
        super()._check_params()
        check_subset_parameters(self, also=("auto",))
        for name in ("coef_scale", "signal_scale", "forced_scale"):
            scale = getattr(self, name)
            check_real(scale, name, low=1e-30, high=1e30, closed="both", also=("auto",))
        # A softmax's intercepts share an offset this large, which rounds its logits.
        check_real(
            self.intercept_scale, "intercept_scale", low=1e-30, high=1e9, closed="both"
        )

    def _fit(self, rows: Rows) -> None:
        candidates, model = self._build_model(rows)
        self._is_forced_, columns = candidates.is_forced, candidates.columns
        self._columns_ = columns._asdict()
        n_terms = model.n_predictors * (model.n_fixed + candidates.expected_size)
        probes = probe_rows(rows.X, _N_PROBES, _FOREIGN_SHARE)
        self._sample(
            partial(JumpChain, model, self._n_chains),
            trace_names=trace_names(model),
            data=rows.arrays,
            budget=chain_budget(model, self._least_draws()),
            assess=partial(self._assess, probes),
            bytes_per_draw=BYTES_PER_TERM * n_terms,
        )
        means = self._all_draws().means()
        self.coef_ = np.zeros((model.n_predictors, self._width))
        self.coef_[:, columns.source] = means[:, 1:] / columns.scale
        self.intercept_ = means[:, 0] - self.coef_[:, columns.source] @ columns.center
        self._set_inclusion()

    def _short_run(self, rows: Rows, schedule: Schedule, seed: int) -> Arrays:
        """Return what one chain says, without the checks that findings would need."""
        self._remember(rows)
        rows = independent(rows, np.zeros(self._width, dtype=bool))
        candidates, model = self._build_model(rows, is_quick=True)

        def n_draws_after(traces: FloatArray) -> int:
            # Large subsets make steps slow, and are where the ridges carry a pool.
            size = traces[:, trace_names(model).index("model_size")].mean()
            return int(schedule.n_draws * _SMALL_SUBSET / max(size, _SMALL_SUBSET))

        first = schedule._replace(n_draws=int(_FIRST_SHARE * schedule.n_draws))
        open_chain = partial(JumpChain, model, 1)
        state, draws = run_one_chain(open_chain, first, seed, n_draws_after)
        means, _ = mean_inclusion([state["tally"]], len(draws["sizes"]))
        columns, inclusion = candidates.columns, np.zeros(self._width)
        inclusion[columns.source] = means
        return {"draws": draws, "columns": columns._asdict(), "inclusion": inclusion}

    def _build_model(
        self, rows: Rows, *, is_quick: bool = False
    ) -> tuple[Candidates, Model]:
        candidates, n = choose_candidates(self, rows), rows.outcome.n_predictors
        forced = (
            learnt_forced_prior(candidates, rows)
            if self.forced_scale == "auto"
            else (float(self.forced_scale),)
        )
        given = self.coef_scale, self.signal_scale, forced, self.intercept_scale
        scales = prior_scales(*given, self._signal_prior())
        shares = self.subset_prior == "auto" and n > 1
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
            block_proposals_of(totals, candidates.subset_prior.feature_log_odds),
            front_runners(products),
        )
        return candidates, model

    def _assess(self, probes: Matrix) -> Assessment:
        draws = self._all_draws()
        step = 1 + draws.n_draws * draws.n_predictors * _N_PROBES // _MOST_VOTES
        kept = np.arange(draws.n_draws).reshape(self._n_chains, -1)[:, ::step]
        return self._assessment(self._standardized(draws.select(kept.ravel()), probes))

    def _standardized(self, draws: Draws, X: Matrix) -> FloatArray:
        """Return the draws' predictions, as an `Assessment` takes them."""
        link, scores = self._outcome, self._score_draws(draws, self._sources, X)
        spreads = np.sqrt(link.variances(link.average(scores)))
        return (link.means(scores) / spreads[..., None]).swapaxes(0, 1)

    @classmethod
    def _score_draws(cls, draws: Draws, columns: Sources, X: Matrix) -> FloatArray:
        """Return the scores of checked rows, by output, row and draw."""
        return draws.linear_predictors(X, columns)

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

    def _link_scores(self, X: Matrix) -> FloatArray:
        return self._mean_scores(self._all_draws(), self._sources, X)

    def _terms(self, rows: Iterator[FloatArray]) -> Iterator[Terms]:
        return map(partial(self._mean_terms, self._all_draws(), self._sources), rows)

    def _pointwise_log_likelihood(self, X: Matrix, y: NDArray[Any]) -> FloatArray:
        scores = self._score_draws(self._all_draws(), self._sources, X)
        return self._new_outcome(y).log_likelihoods(scores)

    def _held_out_means(self, rows: Rows) -> FloatArray:
        # The average over subsets of features already allows for their selection.
        return np.empty((0, 0))

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 4:
            # Loading may have renamed it, which must not stop a warm start.
            self._resume_["run"]["model"].pop("subset_prior", None)
