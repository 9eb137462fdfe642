"""A chain of the mixture: its start, its steps and the draws that it keeps."""

from typing import Any

import numpy as np

from .._mcmc import Arrays, SavedChain, Schedule
from .._typing import FloatArray, IntArray, Matrix
from ._lattice import Lattice
from ._mixture_factor import exact_factor, surrogate_tables
from ._mixture_moves import MixtureState, pad_rows
from ._mixture_sampler import corrected_step, plain_step
from ._screening import Discards
from ._surrogate import Surrogate

TRACE_NAMES = (
    "log_likelihood",
    "log_alpha",
    "log_alpha_response",
    "log_alpha_uncorrected",
    "label_agreement",
)
_VARIABLES = ("labels", "theta", "log_alphas")
# A round updates every variable once. The uncorrected state serves only a picture.
_ROUNDS, _UNCORRECTED_ROUNDS = 10, 2
# A steep factor needs a finer surrogate, but confines a chain to few of its nodes.
_REFINEMENT, _MIN_ACCEPTANCE = 4, 0.7
# Prediction takes time in proportion to the stored draws times the kept features.
_STORED_VALUES, _MIN_CAPACITY = 50_000, 64


class Problem:
    """The kept features, the classes and the prior, as all chains of a fit see them."""

    def __init__(
        self,
        features: Matrix,
        y: IntArray,
        alpha_prior: tuple[float, float],
        discards: Discards,
    ) -> None:
        self.rows, self.y, self.k = pad_rows(features, y), y, features.shape[1]
        self.alpha_prior, self.discards = alpha_prior, discards
        self.lattice = Lattice(*np.bincount(y).tolist())
        self.totals = self.rows[:, : self.k + 1].sum(axis=0, dtype=np.intp)
        if discards.total:
            self._tables = surrogate_tables(self.lattice, discards, 1)

    def new_surrogate(self, refined: bool) -> Surrogate | None:
        """Return the adjustment factor and its surrogate, for one chain's use."""
        if not self.discards.total:
            return None
        tables = self._tables
        if refined:
            tables = surrogate_tables(self.lattice, self.discards, _REFINEMENT)
        return Surrogate(exact_factor(self.lattice, self.discards), tables)

    def start(self) -> Arrays:
        """Return the variables of a state whose components are the classes."""
        shape, scale = self.alpha_prior
        return {
            "labels": self.y.astype(np.uint8),
            "theta": (self.totals + 1) / (self.y.size + 2),
            "log_alphas": np.full(2, np.log(scale) - np.log(shape)),
        }

    def open(self, variables: Arrays, surrogate: Surrogate | None) -> MixtureState:
        """Return a state that updates `variables` in place."""
        arrays = (variables[name] for name in _VARIABLES)
        return MixtureState(self.rows, self.alpha_prior, surrogate, *arrays)


def storage_capacity(k: int) -> int:
    """Return the most draws that a chain stores, with `k` kept features."""
    return max(_STORED_VALUES // max(k, 100), _MIN_CAPACITY)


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
        # A power of 2, so that a longer run stores a subset of a shorter one's draws.
        overflow = (schedule.n_draws - 1) // storage_capacity(problem.k)
        self._stride = 1 << overflow.bit_length()
        self._stored: dict[str, list[Any]] = {}
        if saved is None:
            self._posterior, self._uncorrected = problem.start(), problem.start()
            self._membership_sums = np.zeros(problem.y.size)
            self._refined = False
        else:
            self._posterior = _copy(saved.state["posterior"])
            self._uncorrected = _copy(saved.state["uncorrected"])
            self._membership_sums = saved.state["membership_sums"].copy()
            self._refined = saved.state["refined"]
            keep = saved.draws["index"] % self._stride == 0
            self._stored = {name: list(v[keep]) for name, v in saved.draws.items()}

        surrogate = problem.new_surrogate(self._refined)
        self._state = problem.open(self._posterior, surrogate)
        self._spare = problem.open(problem.start(), None)
        self._uncorrected_state = problem.open(self._uncorrected, None)
        self._log_factor, self._n_accepted = np.nan, 0

    def advance(self, start: int, stop: int) -> FloatArray:
        traces = np.zeros((stop - start, len(TRACE_NAMES)))
        corrects = self._problem.discards.total > 0
        uncorrected = self._uncorrected if corrects else self._posterior
        for row, step in enumerate(range(start, stop)):
            log_likelihood = (
                self._corrected_step(step)
                if corrects
                else plain_step(self._state, self._bit_generator, _ROUNDS)
            )
            if corrects:
                plain_step(
                    self._uncorrected_state, self._bit_generator, _UNCORRECTED_ROUNDS
                )
            if step >= self._n_warmup:
                traces[row] = (
                    log_likelihood,
                    *self._posterior["log_alphas"],
                    uncorrected["log_alphas"][0],
                    self._record(step - self._n_warmup),
                )
        return traces

    def _corrected_step(self, step: int) -> float:
        """Move, and return the log-likelihood.

        The first and third quarters of the warm-up trust the surrogate, so as to get
        near. The second tells whether it has to be refined.
        """
        quarter = self._n_warmup // 4
        if step == 2 * quarter and self._n_accepted < _MIN_ACCEPTANCE * quarter:
            self._refined = True
            surrogate = self._problem.new_surrogate(self._refined)
            self._state = self._problem.open(self._posterior, surrogate)
        if step < quarter or 2 * quarter <= step < 3 * quarter:
            self._log_factor = np.nan
            return plain_step(self._state, self._bit_generator, _ROUNDS)
        accepted, self._log_factor, log_likelihood = corrected_step(
            self._state, self._spare, self._log_factor, self._bit_generator, _ROUNDS
        )
        self._n_accepted += accepted
        return log_likelihood

    def _record(self, index: int) -> float:
        """Keep what is wanted of a draw. Return how often labels and classes agree."""
        labels, theta, log_alphas = (self._posterior[name] for name in _VARIABLES)
        size, ones = self._state.counts()
        n, n_second = labels.size, self._problem.lattice.n1
        # Component 1 is the one richer in the second class; a tie splits evenly.
        side = np.sign(ones[-1] * n - size * n_second)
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
        differing = (size + n_second - 2 * ones[-1]) / n
        return max(differing, 1 - differing)

    def save(self) -> SavedChain:
        state = {
            "posterior": self._posterior,
            "uncorrected": self._uncorrected,
            "membership_sums": self._membership_sums,
            "refined": self._refined,
        }
        draws = {name: np.array(values) for name, values in self._stored.items()}
        return SavedChain(state, draws)


def _copy(arrays: Arrays) -> Arrays:
    return {name: np.array(array) for name, array in arrays.items()}
