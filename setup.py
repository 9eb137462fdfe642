"""Compile the Cython kernels. All other settings are in pyproject.toml."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

PACKAGE = Path("sklearn_bayes_hd")
# Memoryview support is compiled once, into this module, and not into every kernel.
SHARED_UTILITY = "sklearn_bayes_hd._cyutility"
BOUNDS_CHECKS = os.environ.get("SKLEARN_BAYES_HD_BOUNDS_CHECKS") == "1"
# For a second environment of one Python, where a checkout's kernels are built already.
REUSE_KERNELS = os.environ.get("SKLEARN_BAYES_HD_REUSE_KERNELS") == "1"

DISPATCH_PROBE = """
#include "_numerics/_vector_math.h"
int main(void) { double x = 0; bhd_exp_in_place(&x, 1); return x != 1; }
"""
# These break the vector exp, and linking with them flushes subnormals in the process.
FAST_MATH = {"-ffast-math", "-Ofast", "-funsafe-math-optimizations"}

if sys.platform == "win32":
    flags = ["/fp:precise"]
else:
    flags = ["-O1", "-g"] if BOUNDS_CHECKS else ["-O3", "-g0"]
    # A kernel uses only some of the functions in the headers that it includes.
    flags += ["-fno-fast-math", "-Wno-unused-function"]
    # These change no result, and let loops with comparisons vectorize.
    flags += ["-fno-math-errno", "-fno-trapping-math"]


class BuildKernels(build_ext):
    """Undo a user's fast math, and dispatch by processor where the toolchain can."""

    def build_extensions(self):
        if self.compiler.compiler_type == "unix":
            for command in (self.compiler.compiler_so, self.compiler.linker_so):
                command[:] = [word for word in command if word not in FAST_MATH]
            if not BOUNDS_CHECKS and self.can_dispatch():
                for extension in self.extensions:
                    extension.define_macros.append(("BHD_CAN_DISPATCH", "1"))
        super().build_extensions()

    def can_dispatch(self):
        """Tell whether the toolchain links a function built for several processors."""
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(DISPATCH_PROBE)
            try:
                objects = self.compiler.compile(
                    [str(source)],
                    output_dir=folder,
                    macros=[("BHD_CAN_DISPATCH", "1")],
                    include_dirs=[PACKAGE.as_posix()],
                    extra_postargs=[*flags, "-Werror=attributes"],
                )
                self.compiler.link_executable(objects, "probe", output_dir=folder)
            except (CompileError, LinkError):
                return False
        return True


# The tests have kernels of their own, which only a build in a checkout needs.
is_in_place = not {"editable_wheel", "--inplace"}.isdisjoint(sys.argv)
folders = [PACKAGE, Path("tests")] if is_in_place else [PACKAGE]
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
    for folder in folders
    for source in sorted(folder.rglob("*.pyx"))
]
shared_utility = Extension(
    SHARED_UTILITY, [f"{PACKAGE}/_cyutility.c"], extra_compile_args=flags
)
# A worker that is not forked would run this file again.
can_fork = multiprocessing.get_start_method() == "fork"

setup(
    ext_modules=cythonize(
        [] if REUSE_KERNELS and is_in_place else [*kernels, shared_utility],
        nthreads=os.cpu_count() if can_fork else 0,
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
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
