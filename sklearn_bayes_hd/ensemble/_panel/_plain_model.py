"""A panel's formula as an estimator that needs only scikit-learn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from ..._input import GAP, Coding
from ..._typing import FloatArray

# What `str` makes of a gap in the tables of pandas, polars and pyarrow
_GAPS = ["None", "nan", "<NA>", ""]


def plain_model(
    model: Any,
    coef: FloatArray,
    intercept: Any,
    coding: Coding,
    means: FloatArray,
    names: NDArray[Any] | None,
) -> Any:
    """Give a linear model a formula of the design, and a step that codes any levels."""
    if not coding.positions:
        model.coef_, model.intercept_ = coef, intercept
        model.n_features_in_ = coding.n_inputs
        if names is not None:
            model.feature_names_in_ = names
        return model
    numeric = np.setdiff1d(np.arange(coding.n_inputs), coding.positions).tolist()
    parts, categories = [coef[..., numeric]], []
    for levels, columns in zip(coding.levels, coding.dummies(), strict=True):
        if GAP in levels and (clashes := {*levels} & {*_GAPS}):
            raise ValueError(
                f"scikit-learn cannot tell the level {min(clashes)!r} from a gap. "
                "Rename it, and fit again."
            )
        # Centred effects give an unknown level, whose dummies are all 0, the mean.
        usual = coef[..., columns] @ means[columns]
        effects = np.insert(coef[..., columns], 0, 0, axis=-1) - usual[..., None]
        spelled = {s: k for k, level in enumerate(levels) for s in _spellings(level)}
        categories.append(list(spelled))
        parts.append(effects[..., list(spelled.values())])
        intercept = intercept + usual
    model.coef_, model.intercept_ = np.concatenate(parts, axis=-1), intercept
    model.n_features_in_ = model.coef_.shape[-1]
    as_numbers = FunctionTransformer(np.asarray, kw_args={"dtype": "float64"})
    as_dummies = make_pipeline(
        FunctionTransformer(np.asarray, kw_args={"dtype": "str"}),
        FunctionTransformer(np.char.strip),
        OneHotEncoder(
            categories=categories, handle_unknown="ignore", sparse_output=False
        ),
    )
    steps = [("numbers", as_numbers, numeric), ("levels", as_dummies, coding.positions)]
    coder = ColumnTransformer(steps, verbose_feature_names_out=False)
    coder.fit(np.zeros((1, coding.n_inputs), dtype=object))
    if names is not None:
        coder.feature_names_in_ = names
    return make_pipeline(coder, model)


def _spellings(level: str) -> list[str]:
    if level == GAP:
        return _GAPS
    if level in ("True", "False"):
        return [level, level.upper(), level.lower()]
    return [level, f"{level}.0"] if level.removeprefix("-").isdecimal() else [level]
