"""The base class of the estimators that run Markov chains."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from .._base import BaseClassifier
from .._optional import import_optional
from .._typing import FloatArray, Matrix, Seed
from .._input import (
    as_generator,
    check_bool,
    check_int,
    check_level,
    check_n_jobs,
    check_seed,
)
from ._blas import single_threaded_blas
from ._chain import Arrays, ChainOpener, SavedChain, Schedule
from ._diagnostics import diagnose, warn_if_unconverged
from ._resume import check_same_run, checksum, describe_run
from ._runner import Checkpoint, new_checkpoints, run_chains

MAX_DRAW_BYTES = 2**32
# Each trace value is also ranked and Fourier-transformed for the diagnostics.
_BYTES_PER_TRACE_VALUE = 100
_INTERVAL_BATCH_VALUES = 2**21


class SampledClassifier(BaseClassifier):
    """A classifier whose `_fit` calls `_sample`.

    That sets `_draws_` (a dict for each chain), `_traces_` (by name, each of shape
    (n_chains, n_draws)), `diagnostics_`, `_prediction_seed_` (the key of all
    randomness at prediction) and `_resume_`, which only `warm_start` reads.
    """

    n_chains: int
    n_warmup: int
    n_draws: int
    warm_start: bool
    n_jobs: int | None
    random_state: Seed
    verbose: int

    _draws_: list[Arrays]
    _traces_: dict[str, FloatArray]
    _prediction_seed_: int
    _resume_: dict[str, Any]

    @abstractmethod
    def _proba_draws(self, X: Matrix) -> FloatArray:
        """Return class probabilities of shape (n_samples, n_classes, n_stored)."""

    def _check_params(self) -> None:
        check_int(self.n_chains, "n_chains", low=1)
        check_int(self.n_warmup, "n_warmup", low=0)
        check_int(self.n_draws, "n_draws", low=1)
        check_bool(self.warm_start, "warm_start")
        check_seed(self.random_state)
        if not isinstance(self.verbose, bool):
            check_int(self.verbose, "verbose", low=0)
        check_n_jobs(self.n_jobs)

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Run the chains. An error or an interrupt leaves the estimator as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with single_threaded_blas():
            super().fit(X, y)
        warn_if_unconverged(self.diagnostics_["log_likelihood"])
        return self

    def _draft(self) -> Self:
        draft = super()._draft()
        if self.warm_start and hasattr(self, "_resume_"):
            for name in ("_resume_", "_draws_", "_traces_", "_prediction_seed_"):
                setattr(draft, name, getattr(self, name))
        return draft

    def _sample(
        self,
        open_chain: ChainOpener,
        *,
        trace_names: Sequence[str],
        data: Sequence[Any],
        bytes_per_draw: float = 0,
    ) -> list[Arrays]:
        """Run or continue the chains, and return their final states.

        `trace_names` names the columns that `advance` returns, and includes
        "log_likelihood". `data` holds the numeric arrays by which `warm_start`
        recognises X and y. `bytes_per_draw` is the storage that each draw adds.
        """
        self._check_memory(bytes_per_draw + _BYTES_PER_TRACE_VALUE * len(trace_names))
        run = describe_run(self.get_params(deep=False), checksum(*data))
        if hasattr(self, "_resume_"):
            check_same_run(self._resume_["run"], run)
            checkpoints = self._earlier_checkpoints(trace_names)
        else:
            rng = as_generator(self.random_state)
            checkpoints = new_checkpoints(rng, self.n_chains)
            self._prediction_seed_ = int(rng.integers(2**63))
        finished: list[Any] = run_chains(
            open_chain,
            Schedule(int(self.n_warmup), int(self.n_draws)),
            checkpoints,
            n_jobs=self.n_jobs,
            title=type(self).__name__ if self.verbose else None,
        )
        self._draws_ = [chain.saved.draws for chain in finished]
        self._traces_ = {
            name: np.array([chain.traces[:, column] for chain in finished])
            for column, name in enumerate(trace_names)
        }
        self._resume_ = {
            "run": run,
            "generator_states": [chain.generator_state for chain in finished],
            "states": [chain.saved.state for chain in finished],
        }
        self.diagnostics_ = {k: diagnose(v) for k, v in self._traces_.items()}
        return self._resume_["states"]

    def _check_memory(self, bytes_per_draw: float) -> None:
        most_draws = int(MAX_DRAW_BYTES // bytes_per_draw)
        if int(self.n_chains) * int(self.n_draws) > most_draws:
            raise ValueError(
                f"n_chains={self.n_chains} times n_draws={self.n_draws} would take "
                f"more memory than the limit of {MAX_DRAW_BYTES / 2**30:g} GiB. Keep "
                f"their product at or below {most_draws}."
            )

    def _earlier_checkpoints(self, trace_names: Sequence[str]) -> list[Checkpoint]:
        traces = np.stack([self._traces_[name] for name in trace_names], axis=-1)
        if self.n_draws < traces.shape[1]:
            raise ValueError(
                f"With warm_start, n_draws is the new total for each chain: it must "
                f"be at least {traces.shape[1]}; got {self.n_draws}."
            )
        saved = map(SavedChain, self._resume_["states"], self._draws_)
        return list(map(Checkpoint, self._resume_["generator_states"], saved, traces))

    def predict_log_proba(self, X: Matrix) -> FloatArray:
        with single_threaded_blas():
            return super().predict_log_proba(X)

    predict_log_proba.__doc__ = BaseClassifier.predict_log_proba.__doc__

    def predict_interval(self, X: Matrix, level: float = 0.9) -> FloatArray:
        """Return central credible limits of each class probability.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows to classify.
        level : float, default=0.9
            Posterior probability between the limits.

        Returns
        -------
        limits : ndarray of shape (n_samples, n_classes, 2)
            Lower and upper limits, from all stored draws.
        """
        check_is_fitted(self)
        quantiles = check_level(level)
        X = self._check_features(X, reset=False)
        if sparse.issparse(X):
            X = X.tocsr()  # Or each batch of rows would read the whole matrix.
        n_samples, n_classes = X.shape[0], len(self.classes_)
        values_per_row = n_classes * self._traces_["log_likelihood"].size
        batch_size = max(1, _INTERVAL_BATCH_VALUES // values_per_row)
        limits = np.empty((n_samples, n_classes, 2))
        with single_threaded_blas():
            for rows in gen_batches(n_samples, batch_size):
                draws = self._proba_draws(X[rows])
                limits[rows] = np.moveaxis(np.quantile(draws, quantiles, axis=2), 0, 2)
        return limits

    def to_arviz(self) -> Any:
        """Return the traces of the scalar summaries, for ArviZ's plots.

        Returns
        -------
        traces : xarray.DataTree
            Its ``posterior`` group has a variable for each key of ``diagnostics_``,
            with dimensions ``chain`` and ``draw``. ArviZ before 1.0 makes this an
            ``InferenceData``.
        """
        check_is_fitted(self)
        arviz = import_optional("arviz", extra="arviz", needed_by="to_arviz")
        posterior = {name: trace.copy() for name, trace in self._traces_.items()}
        if arviz.__version__.startswith("0."):
            return arviz.convert_to_inference_data(posterior)
        return arviz.from_dict({"posterior": posterior})
