"""A chain of the mixture: its start, its steps and the draws that it keeps."""

from typing import Any

import numpy as np

from ...._mcmc import SavedChain, Schedule, copy_arrays
from ...._typing import FloatArray, IntArray
from ._problem import VARIABLES, Problem
from ._search import ModeSearch
from ._step import exact_step, surrogate_step

TRACE_NAMES = (
    "log_likelihood",
    "log_alpha",
    "log_alpha_response",
    "log_alpha_uncorrected",
    "label_agreement",
)
# A round updates every variable once. The uncorrected state serves only a picture.
_ROUNDS, _UNCORRECTED_ROUNDS = 10, 2
_MIN_ACCEPTANCE = 0.7  # of exact steps; below it the surrogate is refined
# However short the warm-up: chains that all start in one lesser mode would agree.
_LEAST_RESTARTS = 8
_TALL_TRIALS = 4  # exact steps in a part of the warm-up, where each is costly
# Prediction takes time in proportion to the stored draws times the kept features.
_STORED_VALUES, _MIN_CAPACITY = 50_000, 64


def storage_capacity(k: int) -> int:
    """Return the most draws that a chain stores, with `k` kept features."""
    return max(_STORED_VALUES // max(k, 100), _MIN_CAPACITY)


def leading_side(size: Any, n_second: Any, y: IntArray) -> Any:
    """Return 1 if component 1 is the richer in the second class, -1 if not, 0 if tied.

    It has `size` rows, `n_second` of them in that class.
    """
    return np.sign(np.asarray(n_second, np.int64) * y.size - size * y.sum())


class MixtureChain:
    """The state of the posterior, and beside it one that ignores the screening."""

    def __init__(
        self,
        problem: Problem,
        schedule: Schedule,
        bit_generator: np.random.BitGenerator,
        saved: SavedChain | None,
    ) -> None:
        self._problem, self._n_warmup = problem, schedule.n_warmup
        self._bit_generator = bit_generator
        self._stride = schedule.storage_stride(storage_capacity(problem.k))
        self._stored: dict[str, list[Any]] = {}
        if saved is None:
            self._posterior, self._uncorrected = problem.start(), problem.start()
            self._membership_sums = np.zeros(problem.y.size)
            self._refined, self._modes, self._moves = False, {}, {}
        else:
            self._posterior = copy_arrays(saved.state["posterior"])
            self._uncorrected = copy_arrays(saved.state["uncorrected"])
            self._membership_sums = saved.state["membership_sums"].copy()
            self._refined, self._modes = saved.state["refined"], saved.state["modes"]
            self._moves = copy_arrays(saved.state["moves"])
            keep = saved.draws["index"] % self._stride == 0
            self._stored = {name: list(v[keep]) for name, v in saved.draws.items()}

        self._surrogate = problem.new_surrogate(self._refined)
        self._search = ModeSearch(problem, self._surrogate, bit_generator)
        self._reopen()
        self._backup = problem.open(problem.start(), None)
        self._uncorrected_state = problem.open(self._uncorrected, None)
        self._log_factor, self._n_accepted = np.nan, 0

    def _reopen(self) -> None:
        self._state = self._problem.open(self._posterior, self._surrogate)
        if self._modes:
            self._state.set_modes(**self._modes)

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = np.zeros((stop - start, len(TRACE_NAMES)))
        corrects = self._surrogate is not None
        for row, step in enumerate(range(start, stop)):
            log_likelihood = self._step(step)
            if corrects:
                surrogate_step(
                    self._uncorrected_state, self._bit_generator, _UNCORRECTED_ROUNDS
                )
            if step >= self._n_warmup:
                uncorrected = self._uncorrected if corrects else self._posterior
                traces[row] = (
                    log_likelihood,
                    *self._posterior["log_alphas"],
                    uncorrected["log_alphas"][0],
                    self._record(step - self._n_warmup),
                )
        return traces

    def _step(self, step: int) -> float:
        """Move, and return the log-likelihood, or NaN where warm-up needs none.

        The first fifth of the warm-up searches for modes. The second and fourth trust
        the surrogate, so as to get near, and the third tells whether it has to be
        refined. With no surrogate, the search has all that time. On tall data, only the
        last few steps of the third and fifth parts are exact.
        """
        fifth = self._n_warmup // 5
        n_restarts = fifth * (4 if self._surrogate is None else 1)
        n_trials = min(fifth, _TALL_TRIALS) if self._problem.is_tall else fifth
        if step == 0:
            for index in range(n_restarts, _LEAST_RESTARTS):
                self._search.restart(index)
        if step < n_restarts:
            self._search.restart(step)
            return np.nan
        if step == n_restarts:
            self._posterior, self._modes = self._search.finish()
            self._reopen()
        if step == 3 * fifth and self._n_accepted < _MIN_ACCEPTANCE * n_trials:
            self._refine()
        if step < 3 * fifth - n_trials or 3 * fifth <= step < 5 * fifth - n_trials:
            surrogate_step(self._state, self._bit_generator, _ROUNDS)
            self._log_factor = np.nan
            return np.nan
        accepted, self._log_factor, log_likelihood = exact_step(
            self._state, self._backup, self._log_factor, self._bit_generator, _ROUNDS
        )
        self._n_accepted += accepted
        tallies = self._state.take_tallies()
        if self._surrogate is not None:
            tallies["exact_factor"] = np.array([accepted, 1])
        if step >= self._n_warmup:
            self._moves = {k: self._moves.get(k, 0) + v for k, v in tallies.items()}
        return log_likelihood

    def _refine(self) -> None:
        self._refined = True
        self._surrogate = self._problem.new_surrogate(refined=True)
        self._reopen()

    def _record(self, index: int) -> float:
        """Keep what is wanted of a draw. Return how often labels and classes agree."""
        labels, theta, log_alphas = (self._posterior[name] for name in VARIABLES)
        size, ones = self._state.counts()
        n, n_second = labels.size, self._problem.lattice.n1
        side = leading_side(size, ones[-1], self._problem.y)
        self._membership_sums += 0.5 + side * (labels - 0.5)
        if index % self._stride == 0:
            draw = {
                "index": index,
                "size": size,
                "ones": ones.astype(np.min_scalar_type(n)),
                "labels": np.packbits(labels),
                "theta": theta.copy(),
                "log_alphas": log_alphas.copy(),
            }
            for name, value in draw.items():
                self._stored.setdefault(name, []).append(value)
        differing = size + n_second - 2 * ones[-1]
        return max(differing, n - differing) / n

    def save(self) -> SavedChain:
        state = {
            "posterior": self._posterior,
            "uncorrected": self._uncorrected,
            "membership_sums": self._membership_sums,
            "refined": self._refined,
            "modes": self._modes,
            "moves": self._moves,
        }
        draws = {name: np.array(values) for name, values in self._stored.items()}
        return SavedChain(state, draws)
