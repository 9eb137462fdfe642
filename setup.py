"""Compile the Cython kernels. All other settings are in pyproject.toml."""

import os
import sys
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGE = Path("sklearn_bayes_hd")
# Memoryview support is compiled once, into this module, and not into every kernel.
SHARED_UTILITY = "sklearn_bayes_hd._cyutility"
BOUNDS_CHECKS = os.environ.get("SKLEARN_BAYES_HD_BOUNDS_CHECKS") == "1"

if sys.platform == "win32":
    flags = []
elif BOUNDS_CHECKS:
    flags = ["-O1", "-g"]
else:
    # Neither -fno flag changes a result; both let loops with comparisons vectorize.
    flags = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]

kernels = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        depends=[header.as_posix() for header in PACKAGE.rglob("*.h")],
        include_dirs=[np.get_include(), PACKAGE.as_posix()],
        library_dirs=[str(Path(np.__file__).parent / "random" / "lib")],
        libraries=["npyrandom"] if sys.platform == "win32" else ["npyrandom", "m"],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=flags,
    )
    for source in sorted(PACKAGE.rglob("*.pyx"))
]
shared_utility = Extension(
    SHARED_UTILITY, [f"{PACKAGE}/_cyutility.c"], extra_compile_args=flags
)

setup(
    ext_modules=cythonize(
        [*kernels, shared_utility],
        shared_utility_qualified_name=SHARED_UTILITY,
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "boundscheck": BOUNDS_CHECKS,
            "initializedcheck": BOUNDS_CHECKS,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
