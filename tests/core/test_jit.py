"""An upgrade in place leaves Numba's cache behind, and none of it may run."""

import ast
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.programs import run_python

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
KERNELS = """
from cpp_solver.core.jit import kernel
from cpp_solver.inner import constant

@kernel
def outer(state):
    return constant()
"""
INLINED = """
from collections import namedtuple
from cpp_solver.core.jit import inner_kernel

# The cache names the types of a kernel's arguments, and the upgrade renames this one.
State{0} = namedtuple("State{0}", "value")
STATE = State{0}(0)

@inner_kernel
def constant():
    return {0}
"""
RUN = """
import numba
numba.__version__ = {version}
from cpp_solver.inner import STATE
from cpp_solver.outer import outer

print(outer(0), outer.stats.cache_hits.total())
outer(STATE)
"""
ON_STOCK_NUMBA = """
import sys, numba
numba.__version__ = "9.0.0"
import cpp_solver as cpp
from tests import brute_force
from tests.problems import planar

options = {"criterion": "diameter", "n_clusters": 3, "balanced": True}
result = cpp.solve(planar(9), method="enumerate", **options)
is_right = result.objective == brute_force.optimum(planar(9), options)
print(is_right, "cpp_solver.core.compiler" in sys.modules)
"""


@pytest.mark.parametrize("version", ["numba.__version__", "'9.0.0'"])
def test_an_upgrade_renews_the_kernels_that_depend_on_the_change(tmp_path, version):
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    package = source / "cpp_solver"
    shutil.copytree(ROOT / "cpp_solver", package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    (package / "outer.py").write_text(KERNELS)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def python(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    def install(constant):
        (package / "inner.py").write_text(INLINED.format(constant))
        # With `--ignore-installed`, pip removes no copy from the environment that runs the tests.
        offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"
        python(
            "-m", "pip", "install", "-q", "--ignore-installed", *offline, "--prefix", prefix, source
        )
        environment["PYTHONPATH"] = str(next(prefix.rglob("outer.py")).parents[1])

    run = partial(python, "-c", RUN.format(version=version))
    install(1)
    assert run() == ["1", "0"]
    next(prefix.rglob("api.py")).write_text("# No kernel depends on this file.")
    assert run() == ["1", "1"]
    install(22)
    assert any(prefix.rglob("outer.*.nbc"))
    assert run() == ["22", "0"]


def test_the_package_imports_itself_only_in_the_form_that_the_stamp_follows():
    for file in (ROOT / "cpp_solver").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                assert not any(name.name.startswith("cpp_solver") for name in node.names), file
            elif isinstance(node, ast.ImportFrom) and node.module == "cpp_solver":
                is_version = [name.name for name in node.names] == ["__version__"]
                assert is_version or "cli" in file.parts, file  # no kernel imports the command
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, file


def test_an_untested_numba_compiles_without_our_compiler_and_cache(tmp_path):
    assert run_python(ON_STOCK_NUMBA, tmp_path) == "True False\n"
