"""The searches beneath the solvers, on inputs large enough to make them branch."""

import math
from itertools import combinations

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.solvers.location import centers, coloring, diameter, p_center, p_median, set_cover
from cpp_solver.solvers.location import diameter as diameter_question
from tests.runs import new_run, problem_of, random_weights
from tests.switches import switched_off

MANY = 10**12


def best_centers(weights, k, aggregate):
    centers = np.array(list(combinations(range(len(weights)), k)))
    return aggregate(weights[centers].min(axis=1), axis=1).min()


def colorable(graph, k, colors=()):
    if len(colors) == len(graph):
        return True
    taken = {color for color, edge in zip(colors, graph[len(colors)], strict=False) if edge}
    choices = set(range(min(k, max(colors, default=-1) + 2))) - taken
    return any(colorable(graph, k, (*colors, color)) for color in choices)


def check_every_stop(solve, problem, best, seed):
    solve(run := new_run(problem))
    assert run.proved and run.upper == pytest.approx(best, rel=1e-7, abs=0), seed
    solve(run := new_run(problem, polls=3 * seed % 100))
    assert run.lower <= best * (1 + 1e-7) and run.upper >= best * (1 - 1e-7), seed


@pytest.mark.slow
@pytest.mark.parametrize("swaps", [True, False])
@pytest.mark.parametrize("few", [0, 12])
def test_the_p_median_tree_finds_the_best_centres(swaps, few, monkeypatch):
    monkeypatch.setattr(p_median, "FEW_CENTERS", few)
    for seed in range(80):
        weights, k = random_weights(np.random.default_rng(seed), 24), 2 + seed % 3
        problem = problem_of(weights, "p-median", k)
        # They find most optima, and so would hide a tree that loses them.
        with switched_off([] if swaps else [p_median.NAME]):
            check_every_stop(p_median.solve, problem, best_centers(weights, k, np.sum), seed)


@pytest.mark.slow
@pytest.mark.parametrize("few", [0, 12])
def test_the_p_median_tree_branches_and_keeps_to_the_sites(few, monkeypatch):
    monkeypatch.setattr(p_median, "FEW_CENTERS", few)
    nodes = 0
    for seed in range(40):
        rng, k = np.random.default_rng(seed), 4 + seed % 3
        upper, demand = np.triu(rng.uniform(1, 2, (60, 60)), 1), rng.integers(4, size=60)
        weights, sites = (upper + upper.T).round(9 if seed % 2 else 1), rng.permutation(60)[:18]
        fixed = tuple(sites[: seed % 3])
        choices = [(*fixed, *rest) for rest in combinations(sites[len(fixed) :], k - len(fixed))]
        best = (weights[np.array(choices)].min(axis=1) @ demand).min()
        options = {"demand": demand, "candidates": sites.tolist(), "fixed_centers": list(fixed)}
        with switched_off([p_median.NAME] * (seed % 4 < 2)):
            result = cpp.solve(weights, criterion="p-median", n_clusters=k, workers=1, **options)
        assert result.status == "optimal" and result.objective == pytest.approx(best, rel=1e-7), (
            seed
        )
        assert max(each.lower_bound for each in result.history) <= best * (1 + 1e-12), seed
        nodes += result.statistics["nodes"]
    assert nodes > 100


@pytest.mark.slow
@pytest.mark.parametrize("effort", [1, MANY])
def test_the_p_center_is_found_whatever_the_first_effort(effort, monkeypatch):
    monkeypatch.setattr(centers, "WORK_PER_POLL", effort)
    monkeypatch.setattr(set_cover, "SWAP_SHARE", MANY)
    for seed in range(30):
        weights, k = random_weights(np.random.default_rng(seed), 24), 2 + seed % 3
        problem = problem_of(weights, "radius", k, worst=True)
        check_every_stop(p_center.solve, problem, best_centers(weights, k, np.max), seed)


def test_no_narrower_clusters_exist_than_those_found(monkeypatch):
    monkeypatch.setattr(coloring, "WORK_PER_POLL", 100)
    monkeypatch.setattr(diameter_question, "WORK_PER_POLL", 100)
    for seed in range(60):
        weights, k = random_weights(np.random.default_rng(seed), 16), 2 + seed % 3
        problem = problem_of(weights, "diameter", k, worst=True)
        diameter.solve(run := new_run(problem))
        assert run.upper == 0 or not colorable((weights >= run.upper).tolist(), k), seed
        check_every_stop(diameter.solve, problem, run.upper, seed)


@pytest.mark.slow
def test_the_cover_tree_knows_the_fewest_sets(monkeypatch):
    monkeypatch.setattr(set_cover, "SWAP_SHARE", 2 * MANY)
    run = new_run(problem_of(np.zeros((1, 1)), "radius", 1))
    for seed in range(100):
        table = np.random.default_rng(seed).random((16, 30)) < 0.35
        for k in range(2, 7):
            exists = table[list(combinations(range(16), k))].any(axis=1).all(axis=1).any()
            question = set_cover.Cover(run, table, k, MANY)
            found = question.find(np.arange(k))
            assert question.impossible == (not exists), seed
            assert not exists or (len(found) <= k and table[found].any(axis=0).all()), seed


def test_a_colouring_is_found_exactly_when_there_is_one():
    run = new_run(problem_of(np.zeros((1, 1)), "diameter", 1))
    for seed in range(200):
        rng, k = np.random.default_rng(seed), 3 + seed % 3
        graph = np.triu(rng.random((15, 15)) < 0.15 * k - 0.1, 1)
        graph |= graph.T
        question = coloring.ColoringQuestion(run, graph, k, MANY)
        colors = question.find(rng.integers(k, size=15))
        assert question.impossible == (not colorable(graph.tolist(), k)), seed
        if not question.impossible:
            assert set(colors) <= set(range(k)) and not graph[colors == colors[:, None]].any()


@pytest.mark.parametrize(("criterion", "method"), [("radius", p_center), ("diameter", diameter)])
def test_a_table_that_is_too_large_ends_the_search_without_a_proof(criterion, method, monkeypatch):
    problem = problem_of(random_weights(np.random.default_rng(0), 40), criterion, 4, worst=True)
    method.solve(whole := new_run(problem))
    for module in p_center, diameter_question:
        monkeypatch.setattr(module, "MAX_CELLS", 200)
    method.solve(run := new_run(problem))
    assert run.lower <= whole.upper <= run.upper < math.inf
    assert not run.finished
