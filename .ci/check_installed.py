"""Check an installed copy: it has its types, and the README's samples run on it."""

import doctest
import sys
from pathlib import Path

import sklearn_bayes_hd

checkout = Path(__file__).resolve().parents[1]
sources = checkout / "sklearn_bayes_hd"
installed = Path(sklearn_bayes_hd.__file__).resolve().parent
if installed == sources:
    sys.exit("Python imports the checkout, and not an installed copy.")

types = [Path("py.typed"), *(s.relative_to(sources) for s in sources.rglob("*.pyi"))]
if missing := [str(name) for name in types if not (installed / name).exists()]:
    sys.exit(f"The installed package lacks {', '.join(missing)}.")

samples = doctest.testfile(
    str(checkout / "README.rst"),
    module_relative=False,
    optionflags=doctest.ELLIPSIS,  # as under pytest
    encoding="utf-8",
)
if samples.failed or not samples.attempted:
    sys.exit(f"README.rst has {samples.attempted} samples, and {samples.failed} fail.")
