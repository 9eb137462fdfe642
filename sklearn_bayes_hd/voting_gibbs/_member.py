"""Voting Gibbs as a member of a pool."""

from dataclasses import dataclass
from typing import Any

from .._base import Training, check_stored_indices
from .._mcmc import Schedule
from .._outcomes import Outcome
from .._typing import FloatArray, Matrix
from ._design import Sources
from ._draws import Draws
from ._jump._estimator import JumpModel

_IN_FOLDS, _AT_LAST = Schedule(20, 32), Schedule(50, 120)


@dataclass(frozen=True)
class SparseMember:
    """A `MemberKind`: one short chain of an estimator with its default priors."""

    estimator: type[JumpModel]
    in_folds: Schedule = _IN_FOLDS
    at_last: Schedule = _AT_LAST
    # Held-out scores understate this member, which gains most from the last rows.
    concentration, n_models = 1.0, 1
    sees_ranks, samples = False, True

    def fit(self, training: Training) -> dict[str, Any]:
        schedule = self.at_last if training.is_final else self.in_folds
        return self.estimator()._short_run(training.rows, schedule, training.seed)

    def scores(self, state: Any, X: Matrix, outcome: type[Outcome]) -> FloatArray:
        return self.estimator._mean_scores(*_posterior(state), X)[None]

    def score_draws(self, state: Any, X: Matrix) -> FloatArray:
        """Return the scores of checked rows, by output, row and draw."""
        return self.estimator._score_draws(*_posterior(state), X)

    def terms(self, state: Any, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        return self.estimator._mean_terms(*_posterior(state), row).by_feature[None]

    def importances(self, state: Any, n_features: int) -> FloatArray:
        return state["inclusion"][None]

    def load(self, state: Any, n_features: int) -> dict[str, Any]:
        if "_format_version_" in state:  # Format 2 held the whole estimator.
            state = {
                "draws": state["_draws_"][0],
                "columns": state["_columns_"],
                "inclusion": state["inclusion_probabilities_"],
            }
        check_stored_indices(state["columns"]["source"], "source", below=n_features)
        return state


def _posterior(state: dict[str, Any]) -> tuple[Draws, Sources]:
    columns = Sources(**state["columns"])
    return Draws.from_chains([state["draws"]], len(columns.source)), columns
