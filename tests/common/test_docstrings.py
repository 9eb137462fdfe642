"""Public docstrings follow numpydoc, and say what the code takes and sets."""

import inspect
import pkgutil
import re
from importlib import import_module

import pandas as pd
import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import sklearn_bayes_hd

from .estimators import ALL, fit_to, for_each, make_data, quick, short_chains

# An extended summary, See Also and Examples are optional; the summary starts on the
# line of the quotes; a returned value may have a name.
MATTERS_OF_STYLE = {"ES01", "SA01", "EX01", "GL01", "GL02", "RT02"}


def is_ours(item):
    return str(getattr(item, "__module__", "")).startswith(sklearn_bayes_hd.__name__)


def public_objects():
    """Return each public function, class and method, by its first public path."""
    package = sklearn_bayes_hd.__name__
    submodules = pkgutil.iter_modules(sklearn_bayes_hd.__path__)
    paths = {}
    for module in [package, *(f"{package}.{m.name}" for m in submodules)]:
        if "._" in module:
            continue
        for name in import_module(module).__all__:
            item = getattr(import_module(module), name)
            if callable(item):
                paths.setdefault(item, f"{module}.{name}")
            if inspect.isclass(item):
                for method_name, method in inspect.getmembers(item, inspect.isroutine):
                    if is_ours(method) and not method_name.startswith("_"):
                        paths.setdefault(method, f"{module}.{name}.{method_name}")
    return {path: item for item, path in paths.items()}


PUBLIC = public_objects()


@pytest.mark.parametrize("path", PUBLIC)
def test_docstring_follows_numpydoc(path):
    errors = validate(path)["errors"]
    assert [error for error in errors if error[0] not in MATTERS_OF_STYLE] == []


@pytest.mark.parametrize("path", PUBLIC)
def test_documented_defaults_are_the_real_ones(path):
    real = {
        name: parameter.default
        for name, parameter in inspect.signature(PUBLIC[path]).parameters.items()
        if parameter.default is not parameter.empty
    }
    documented = {
        name: eval(default[1], {})
        for entry in NumpyDocString(inspect.getdoc(PUBLIC[path]))["Parameters"]
        if (default := re.search("default=(.+)", entry.type))
        for name in entry.name.split(", ")
    }
    assert documented == real


@short_chains
@for_each(ALL)
def test_documented_attributes_are_the_fitted_ones(Estimator):
    X, y = make_data()
    by_row = {"cohorts": X[:, 4] > 0} if hasattr(Estimator, "for_cohort") else {}
    model = fit_to(quick(Estimator), pd.DataFrame(X).add_prefix("gene"), y, **by_row)
    fitted = {
        name
        for name in dir(model)
        if name.endswith("_") and not name.startswith("_") and hasattr(model, name)
    }
    documented = NumpyDocString(inspect.getdoc(Estimator))["Attributes"]
    assert {entry.name for entry in documented} == fitted
