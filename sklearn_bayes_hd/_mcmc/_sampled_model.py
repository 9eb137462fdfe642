"""The base class of the estimators that run Markov chains, for any kind of target."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base import BaseModel
from .._input import (
    as_generator,
    check_bool,
    check_int,
    check_run_parameters,
    evaluated_parameters,
)
from .._memory import MAX_BYTES, check_memory
from .._numerics import single_threaded_blas
from .._rows import Rows
from .._tasks import progress_of
from .._typing import FloatArray, Seed
from ._arviz import arviz_container
from ._chain import Arrays, ChainOpener, SavedChain, Schedule
from ._diagnostics import Assessment, acceptance_rates, diagnose
from ._resume import check_same_run, checksum, describe_run
from ._runner import Checkpoint, new_checkpoints, run_chains
from ._stopping import PREDICTIONS, Budget, next_schedule
from ._warnings import warn_if_unsettled

# Each trace value is also ranked and Fourier-transformed for the diagnostics.
_BYTES_PER_TRACE_VALUE = 100
_CARRIED_OVER = ("_resume_", "_draws_", "_traces_", "_prediction_seed_", "n_warmup_")


class SampledModel(BaseModel):
    """A model whose `_fit` calls `_sample`.

    That sets `_draws_` (a dict for each chain), `_traces_` (by name, each of shape
    (n_chains, n_draws)), `n_warmup_`, `n_draws_`, `diagnostics_`, `_prediction_seed_`
    (the key of all randomness at prediction) and `_resume_`, which only `warm_start`
    reads.
    """

    # Parameters that may change under `warm_start`. Each class lists only its own.
    _free_parameters: ClassVar[tuple[str, ...]] = (
        "n_draws",
        "n_jobs",
        "verbose",
        "warm_start",
    )
    # Ends the notice of a long fit.
    _speed_advice: ClassVar[str] = "To shorten it, raise n_jobs or lower n_draws."

    n_chains: int
    n_warmup: int | str
    n_draws: int | str
    warm_start: bool
    n_jobs: int | None
    random_state: Seed
    verbose: int

    n_warmup_: int
    n_draws_: int
    diagnostics_: dict[str, dict[str, Any]]
    _draws_: list[Arrays]
    _traces_: dict[str, FloatArray]
    _prediction_seed_: int
    _resume_: dict[str, Any]

    @property
    def _n_chains(self) -> int:
        # A plain integer, since NumPy's narrow and unsigned ones would overflow.
        return int(self.n_chains)

    def _check_params(self) -> None:
        check_int(self.n_chains, "n_chains", low=1)
        check_int(self.n_warmup, "n_warmup", low=0, also=("auto",))
        check_int(self.n_draws, "n_draws", low=1, also=("auto",))
        check_bool(self.warm_start, "warm_start")
        check_run_parameters(self)

    def _fit_checked(self, rows: Rows) -> Self:
        with single_threaded_blas():
            return super()._fit_checked(rows)

    def _warn_of_fit(self, rows: Rows) -> None:
        super()._warn_of_fit(rows)
        warn_if_unsettled(self, PREDICTIONS)

    def _draft(self) -> Self:
        draft = super()._draft()
        if self.warm_start and hasattr(self, "_resume_"):
            for name in _CARRIED_OVER:
                setattr(draft, name, getattr(self, name))
        return draft

    def _sample(
        self,
        open_chain: ChainOpener,
        *,
        trace_names: Sequence[str],
        data: Sequence[Any],
        budget: Budget,
        assess: Callable[[], Assessment],
        bytes_per_draw: float = 0,
    ) -> list[Arrays]:
        """Run or continue the chains, and return their final states.

        `trace_names` names the columns that `advance` returns, and includes
        "log_likelihood". `data` holds the numeric arrays by which `warm_start`
        recognises X and y. `bytes_per_draw` is the storage that each draw adds.

        The chains run in rounds. After each, the attributes are set as for a finished
        fit, and `assess` is called. The result equals that of one run with `n_warmup_`
        and `n_draws_` given as integers.
        """
        bytes_per_draw += _BYTES_PER_TRACE_VALUE * len(trace_names)
        budget = self._limit(budget, bytes_per_draw)
        schedule, checkpoints = self._start(budget, trace_names, checksum(*data))
        with progress_of(self, self._speed_advice) as progress:
            while True:
                checkpoints = run_chains(
                    open_chain,
                    schedule,
                    checkpoints,
                    n_jobs=self.n_jobs,
                    progress=progress,
                )
                self._keep(schedule, checkpoints, trace_names)
                summary = assess().summary(self._n_chains)
                trace = self._traces_["log_likelihood"]
                following = next_schedule(schedule, budget, summary["errors"], trace)
                if following is None:
                    break
                if following.n_warmup != schedule.n_warmup:
                    checkpoints = list(map(Checkpoint, self._resume_["seeds"]))
                schedule = following
        self.diagnostics_ = {k: diagnose(v) for k, v in self._traces_.items()}
        acceptance = acceptance_rates(self._resume_["states"])
        self.diagnostics_["chains"] = summary | {"acceptance": acceptance}
        return self._resume_["states"]

    def _limit(self, budget: Budget, bytes_per_draw: float) -> Budget:
        """Return the budget within the user's own numbers and the memory limit."""
        most_in_all = int(MAX_BYTES // bytes_per_draw)
        if self.n_warmup != "auto":
            budget = budget._replace(n_warmup=int(self.n_warmup), most_warmup=0)
        first = budget.first_draws if self.n_draws == "auto" else int(self.n_draws)
        most = budget.most_draws if self.n_draws == "auto" else first
        check_memory(
            self._n_chains * first * bytes_per_draw,
            cause=f"n_chains={self.n_chains} times n_draws={first}",
            remedy=f"Keep their product at or below {most_in_all}.",
        )
        most = max(first, min(most, most_in_all // self._n_chains))
        return budget._replace(first_draws=first, most_draws=most)

    def _start(
        self, budget: Budget, trace_names: Sequence[str], data_checksum: str
    ) -> tuple[Schedule, list[Checkpoint]]:
        """Return the first round's schedule, and new chains or the earlier fit's."""
        run = describe_run(self._fixed_parameters(), data_checksum)
        schedule = Schedule(budget.n_warmup, budget.first_draws)
        lengths = {"run": run, "draws_were_auto": self.n_draws == "auto"}
        earlier = getattr(self, "_resume_", None)
        if earlier is not None:
            check_same_run(earlier["run"], run)
        if earlier is None or earlier["run"]["version"] != run["version"]:
            rng = as_generator(self.random_state)
            checkpoints = new_checkpoints(rng, self._n_chains)
            self._prediction_seed_ = int(rng.integers(2**63))
            seeds = [checkpoint.generator_state for checkpoint in checkpoints]
            self._resume_ = lengths | {"seeds": seeds}
            return schedule, checkpoints

        self._resume_ = lengths | {"seeds": earlier["seeds"]}
        traces = np.stack([self._traces_[name] for name in trace_names], axis=-1)
        n_earlier = traces.shape[1]
        if self.n_warmup == "auto":
            schedule = schedule._replace(n_warmup=self.n_warmup_)
        if self.n_draws == "auto":
            schedule = schedule._replace(n_draws=max(schedule.n_draws, n_earlier))
        if schedule.n_draws < n_earlier and not earlier["draws_were_auto"]:
            raise ValueError(
                f"With warm_start, n_draws is the new total for each chain: it must "
                f"be at least {n_earlier}; got {self.n_draws}."
            )
        if schedule.n_draws < n_earlier or schedule.n_warmup != self.n_warmup_:
            # The user could not know the automatic lengths, so the chains run again.
            return schedule, list(map(Checkpoint, earlier["seeds"]))
        saved = map(SavedChain, earlier["states"], self._draws_)
        return schedule, list(
            map(Checkpoint, earlier["generator_states"], saved, traces)
        )

    def _fixed_parameters(self) -> dict[str, Any]:
        """Return the parameters that continued chains must share."""
        free = set().union(*self._declarations("_free_parameters"))
        if self.n_warmup == "auto":
            free.add("n_warmup")
        return {k: v for k, v in evaluated_parameters(self).items() if k not in free}

    def _keep(
        self, schedule: Schedule, finished: list[Any], trace_names: Sequence[str]
    ) -> None:
        self.n_warmup_, self.n_draws_ = schedule
        self._draws_ = [chain.saved.draws for chain in finished]
        self._traces_ = {
            name: np.array([chain.traces[:, column] for chain in finished])
            for column, name in enumerate(trace_names)
        }
        self._resume_["generator_states"] = [
            chain.generator_state for chain in finished
        ]
        self._resume_["states"] = [chain.saved.state for chain in finished]

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 4:
            self._resume_["states"] = []
        if version < 2:
            self.n_warmup_ = int(self.n_warmup)
            self.n_draws_ = self._traces_["log_likelihood"].shape[1]

    def to_arviz(self) -> Any:
        """Return the traces of the scalar summaries, for ArviZ's plots.

        Returns
        -------
        traces : xarray.DataTree
            Its ``posterior`` group has a variable for each trace in ``diagnostics_``,
            with dimensions ``chain`` and ``draw``. ArviZ before 1.0 makes this an
            ``InferenceData``.
        """
        check_is_fitted(self)
        return arviz_container(self._traces_)


def traces_of(model: SampledModel) -> dict[str, FloatArray]:
    """Return a copy of each scalar summary's draws, of shape (n_chains, n_draws)."""
    return {name: trace.copy() for name, trace in model._traces_.items()}
