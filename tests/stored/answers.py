"""The numbers that a fit gives, which a later release must give too."""

import numpy as np

OF_ROWS = ["predict_proba", "predict_survival", "predict_incidence", "predict_interval"]
OF_THE_FIT = ["get_support", "coef_interval"]


def answers_of(model, X):
    """Return the numeric results of a fit's methods and public attributes, by name."""
    times = [[1.5, 3]] if hasattr(model, "predict_survival") else []
    answers = {
        name: getattr(model, name)(X, *times)
        for name in OF_ROWS
        if hasattr(model, name)
    }
    answers |= {
        name: getattr(model, name)() for name in OF_THE_FIT if hasattr(model, name)
    }
    if hasattr(model, "top_patterns"):
        answers["top_patterns"] = model.top_patterns()["effect"]
    if getattr(model, "structure", None) == "all":
        answers["pattern_effect"] = model.pattern_effect({0: 0.5, 1: -3})
    if not hasattr(model, "predict_proba"):
        answers["predict"] = model.predict(X)
    for name in dir(model):
        if name.endswith("_") and not name.startswith("_"):
            value = getattr(model, name, None)
            if isinstance(value, np.ndarray | int | float):
                answers[name] = value
    arrays = {name: np.asarray(value) for name, value in answers.items()}
    return {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}
