"""The names of features and classes, as a figure shows them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._input import coding_of, column_labels, design_names, position_of_label
from .._wrapped import unwrap

# The most characters of a feature's name, and of a class's.
_LONGEST, SHORT = 32, 20
_GAP = "\N{HORIZONTAL ELLIPSIS}"


def checked_names(names: ArrayLike | None, n_features: int) -> NDArray[Any]:
    """Return one name for each feature, making up "x0", "x1" and so on for None."""
    if names is None:
        return np.array([f"x{j}" for j in range(n_features)], dtype=object)
    if np.shape(names) != (n_features,):
        raise ValueError(
            f"feature_names must hold {n_features} names, one for each feature; got "
            f"{np.size(names)}."
        )
    return np.array([str(name) for name in np.asarray(names)], dtype=object)


def names_of(estimator: Any, given: ArrayLike | None) -> NDArray[Any]:
    """Return the given names, or those that reach the model through a pipeline."""
    model, earlier_steps = unwrap(estimator)
    if given is None and not hasattr(model, "feature_names_in_"):
        try:
            for step in earlier_steps:
                given = step.get_feature_names_out(given)
        except AttributeError:  # This step cannot name what it makes.
            given = None
    names = column_labels(model) if given is None else given
    return checked_names(names, model.n_features_in_)


def renamed(labels: ArrayLike, estimator: Any, given: ArrayLike | None) -> NDArray[Any]:
    """Return the feature names of a model's table as `names_of` has them."""
    model = unwrap(estimator)[0]
    names = coding_of(model).names(names_of(estimator, given).tolist())
    name_of = dict(zip(design_names(model), names, strict=True))
    return np.array([name_of[label] for label in np.asarray(labels)], dtype=object)


def shortened(names: Iterable[Any], longest: int = _LONGEST) -> list[str]:
    """Cut out the middle of long names, but for a part that tells them apart.

    Most is kept of the end, which is the most specific part of a taxon or a path.
    """
    # No figure can hold a control character.
    texts = ["".join(c if c.isprintable() else " " for c in str(n)) for n in names]
    head = longest // 4

    def cut(text: str, start: int | None = None) -> str:
        if len(text) <= longest:
            return text
        if start is None:
            return text[:head] + _GAP + text[head + 1 - longest :]
        return _GAP.join([text[:head], text[start:][: 2 * head - 2], text[-head:]])

    labels = {text: cut(text) for text in texts}
    for clashing in _clashes(labels):
        is_shared = [len({*letters}) == 1 for letters in zip(*clashing, strict=False)]
        start = max(head, [*is_shared, False].index(False) - head)
        labels |= {text: cut(text, start) for text in clashing}
    for clashing in _clashes(labels):
        labels |= {text: f"{labels[text]} [{k}]" for k, text in enumerate(clashing, 1)}
    return [labels[text] for text in texts]


def _clashes(labels: dict[str, str]) -> list[list[str]]:
    """Return each group of names that have one label."""
    groups: dict[str, list[str]] = {}
    for text, label in labels.items():
        groups.setdefault(label, []).append(text)
    return [group for group in groups.values() if len(group) > 1]


def case_and_control(model: Any, pos_label: Any) -> tuple[Any, Any, int]:
    """Return the two classes, and the sign that makes log odds those of the case.

    Both are None unless the model has two classes.
    """
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    if len(classes) == 2:
        k = 1 if pos_label is None else position_of_label(pos_label, classes)
        return classes[k], classes[1 - k], 2 * k - 1
    if pos_label is not None:
        raise ValueError(f"pos_label needs a model of two classes, not of {classes}.")
    return None, None, 1


def comparison(case: Any, control: Any) -> str:
    """Name a class, and the one that it is compared with unless that is None."""
    named = [case] if control is None else [case, control]
    return " against ".join(shortened(named, SHORT))
