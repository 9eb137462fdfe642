"""One chain: its state, its warm-up and the draws that it keeps."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays, SavedChain, Schedule
from ..._memory import check_memory
from ..._typing import FloatArray, IntArray
from .._draws import BYTES_PER_TERM, INTERCEPT
from .._tally import Tally, batch_end
from ._jumps import MOVES
from ._problem import Model
from ._sampler import Sampler
from ._tuning import Tuning

# A pass over all of X costs many jumps, so it is spread over this many steps.
STEPS_PER_PASS = 25
_STEPS_PER_ADAPTATION, _STEPS_TO_SETTLE = 5, 30
# So many draws tell how much memory the rest will take.
_DRAWS_TO_FORESEE = 64


def trace_names(model: Model) -> tuple[str, ...]:
    """Name the columns that `JumpChain.advance` returns."""
    names = ("log_likelihood", "model_size", "signal_scale")
    return names if model.scales.spreads else names[:2]


def _draws_to_consult(n_drawn: int) -> int:
    """Return how many of the first draws tune the next. It grows at powers of two.

    The latest draws are left out, so that the tuning does not follow the state.
    """
    return 0 if n_drawn < 16 else 3 << (n_drawn.bit_length() - 3)


class State(NamedTuple):
    """Predictor k's terms and coefficients are the first ``sizes[k]`` entries of row k.

    `scale` holds s, and `counts` the accepted and all proposals of each of `MOVES`.
    The cohorts' intercepts go by predictor and cohort.
    """

    sizes: IntArray
    features: NDArray[np.int32]
    coefficients: FloatArray
    scale: FloatArray
    counts: NDArray[np.int64]
    cohort_intercepts: FloatArray


def _open_state(model: Model, saved: Arrays | None) -> State:
    shape = (model.n_predictors, model.n_fixed + model.n_candidates)
    # Memory that no subset grows into is never touched, and so never really taken.
    state = State(
        np.zeros(model.n_predictors, dtype=np.intp),
        np.zeros(shape, dtype=np.int32),
        np.zeros(shape),
        np.array([model.scales.signal]),
        np.zeros((len(MOVES), 2), dtype=np.int64),
        np.zeros((model.n_predictors, model.outcome.intercept_cohorts.max() + 1)),
    )
    if saved is None:
        always = range(model.n_candidates, shape[1] - 1)
        terms = [INTERCEPT, *always, *model.block_proposals.initial]
        state.sizes[:], state.features[:, : len(terms)] = len(terms), terms
        # From equal intercepts, their standard deviation would be slow to grow.
        state.cohort_intercepts[:, ::2], state.cohort_intercepts[:, 1::2] = 0.5, -0.5
        return state
    state.sizes[:], state.scale[:] = saved["sizes"], saved["scale"]
    state.features[:, : state.sizes.max()] = saved["features"]
    state.coefficients[:, : state.sizes.max()] = saved["coefficients"]
    state.counts[:] = [saved["moves"][move] for move in MOVES]
    state.cohort_intercepts[:] = saved["cohort_intercepts"]
    return state


class JumpChain:
    """Its draws are the subsets end to end, each one led by its intercept."""

    def __init__(
        self,
        model: Model,
        n_chains: int,
        schedule: Schedule,
        bit_generator: np.random.BitGenerator,
        saved: SavedChain | None,
    ) -> None:
        self._model, self._n_chains, self._schedule = model, n_chains, schedule
        state = {} if saved is None else saved.state
        self._state = _open_state(model, state or None)
        self._tuning = Tuning(model, state.get("tuning"))
        self._tally = Tally(model.n_candidates, state.get("tally"))
        self._draws = [] if saved is None else [saved.draws]
        self._n_terms = sum(len(part["features"]) for part in self._draws)
        # A random first slice keeps the tally unbiased after any number of draws.
        phase = state.get("phase")
        if phase is None:
            phase = int(bit_generator.random_raw() % STEPS_PER_PASS)
        self._phase: int = phase
        self._sampler = Sampler(model, self._state, self._tuning, bit_generator)
        self._n_consulted = -1
        self._recent = np.zeros((model.n_predictors, model.n_candidates))
        nothing = np.empty(0, dtype=np.int32)
        self._sampler.tally.aim(self._recent, nothing, _STEPS_PER_ADAPTATION)
        if saved is None and model.block_proposals.initial:
            # Until they have coefficients, their total would take their place.
            self._sampler.settle(_STEPS_TO_SETTLE)

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = []
        while start < stop:
            take = self._warm_up if start < self._schedule.n_warmup else self._draw
            traces.append(take(start, stop))
            start += len(traces[-1])
        return np.concatenate(traces)[:, : len(trace_names(self._model))]

    def _run(self, start: int, stop: int, tallies: bool) -> tuple[FloatArray, Arrays]:
        phase = self._phase
        traces, draws = self._sampler.run(start + phase, stop + phase, tallies)
        model_sizes = (draws["sizes"] - self._model.n_fixed).sum(axis=1)
        return np.column_stack([traces[:, 0], model_sizes, traces[:, 1]]), draws

    def _warm_up(self, start: int, stop: int) -> FloatArray:
        """Take steps up to the next adaptation.

        Tuning that follows the state favours small subsets, so it stops halfway through
        warm-up and lets the chain settle.
        """
        n_earlier, n_warmup = start // _STEPS_PER_ADAPTATION, self._schedule.n_warmup
        end = (n_earlier + 1) * _STEPS_PER_ADAPTATION
        adapts = 2 * end <= n_warmup + _STEPS_PER_ADAPTATION
        traces, _ = self._run(start, min(end, stop, n_warmup), adapts)
        self._state.counts[:] = 0
        if adapts and end <= stop:
            self._tuning.learn(
                n_earlier,
                self._recent / _STEPS_PER_ADAPTATION,
                self._sampler.current_scores(),
                float(self._state.sizes.mean() - self._model.n_fixed),
            )
            self._recent[:] = 0
        return traces

    def _draw(self, start: int, stop: int) -> FloatArray:
        """Take and keep steps, up to the end of the tally's batch."""
        n_warmup = self._schedule.n_warmup
        if (n_consulted := _draws_to_consult(start - n_warmup)) != self._n_consulted:
            shortlist = self._tuning.revise(self._visits(n_consulted), n_consulted)
            self._sampler.tally.aim(self._tally.sums, shortlist, STEPS_PER_PASS)
            self._n_consulted = n_consulted
        stop = min(stop, n_warmup + batch_end(start - n_warmup))
        traces, draws = self._run(start, stop, True)
        self._tally.note(stop - n_warmup)
        self._draws.append(draws)
        self._n_terms += len(draws["features"])
        self._check_storage(stop - n_warmup)
        return traces

    def _kept(self, name: str) -> NDArray[Any]:
        return np.concatenate([part[name] for part in self._draws])

    def _visits(self, n_draws: int) -> IntArray:
        """Count how many of the first draws have each candidate in each predictor."""
        n_predictors, n_candidates = shape = self._recent.shape
        if n_draws == 0:
            return np.zeros(shape, dtype=np.intp)
        sizes = self._kept("sizes")[:n_draws]
        features = self._kept("features")[: sizes.sum()]
        predictors = np.repeat(np.tile(np.arange(n_predictors), n_draws), sizes.ravel())
        is_selected = (features != INTERCEPT) & (features < n_candidates)
        cells = (predictors * n_candidates + features)[is_selected]
        return np.bincount(cells, minlength=n_predictors * n_candidates).reshape(shape)

    def _check_storage(self, n_drawn: int) -> None:
        """Refuse subsets that the data, and not the prior, make too large to keep."""
        n_draws = self._schedule.n_draws
        growth = n_draws / max(n_drawn, min(_DRAWS_TO_FORESEE, n_draws))
        check_memory(
            BYTES_PER_TERM * self._n_terms * growth * self._n_chains,
            cause=f"n_chains={self._n_chains} times n_draws={n_draws}, with "
            f"{self._n_terms // n_drawn} coefficients in a draw,",
            remedy="Lower n_draws, or choose a subset_prior that selects fewer.",
        )

    def save(self) -> SavedChain:
        sizes, features, coefficients, scale, counts, cohort_intercepts = self._state
        is_term = np.arange(sizes.max()) < sizes[:, None]
        state = {
            "sizes": sizes,
            "features": features[:, : sizes.max()] * is_term,
            "coefficients": np.where(is_term, coefficients[:, : sizes.max()], 0),
            "scale": scale,
            "cohort_intercepts": cohort_intercepts,
            "moves": dict(zip(MOVES, counts.copy(), strict=True)),
            "phase": self._phase,
            "tuning": self._tuning.save(),
            "tally": self._tally.save(),
        }
        draws = {name: self._kept(name) for name in ("sizes", "features", "weights")}
        return SavedChain(state, draws)
