"""A tree gives the same answer on one core, on several, on Dask, and after a kill."""

import gzip
import multiprocessing
from itertools import count
from unittest import mock

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.core.budget import Budget
from cpp_solver.core.techniques import switched_off
from cpp_solver.tree import frontier, sharing, workers
from tests import brute_force
from tests.claims import check
from tests.problems import random_problem, stopping_at_poll

# Without these, a tree is large and finds its own partitions.
AIDS = (
    "local search",
    "dual ascent",
    "Gomory cuts",
    "2-partition cuts",
    "odd wheel cuts",
    "merging bonds",
)


@pytest.fixture(autouse=True)
def large_trees(monkeypatch):
    monkeypatch.setattr(sharing, "SECONDS_WORK", 0)
    monkeypatch.setattr(sharing, "MIN_NODES", 2)
    with switched_off(AIDS):
        yield


def solve(method="branch-and-cut", **options):
    upper = np.triu(np.random.default_rng(3).choice([-1.0, 1.0], (17, 17)), 1)
    return cpp.solve(upper + upper.T, method=method, **options)


@pytest.fixture(scope="module")
def optimum():
    return solve("enumerate").objective


@pytest.mark.parametrize("method", ["branch-and-cut", "branch-and-price", "semidefinite"])
def test_subtrees_agree_with_the_brute_force(method, monkeypatch):
    monkeypatch.setattr(sharing, "MIN_NODES", 1)
    monkeypatch.setattr(frontier, "MAX_BYTES", 3000)  # so that it dives too
    monkeypatch.setattr(workers, "SHORT_RUN", np.inf)
    for seed in range(40):
        matrix, step, options = random_problem(seed, (7, 8))
        with stopping_at_poll(1e9 if seed % 3 else 5 * seed), switched_off(["column enumeration"]):
            result = cpp.solve(matrix, method=method, workers=2, time_limit=0.3, **options)
        check(result, matrix, step, options, brute_force.optimum(matrix, options))


def test_the_labels_do_not_depend_on_who_did_the_work(monkeypatch, optimum):
    monkeypatch.setattr(workers, "SHORT_RUN", np.inf)
    here = solve(workers=2)
    assert not multiprocessing.active_children()
    done = wait_for_workers(monkeypatch)
    apart = solve(workers=2)
    assert len(done) > 3 and apart.objective == here.objective == optimum
    assert apart.labels.tolist() == here.labels.tolist()
    assert apart.statistics == here.statistics
    assert not multiprocessing.active_children()


def wait_for_workers(monkeypatch, after_each=lambda number: None):
    """Start them at once. The list gains an entry for each result that a worker returns."""
    submit, result, done = workers.Crew.submit, workers.Crew.result, []

    def patient_submit(crew, *arguments):
        while (future := submit(crew, *arguments)) is None:
            crew._ready.result()
        return future

    def counted_result(crew, future):
        if (value := result(crew, future)) is not None:
            done.append(value)
            after_each(len(done))
        return value

    monkeypatch.setattr(workers, "SHORT_RUN", -1)
    monkeypatch.setattr(workers.Crew, "submit", patient_submit)
    monkeypatch.setattr(workers.Crew, "result", counted_result)
    return done


def test_a_lost_worker_loses_no_node(monkeypatch, optimum):
    def kill_one(number):
        if number == 2:
            multiprocessing.active_children()[0].terminate()

    done = wait_for_workers(monkeypatch, kill_one)
    result = solve(workers=2)
    assert len(done) > 2 and (result.status, result.objective) == ("optimal", optimum)


def test_dask_does_the_same_work(monkeypatch, optimum):
    distributed = pytest.importorskip("distributed")
    here, done = solve(workers=2), wait_for_workers(monkeypatch)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp://", **settings
    ) as cluster:
        result = solve(scheduler=cluster.scheduler_address)
    assert len(done) > 3 and (result.status, result.objective) == ("optimal", optimum)
    assert result.labels.tolist() == here.labels.tolist()


@pytest.mark.parametrize("method", ["branch-and-cut", "branch-and-price", "semidefinite"])
def test_a_search_goes_on_from_its_checkpoint(method, tmp_path, optimum):
    bounds = []
    for turn in count():
        with stopping_at_poll(40 * 2**turn):
            result = solve(method, workers=1, checkpoint=tmp_path / "search")
        bounds.append(result.lower_bound)
        if not result.interrupted:
            break
    assert len(bounds) > 1 and bounds == sorted(bounds)
    assert (result.status, result.objective) == ("optimal", optimum)
    again = solve(method, checkpoint=tmp_path / "search")
    assert (again.status, again.statistics["nodes"]) == ("optimal", 0)


def test_little_work_is_repeated(tmp_path):
    with mock.patch.object(Budget, "remains", autospec=True, return_value=True) as remains:
        whole = solve(workers=1).statistics["nodes"]
    polls = remains.call_count // 2
    with stopping_at_poll(polls):
        first = solve(workers=1, checkpoint=tmp_path / "search").statistics["nodes"]
    second = solve(workers=1, checkpoint=tmp_path / "search").statistics["nodes"]
    assert first > whole / 4 and second < whole - first / 2


def test_another_file_is_neither_used_nor_overwritten(tmp_path):
    solve(time_limit=0.01, checkpoint=(path := tmp_path / "search"))
    saved = path.read_bytes()
    for content, options, message in (
        (saved, {"min_size": 2}, "other data"),
        (saved[:-9], {}, "no checkpoint"),
        (b"item,cluster", {}, "no checkpoint"),
        (gzip.compress(b"[1]"), {}, "no checkpoint"),
    ):
        path.write_bytes(content)
        with pytest.raises(cpp.InputError, match=message):
            solve(checkpoint=path, **options)
        assert path.read_bytes() == content
