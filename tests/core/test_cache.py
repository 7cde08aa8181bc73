import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from numba.extending import is_jitted

import cpp_solver as cpp
from cpp_solver.core import compiler
from cpp_solver.proof.checker import searches
from tests.problems import signed
from tests.programs import run_python

pytestmark = pytest.mark.slow

DOUBLING = """
import sys
from cpp_solver.core.jit import kernel

@kernel
def doubled(number):
    return 2 * number

print(doubled(eval(sys.argv[1])), doubled.stats.cache_misses.total())
"""


def test_processes_that_start_together_compile_each_signature_once(tmp_path):
    (script := tmp_path / "doubling.py").write_text(DOUBLING)
    folders = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[2])}
    settings = {"env": os.environ | folders, "stdout": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([sys.executable, script, n], **settings) for n in ("1", "1", "1.5")]
    assert sorted(each.communicate()[0] for each in started) == ["2 0\n", "2 1\n", "3.0 1\n"]


def test_a_damaged_file_is_compiled_again(tmp_path):
    (tmp_path / "doubling.py").write_text(DOUBLING)
    program = "import runpy, sys; sys.argv.append('1'); runpy.run_path('doubling.py')"
    run = partial(run_python, program, tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    assert [run(), run()] == ["2 1\n", "2 0\n"]
    (file,) = tmp_path.rglob("*.nbc")
    whole = file.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for damaged in (b"", whole[: len(whole) // 2], flipped):
        file.write_bytes(damaged)
        assert run() == "2 1\n"
    assert run() == "2 0\n"


def test_no_kernel_is_left_to_numbas_own_cache(tmp_path):
    """That one fails on a damaged file. The checker compiles its kernels by itself."""
    cpp.solve(signed(9), min_size=3, certificate=tmp_path / "proof")
    assert cpp.verify(signed(9), tmp_path / "proof").valid
    modules = [module for name, module in sys.modules.items() if name.startswith("cpp_solver.")]
    kernels = [each for module in modules for each in vars(module).values() if is_jitted(each)]
    files = {type(kernel._cache._cache_file) for kernel in kernels if kernel._cache.cache_path}
    assert files == {compiler._Files} and searches.by_count._cache.cache_path
