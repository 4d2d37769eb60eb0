"""Builds every Cython kernel, and bundles the examples. Everything else is declared in pyproject.toml."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = bool(os.environ.get("WHYSO_CHECK_BOUNDS"))
BUNDLED = Path("src/whyso/apps/cli/bundled")

shutil.rmtree(BUNDLED, ignore_errors=True)
shutil.copytree("examples", BUNDLED)

kernels = [
    Extension(
        ".".join(path.relative_to("src").with_suffix("").parts),
        [path.as_posix()],
        include_dirs=[path.parent.as_posix()],
        define_macros=[("WHYSO_CHECK_BOUNDS", None)] * CHECKED,
        extra_compile_args=[] if sys.platform == "win32" else ["-O3", "-g0"],
    )
    for path in sorted(Path("src").rglob("*.pyx"))
]
directives = {"boundscheck": CHECKED, "initializedcheck": CHECKED, "wraparound": False, "cdivision": True}
setup(
    ext_modules=cythonize(kernels, build_dir="build", compiler_directives=directives, force=CHECKED),
    options={"build_ext": {"parallel": os.cpu_count(), "force": CHECKED}},
)
