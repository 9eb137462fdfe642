"""One chain: its state, its warm-up and the draws that it keeps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays, SavedChain, Schedule
from ..._memory import check_memory
from ..._typing import BoolArray, FloatArray
from .._draws import BYTES_PER_TERM, INTERCEPT
from .._tally import Tally, batch_end
from ._outcomes import Units
from ._problem import SCALE_NAMES, Model
from ._sampler import MOVES, Sampler
from ._tuning import first_tuning, tune

TRACE_NAMES = ("log_likelihood", "model_size", *SCALE_NAMES)
_FIRST_WINDOW = 4
# A dense part that has absorbed many large effects can keep them, however much better
# the subset would fit. It takes what a subset leaves at once, so the subset goes first.
_SPARSE_STEPS, _FIRST_SHARES = 12, (0.6, 0.02, 1, 1)
_SPARE_ENTRIES = 2**14


class Position(NamedTuple):
    """Where a chain is, in the sampler's units. An excluded coefficient is 0."""

    is_included: BoolArray
    coef: FloatArray
    scales: FloatArray


class Tallies(NamedTuple):
    """Sums over steps: two estimates of inclusion, and each move's two counts."""

    inclusion: FloatArray
    promise: FloatArray
    moves: NDArray[np.int64]


class GaussianChain:
    """Its draws are the subsets end to end, each led by its intercept, in y's units.

    The shifts are kept in the same way, but in the sampler's units.
    """

    def __init__(
        self,
        model: Model,
        units: Units,
        schedule: Schedule,
        bit_generator: np.random.BitGenerator,
        saved: SavedChain | None,
    ) -> None:
        self._model, self._units, self._n_warmup = model, units, schedule.n_warmup
        self._bit_generator = bit_generator
        n_columns = model.n_columns
        self._tally = Tally(n_columns, None if saved is None else saved.state["tally"])
        moves = np.zeros((len(MOVES), 2), dtype=np.int64)
        self._tallies = Tallies(self._tally.sums, np.zeros(n_columns), moves)
        n_entries = n_columns + len(model.flat.estimate) + _SPARE_ENTRIES
        self._features = np.empty(n_entries, dtype=np.int32)
        self._coef = np.empty(len(self._features))
        if saved is None:
            self._position = _first_position(model, np.random.Generator(bit_generator))
            self._promise, self._draws = np.zeros(n_columns), []
        else:
            self._position = _reopen_position(saved.state, n_columns)
            self._promise, self._draws = saved.state["promise"], [saved.draws]
            moves[:] = [saved.state["moves"][name] for name in MOVES]
        self._n_kept = sum(len(draws["features"]) for draws in self._draws)
        self._open_sampler(0 if saved is None else self._n_warmup)

    def _holds_scales(self, step: int) -> bool:
        is_learned = self._model.scale_priors[1].value is None
        return is_learned and step < min(_SPARSE_STEPS, self._n_warmup)

    def _open_sampler(self, step: int) -> None:
        if step == 0 < self._n_warmup:
            tuning = first_tuning(self._model)
        else:
            tuning = tune(self._model, self._promise, is_warmup=step < self._n_warmup)
        model = self._model
        if self._holds_scales(step):
            # A small coef_scale would let the subset imitate the dense part.
            coef, dense, *others = model.scale_priors
            coef = coef._replace(value=self._position.scales[0])
            dense = dense._replace(value=self._position.scales[1])
            model = model._replace(scale_priors=(coef, dense, *others))
        self._sampler = Sampler(
            model, self._position, tuning, self._tallies, self._bit_generator
        )

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = np.empty((stop - start, len(TRACE_NAMES)))
        step = start
        while step < stop:
            is_warmup = step < self._n_warmup
            if is_warmup:
                begin, end = self._window(step)
            else:
                end = self._n_warmup + batch_end(step - self._n_warmup)
            rows = traces[step - start : min(end, stop) - start]
            n_steps, n_entries = self._sampler.run(rows, self._features, self._coef)
            step += n_steps
            _check_finite(rows[:n_steps])
            if not is_warmup:
                self._keep(n_entries)
                self._tally.note(step - self._n_warmup)
            elif step == end:
                self._adapt(begin, end)
        n_rows = self._model.rows.n_samples - 1
        traces[:, 0] -= n_rows * np.log(self._units.scale)
        traces[:, 2:] *= self._units.scale
        return traces

    def _window(self, step: int) -> tuple[int, int]:
        """Return the steps that tune together: each window is twice the last."""
        length = 1 << ((step + _FIRST_WINDOW).bit_length() - 1)
        begin = length - _FIRST_WINDOW
        return begin, min(begin + length, self._n_warmup)

    def _adapt(self, begin: int, end: int) -> None:
        if not self._holds_scales(begin) or end == self._n_warmup:
            # The earlier windows together count half as much as their steps.
            total = self._promise * begin / 2 + self._tallies.promise
            self._promise = total / (end - begin / 2)
        for sums in self._tallies:
            sums[:] = 0
        self._open_sampler(end)

    def _keep(self, n_entries: int) -> None:
        entries, values = self._features[:n_entries], self._coef[:n_entries]
        is_shift = entries < INTERCEPT
        starts = np.flatnonzero(entries == INTERCEPT)
        features, coef = entries[~is_shift], values[~is_shift] * self._units.scale
        coef[features == INTERCEPT] += self._units.mean
        self._draws.append(
            {
                "sizes": np.add.reduceat(~is_shift, starts, dtype=np.intp)[:, None],
                "features": features,
                "weights": coef,
                "n_shifts": np.add.reduceat(is_shift, starts, dtype=np.intp),
                "suspects": -2 - entries[is_shift],
                "shifts": values[is_shift],
            }
        )
        self._n_kept += n_entries
        check_memory(
            BYTES_PER_TERM * self._n_kept,
            cause="A chain's draws, which include so many features,",
            remedy='Lower n_draws, or set subset_prior="sparse".',
        )

    def save(self) -> SavedChain:
        terms = np.flatnonzero(self._position.is_included)
        state = {
            "members": terms,
            "coef": self._position.coef[terms],
            "scales": self._position.scales,
            "promise": self._promise,
            "tally": self._tally.save(),
            "moves": dict(zip(MOVES, self._tallies.moves, strict=True)),
        }
        draws = {
            name: np.concatenate([part[name] for part in self._draws])
            for name in self._draws[0]
        }
        return SavedChain(state, draws)


def _check_finite(traces: FloatArray) -> None:
    if not np.isfinite(traces).all():
        raise ValueError(
            "The coefficients overflowed: the noise is too small beside them for the "
            "precision of X. Raise noise_scale or lower coef_scale, or learn both."
        )


def _first_position(model: Model, rng: np.random.Generator) -> Position:
    """Start with few terms or none, next to no dense part, and varied scales."""
    shares = rng.uniform(0.5, 1, len(_FIRST_SHARES)) * _FIRST_SHARES
    scales = [
        prior.high * share if prior.value is None else prior.value
        for prior, share in zip(model.scale_priors, shares, strict=True)
    ]
    is_included = model.start != 0
    is_included[model.n_candidates : model.n_features] = True
    return Position(is_included, model.start.copy(), np.array(scales))


def _reopen_position(state: Arrays, n_columns: int) -> Position:
    is_included, coef = np.zeros(n_columns, dtype=bool), np.zeros(n_columns)
    is_included[state["members"]], coef[state["members"]] = True, state["coef"]
    return Position(is_included, coef, state["scales"].copy())
