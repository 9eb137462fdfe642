"""The rival that ``against="covariates"`` stands for."""

from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._competing_risks import CompetingRisks
from .._input import as_frame, chosen_columns, unannotated
from .._memory import batches
from .._scoring import ObservedClasses, ObservedNumbers
from .._typing import BoolArray, FloatArray, Matrix
from .._warnings import muted
from .._wrapped import take_rows, transformed, unwrap
from ..ensemble import AutoBayesClassifier, AutoBayesSurvival
from ..voting_gibbs import VotingGibbsRegressor
from ._question import Question


def covariate_columns(fitted: Any, X: Matrix) -> Matrix:
    """Return the covariates as they reach the model inside, in their own container."""
    _, X, is_covariate = _locate(fitted, X)
    positions = np.flatnonzero(is_covariate).tolist()
    if (frame := as_frame(X)) is not None:
        return frame[:, positions].to_native()
    X = unannotated(X)
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, positions, axis=1)


def covariate_model(fitted: Any, question: Question, n_columns: int, seed: int) -> Any:
    """Return an estimator for the `covariate_columns` alone."""
    options: dict[str, Any] = {
        "always_include": [True] * n_columns,
        "random_state": seed,
    }
    model = unwrap(fitted)[0]
    if isinstance(question.observed, ObservedNumbers):
        return VotingGibbsRegressor(**options)
    if isinstance(question.observed, ObservedClasses):
        prior = model.get_params().get("class_prior")
        return AutoBayesClassifier(**options, class_prior=prior)
    alone = AutoBayesSurvival(**options)
    return CompetingRisks(alone) if isinstance(model, CompetingRisks) else alone


def predictions_from_covariates(
    fitted: Any, X: Matrix, question: Question
) -> FloatArray:
    """Return a fitted model's predictions when no other feature is known."""
    model, X, is_covariate = _locate(fitted, X)
    X = unannotated(X) if as_frame(X) is None else X
    rows, parts = np.arange(len(question.patients)), []
    with muted():
        for batch in batches(len(rows), len(is_covariate)):
            blanked = _blanked(take_rows(X, rows[batch]), is_covariate)
            parts.append(question.predictions(model, blanked))
    return np.vstack(parts)


def _locate(fitted: Any, X: Matrix) -> tuple[Any, Matrix, BoolArray]:
    """Return the model inside, X as it gets it, and a mask of its covariates."""
    model, steps = unwrap(fitted)
    owner = model.estimators_[0] if isinstance(model, CompetingRisks) else model
    if getattr(owner, "always_include", None) is not None:
        is_covariate = chosen_columns(owner, "always_include")
        if is_covariate.any():
            return model, transformed(steps, X), is_covariate
    raise ValueError(
        f"against='covariates' needs a model with always_include, which this "
        f"{type(owner).__name__} lacks. Pass a model of the covariates as against."
    )


def _blanked(X: Matrix, is_kept: BoolArray) -> Matrix:
    if (frame := as_frame(X)) is None:
        return np.where(is_kept, X.toarray() if sparse.issparse(X) else X, np.nan)
    if hasattr(X, "iloc"):
        return X.loc[:, is_kept].reindex(columns=X.columns)
    gaps = nw.lit(np.nan)
    others = (
        name for name, kept in zip(frame.columns, is_kept, strict=True) if not kept
    )
    return frame.with_columns(**dict.fromkeys(others, gaps)).to_native()
