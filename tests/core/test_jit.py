"""An upgrade in place leaves Numba's cache behind, and none of it may run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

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
from cpp_solver.inner import STATE
from cpp_solver.outer import outer

print(outer(0), outer.stats.cache_hits.total())
outer(STATE)
"""


def test_an_upgrade_of_one_file_renews_the_kernels_of_the_others(tmp_path):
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

    install(1)
    assert python("-c", RUN) == ["1", "0"]
    assert python("-c", RUN) == ["1", "1"]
    install(22)
    assert any(prefix.rglob("outer.*.nbc"))
    assert python("-c", RUN) == ["22", "0"]
