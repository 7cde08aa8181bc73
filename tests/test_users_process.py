"""The package leaves the user's process as it found it, and runs wherever Python does."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cpp_solver.solvers.semidefinite.admm import one_blas_thread
from tests.programs import ROOT, run_python

pytestmark = pytest.mark.slow

OWN_NUMBA_CODE = """
import numba, numpy as np
from numba.experimental import jitclass
from cpp_solver import solve

@jitclass([("value", numba.int64)])
class Box:
    def __init__(self, value):
        self.value = value

@numba.njit(parallel=True)
def total(values):
    return (values + 1).sum()

generated = {}
exec("def twice(value): return 2 * value", generated)
print(Box(3).value, total(np.arange(3)), numba.njit(generated["twice"])(4))
"""
INTERPRETED = """
import cpp_solver as cpp
from tests.problems import planar, signed

for matrix, options in (
    (signed(9), {"certificate": "proof"}),
    (signed(8), {"min_size": 3, "method": "branch-and-price"}),
    (planar(9), {"criterion": "p-median", "n_clusters": 3}),
    (planar(8), {"criterion": "k-means", "n_clusters": 2}),
    (planar(8), {"criterion": "diameter", "n_clusters": 3, "balanced": True}),
):
    result = cpp.solve(matrix, **options)
    print(result.status, round(result.objective, 6))
print(cpp.verify(signed(9), "proof").valid)
"""
WITH_WORKERS = """
import os
from tests.switches import counting
from tests.long_runs import SENT, waiting_for_workers
from tests.tree.large_trees import solve

before = dict(os.environ)
with waiting_for_workers(), counting() as counts:
    status = solve(workers=2).status
print(status, counts[SENT] > 0, os.environ == before)
"""


def test_the_users_own_numba_code_compiles(tmp_path):
    assert run_python(OWN_NUMBA_CODE, tmp_path) == "3 6 8\n"


def test_it_gives_the_same_answers_without_the_compiler(tmp_path):
    interpreted = run_python(INTERPRETED, tmp_path, NUMBA_DISABLE_JIT="1")
    assert interpreted == run_python(INTERPRETED, tmp_path) and interpreted.count("optimal") == 5


def lay_traps(folder):
    for name in ("random", "signal", "threading", "pickle", "loky", "multiprocessing", "click"):
        (folder / f"{name}.py").write_text(f"open('ran {name}', 'w')")


def test_no_worker_imports_from_the_current_folder(tmp_path):
    lay_traps(tmp_path)
    assert run_python(WITH_WORKERS, tmp_path) == "optimal True True\n"
    assert not list(tmp_path.glob("ran *"))


def test_nor_does_the_package_when_run_as_a_module(tmp_path):
    lay_traps(tmp_path)
    command, environment = [sys.executable, "-m", "cpp_solver", "--help"], {"PYTHONPATH": ROOT}
    subprocess.run(command, cwd=tmp_path, env=os.environ | environment, check=True)
    assert not list(tmp_path.glob("ran *"))


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_overlapping_solves_give_blas_its_threads_back():
    second_has_begun, first_has_ended = Event(), Event()

    def second():
        with one_blas_thread():
            second_has_begun.set()
            first_has_ended.wait(10)

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as thread:
        before = blas_threads()
        with one_blas_thread():
            ended = thread.submit(second)
            assert second_has_begun.wait(10) and 1 in blas_threads()
        first_has_ended.set()
        ended.result()
        assert blas_threads() == before
