"""What an ensemble may ask of the models that it is built from."""

from typing import Any, NamedTuple, Protocol

from .._input import forget_column_names
from .._outcomes import Outcome
from .._rows import Rows
from .._typing import FloatArray, Matrix
from ._base_model import BaseModel


class Training(NamedTuple):
    """The rows of an inner fold, or if `is_final` all `n_rows` of the fit."""

    rows: Rows
    seed: int
    is_final: bool
    n_rows: int


class MemberKind(Protocol):
    """A method with its settings, as a pool uses it.

    It fits one model or several, each of which gets a weight. Its state is plain
    arrays, lists and dicts, so that a stored pool names no class but its own.
    """

    @property
    def concentration(self) -> float:
        """Each model's parameter in the Dirichlet prior of the pool's shares.

        Infinity gives it a slope of its own in place of a share.
        """

    @property
    def n_models(self) -> int:
        """The number of models that `fit` makes."""

    @property
    def sees_ranks(self) -> bool:
        """Whether it is given the columns' ranks in place of their values."""

    @property
    def samples(self) -> bool:
        """Whether it runs a chain. It then has `score_draws`, and is not "fast"."""

    def fit(self, training: Training) -> Any:
        """Return the fitted state."""

    def scores(self, state: Any, X: Matrix, outcome: type[Outcome]) -> FloatArray:
        """Return the scores of checked rows, by model, output and row."""

    def terms(self, state: Any, row: FloatArray, outcome: type[Outcome]) -> FloatArray:
        """Return what a row adds to the scores of NaN, by model, output and feature."""

    def importances(self, state: Any, n_features: int) -> FloatArray:
        """Return sizes that are free of units, by model and feature."""

    def load(self, state: Any, n_features: int) -> Any:
        """Return stored state in today's format. Raise if it is damaged."""


class Teacher(NamedTuple):
    """A fitted model as a panel imitates it.

    `model` predicts for the population of its training rows, and `shift` is what the
    original adds to its scores. `held_out` is from `BaseModel._held_out_means`.
    """

    model: BaseModel
    shift: FloatArray | float
    held_out: FloatArray | None


def as_teacher(model: BaseModel, rows: Rows | None) -> Teacher:
    """Return a view of the model, for a panel of these rows.

    It then asks for no column names. None stands for rows that a pipeline changes.
    """
    shift, adaptation = model._log_prior_ratio_, model._adaptation_
    if adaptation:
        shift = adaptation["log_prior_ratio"]
        adaptation = adaptation | {"log_prior_ratio": 0.0}
    # Centred rows have no batch effects left to adapt to.
    if rows is not None and rows.centring is not None:
        adaptation = None
    view = model._with(
        _log_prior_ratio_=0 * model._log_prior_ratio_, _adaptation_=adaptation
    )
    if rows is None:
        return Teacher(view, shift, None)
    forget_column_names(view, model._width)
    return Teacher(view, shift, model._held_out_means(rows))
