"""The tree on the semidefinite bound, with no local search to hide a false bound."""

import math
import pickle

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.model.rules import Rules
from cpp_solver.solvers.semidefinite import admm, bound, branch_and_bound
from cpp_solver.solvers.semidefinite.branch_and_bound import SemidefiniteRelaxation
from cpp_solver.tree.pairs import ROOT, RyanFoster, subproblem_of
from cpp_solver.tree.search import explore
from tests import brute_force
from tests.problems import stopping_at_poll, without_local_search
from tests.runs import (
    new_run,
    optimum,
    problem_of,
    random_problem,
    random_weights,
    squared_distances,
)
from tests.switches import counting


def searched(problem, polls=math.inf):
    run = new_run(problem, polls)
    explore(run, RyanFoster(SemidefiniteRelaxation(problem)), ROOT)
    return run


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["clique", "k-means"])
@pytest.mark.parametrize("seed", range(30))
def test_it_finds_and_proves_the_optimum(criterion, seed):
    problem = random_problem(seed, criterion, False, seed % 2)
    run, best = searched(problem), optimum(problem)
    assert run.finished and run.upper == pytest.approx(best, rel=1e-7, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_stopped_at_any_poll_of_a_tree_the_bound_holds(seed, monkeypatch):
    monkeypatch.setattr(branch_and_bound, "STEPS_PER_ROUND", 2)
    rng, n = np.random.default_rng(seed), 8
    weights = squared_distances(rng.random((n, 3))) * (-1 if seed % 4 < 2 else 1)
    rules = Rules.on_size(np.ones(n, np.int64), 2, 3 + seed % 3, 3, 3)
    problem = problem_of(weights, ["clique", "k-means"][seed % 2], 3, rules=rules)
    best = optimum(problem)
    for polls in [*range(12), *rng.integers(400, size=4), math.inf]:
        run = searched(problem, polls)
        assert run.lower <= best + 1e-14 * abs(best) and run.upper >= best - 1e-14 * abs(best)
    assert run.upper == pytest.approx(best, rel=1e-7)


def blobs(criterion, n=90):
    points = np.random.default_rng(0).normal(size=(n, 4)) + 3 * np.eye(4)[np.arange(n) % 3]
    return problem_of(squared_distances(points), criterion, 3)


@pytest.mark.parametrize("criterion", ["clique", "k-means"])
def test_the_root_proves_three_large_clusters(criterion):
    with counting() as counts:
        assert searched(blobs(criterion), 3000).proved
    assert counts["nodes"] == 1


@pytest.mark.parametrize("criterion", ["clique", "k-means"])
def test_with_no_whole_decomposition_the_bound_is_true_and_close(criterion, monkeypatch):
    best = searched(blobs(criterion)).upper
    for module in (bound, admm):
        monkeypatch.setattr(module, "MAX_DECOMPOSED", 0)
    assert 0.99 * best < searched(blobs(criterion), 300).lower <= best


def test_what_a_node_hands_down_can_go_to_another_process():
    problem = blobs("k-means", 20)
    run = new_run(problem)
    run.offer = lambda labels: False
    branching = SemidefiniteRelaxation(problem).bound(subproblem_of(problem, ROOT), run)
    copy = pickle.loads(pickle.dumps(branching))
    assert copy.pair == branching.pair is not None
    assert np.array_equal(copy.memory.iterate.prices, branching.memory.iterate.prices)


@pytest.mark.parametrize("far", [1e2, 1e8])
def test_outliers_do_not_drown_the_other_points(far):
    points = np.random.default_rng(0).random((60, 5))
    points[0, 0] = points[1, 1] = far
    assert searched(problem_of(squared_distances(points), "k-means", 4), 3000).proved


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_with_demands_the_bound_holds_at_any_poll(seed):
    rng, n = np.random.default_rng(seed), 7
    matrix = np.sqrt(squared_distances(rng.random((n, 2)))) if seed % 3 else random_weights(rng, n)
    demand = [rng.integers(0, 4, n) + np.eye(n)[0], 10 ** rng.uniform(-3, 3, n)][seed % 2]
    options = {"criterion": "k-means", "n_clusters": 2 + seed % 2, "demand": demand.tolist()}
    options |= [{}, {"min_size": 2}, {"must_link": [(0, 1)], "cannot_link": [(1, 2)]}][seed // 10]
    best = float(brute_force.optimum(matrix, options))
    for polls in (40, 100, math.inf):
        with stopping_at_poll(polls), without_local_search():
            result = cpp.solve(matrix, method="semidefinite", **options)
        assert result.lower_bound <= best * (1 + 1e-14)
    assert result.status == "optimal" and result.objective == pytest.approx(best, rel=1e-6)
