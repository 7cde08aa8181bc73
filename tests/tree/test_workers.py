"""Workers only save time: without them a search goes on, and says so. None outlives it."""

import errno
import multiprocessing
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from unittest import mock

import psutil
import pytest

from cpp_solver.core import workers
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.tree import dispatch
from tests.long_runs import waiting_for_workers
from tests.programs import start_python
from tests.tree.large_trees import optimum, solve

pytestmark = pytest.mark.slow

ORPHANING = """
import os, time
from cpp_solver.core.workers import WorkerPool

with WorkerPool(2) as pool:
    pool.submit(exec, "import os; os.getppid = lambda was=os.getppid(): was").result()  # Windows
    print(pool.submit(os.getpid).result(), pool._folder, flush=True)
    time.sleep(60)
"""


def soon(condition):
    end = time.monotonic() + 20
    while not condition() and time.monotonic() < end:
        time.sleep(0.02)
    return condition()


def solve_with_workers(**options):
    with waiting_for_workers():
        result = solve(**options)
    assert (result.status, result.objective) == ("optimal", optimum())
    return result.message


def test_without_shared_memory_it_goes_on_alone():
    read_only = OSError(errno.EROFS, "Read-only file system")
    with mock.patch("loky.backend.synchronize.SemLock.__init__", side_effect=read_only):
        assert "in one process" in solve_with_workers(workers=2)


def test_without_a_temporary_folder_it_goes_on_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert "in one process" in solve_with_workers(workers=2)


def test_inside_a_pool_it_goes_on_alone():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert "in one process" in pool.apply(solve_with_workers, kwds={"workers": 2})


def test_a_worker_ends_with_its_parent(tmp_path):
    with start_python(ORPHANING, tmp_path) as parent:
        number, folder = parent.stdout.readline().strip().split(maxsplit=1)
        worker = psutil.Process(int(number))
        parent.kill()
        assert soon(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert not (tmp_path / folder).exists()


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    cluster = distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp://", **settings)
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def test_it_goes_on_here_when_the_only_dask_worker_is_lost(client, monkeypatch):
    sent = []

    def lose_it():
        sent.append(True)
        if len(sent) == 2:
            client.sync(client.cluster.workers[0].close)
            monkeypatch.setattr("tests.long_runs.wait", lambda futures: None)

    with waiting_for_workers(lose_it):
        result = solve(scheduler=client, time_limit=30)
    assert (result.status, result.objective) == ("optimal", optimum())
    assert "went on here" in result.message


@pytest.mark.parametrize(
    ("name", "ours", "said"),
    [("__version__", "0.0.1", "and not 0.0.1"), ("source_digest", str, "another version")],
)
def test_a_dask_worker_with_other_code_is_reported(client, monkeypatch, name, ours, said):
    monkeypatch.setattr(workers, name, ours)
    assert said in solve_with_workers(scheduler=client, workers=1)


def test_a_dask_worker_without_the_package_is_reported(client):
    with mock.patch("importlib.util.find_spec", lambda name: None):
        pool = workers.WorkerPool(1, client, notes := [])
        pool.check_cluster()
    assert pool.client is None and "lacks the package" in notes[0]


at_work = []


def work_until_stopped(shared_data, task, context):
    budget = context.budget
    is_on_dask = "Dask" in current_thread().name
    if is_on_dask and budget.seconds > dispatch.REHEARSAL_SECONDS:
        at_work.append(task)
        while budget.remains():
            time.sleep(0.01)
        at_work.remove(task)


def test_ctrl_c_stops_the_dask_worker_too(client):
    budget, job = Budget(60), dispatch.Job(work_until_stopped, None)

    def interrupt():
        had_begun, budget.interrupted = soon(lambda: bool(at_work)), True
        return had_begun

    with workers.worker_pool(1, client, notes := []) as pool, ThreadPoolExecutor(1) as thread:
        had_begun = thread.submit(interrupt)
        dispatch.work_through(
            job, lambda: "task", lambda task, result: True, Context(budget, workers=pool)
        )
    assert not notes
    assert had_begun.result() and soon(lambda: not at_work)
