"""A search gives the same answer on one core, on several and on Dask."""

import multiprocessing
from itertools import count

import numpy as np
import pytest
from scipy.linalg import block_diag

import cpp_solver as cpp
from cpp_solver.presolve import decomposition
from cpp_solver.solvers.columns import signed_pricer
from cpp_solver.solvers.columns.generation import Generated
from cpp_solver.tree import dispatch, search
from tests import brute_force
from tests.claims import check
from tests.long_runs import SENT, in_small_pieces, sharing_everything, waiting_for_workers
from tests.problems import random_problem, stopping_at_poll
from tests.switches import counting, switched_off
from tests.tree.large_trees import AIDS, TREES, optimum, signs, solve

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("method", TREES)
def test_subtrees_agree_with_the_brute_force(method, monkeypatch):
    monkeypatch.setattr(search, "MAX_BYTES", 3000)  # so that it dives too
    monkeypatch.setattr(dispatch, "SHORT_RUN", np.inf)
    with sharing_everything(), in_small_pieces(), switched_off([*AIDS, "column enumeration"]):
        for seed in range(40):
            matrix, step, options = random_problem(seed, (7, 8))
            with stopping_at_poll(1e9 if seed % 3 else 5 * seed):
                result = cpp.solve(matrix, method=method, workers=2, time_limit=0.3, **options)
            check(result, matrix, step, options, brute_force.optimum(matrix, options))


def test_the_labels_do_not_depend_on_who_did_the_work(monkeypatch):
    monkeypatch.setattr(dispatch, "SHORT_RUN", np.inf)
    here = solve(workers=2)
    assert not multiprocessing.active_children()
    with waiting_for_workers(), counting() as counts:
        apart = solve(workers=2)
    assert counts[SENT] > 3 and apart.objective == here.objective == optimum()
    assert apart.labels.tolist() == here.labels.tolist()
    assert apart.statistics == here.statistics
    assert not multiprocessing.active_children()


def test_a_lost_worker_loses_no_node():
    sent = count(1)

    def kill_one():
        if next(sent) == 2:
            multiprocessing.active_children()[0].terminate()

    with waiting_for_workers(kill_one):
        result = solve(workers=2)
    assert next(sent) > 3 and (result.status, result.objective) == ("optimal", optimum())


def test_dask_does_the_same_work():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    cluster = distributed.LocalCluster(n_workers=2, processes=False, protocol="tcp://", **settings)
    with cluster, in_small_pieces():
        for method in TREES[:2]:
            here = solve(method, workers=2)
            with waiting_for_workers(), counting() as counts:
                result = solve(method, scheduler=cluster.scheduler_address)
            assert counts[SENT] > 3 and (result.status, result.objective) == ("optimal", optimum())
            assert result.labels.tolist() == here.labels.tolist()


def test_the_pieces_of_a_listing_give_the_same_columns(monkeypatch):
    listed, enumerate_columns = [], Generated.enumerate_columns

    def noted(*arguments):
        listed.append(columns := enumerate_columns(*arguments))
        return columns

    monkeypatch.setattr(Generated, "enumerate_columns", noted)
    cpp.solve(signs(30, 2), method="branch-and-price", workers=1)
    whole = sorted(listed[0].clusters.tolist())
    listed.clear()
    with in_small_pieces(), counting() as counts:
        cpp.solve(signs(30, 2), method="branch-and-price", workers=3)
    assert counts[signed_pricer.NAME] > 10 and sorted(listed[0].clusters.tolist()) == whole


def test_components_are_solved_side_by_side():
    blocks = [signs(8, seed) for seed in range(6)]
    matrix = block_diag(*blocks)
    with sharing_everything(), waiting_for_workers(), counting() as counts:
        result = cpp.solve(matrix, workers=2)
    assert counts[decomposition.SHARED] > 2 and counts[SENT] > 0 and result.status == "optimal"
    assert result.objective == sum(brute_force.optimum(block, {}) for block in blocks)
