"""Branch-and-price agrees with the brute force on every objective, and when it is stopped."""

import math
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpp_solver as cpp
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.rules import Rules
from cpp_solver.portfolio import mean_cluster
from cpp_solver.portfolio.registry import solve_by_schedule
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.location import diameter
from tests import brute_force, runs
from tests.claims import check
from tests.problems import (
    CRITERIA,
    planar,
    random_problem,
    random_siting,
    stopping_at_poll,
    without_local_search,
)
from tests.properties import examples, proves, seeds
from tests.runs import assert_brackets
from tests.switches import counting

ANCHORED = ("p-median", "radius", "diameter", "split", "dispersion")
OBJECTIVES = [(criterion, 0) for criterion in ANCHORED] + [(criterion, 1) for criterion in CRITERIA]


@pytest.mark.slow
@pytest.mark.parametrize(("criterion", "worst"), OBJECTIVES)
@examples(20)
@given(seeds, st.booleans())
def test_branch_and_price_proves_it(criterion, worst, seed, unaided):
    proves("branch-and-price", *random_problem(seed, criteria=[criterion], worst=worst), unaided)


@pytest.mark.slow
@examples(150)
@given(seeds, st.integers(0, 60), st.booleans())
def test_stopped_at_any_poll_the_bounds_still_hold(seed, poll, unaided):
    matrix, step, options = random_problem(seed, criteria=CRITERIA, worst=0.6)
    with stopping_at_poll(poll), without_local_search() if unaided else nullcontext():
        result = cpp.solve(matrix, method="branch-and-price", **options)
    check(result, matrix, step, options, brute_force.optimum(matrix, options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("criterion", "branching"),
    [
        ("radius", "branching on centres"),
        ("p-median", "branching on clusters under a cap"),
        ("clique", "branching on clusters under a cap"),
        ("dispersion", "branching on clusters under a cap"),
    ],
)
def test_trees_for_the_worst_cluster_agree_with_enumeration(criterion, branching):
    options = {"criterion": criterion, "aggregate": "worst", "n_clusters": 4, "balanced": True}
    with counting() as counts, without_local_search():
        for seed in range(1, 13):
            matrix = np.triu(np.random.default_rng(seed).integers(1, 99, (15, 15)), 1)
            results = [
                cpp.solve(matrix + matrix.T, method=method, **options)
                for method in ("branch-and-price", "enumerate")
            ]
            assert results[0].status == "optimal" and results[0].objective == results[1].objective
    assert counts[branching]


@pytest.mark.parametrize("seed", range(1, 13))
def test_colouring_with_sizes_agrees_with_enumeration(seed):
    weights = np.random.default_rng(seed).integers(1, 1 + seed % 3 + 1, 14)
    options = {"criterion": "diameter", "aggregate": "worst", "n_clusters": 4}
    options |= {"item_weights": weights, "min_size": int(weights.sum()) // 4 - seed % 2}
    options |= {"max_size": options["min_size"] + 2, "must_link": [(0, 1)], "cannot_link": [(1, 2)]}
    found, best = (cpp.solve(planar(14, seed), method=m, **options) for m in ("auto", "enumerate"))
    assert (found.status, found.method, found.objective) == ("optimal", "diameter", best.objective)


@pytest.mark.slow
@examples(80)
@given(seeds, st.sampled_from(["auto", "branch-and-price"]), st.booleans())
def test_the_p_center_takes_candidates_and_fixed_centres(seed, method, unaided):
    rng = np.random.default_rng(seed)
    options = {"criterion": "radius", "aggregate": "worst", "n_clusters": int(rng.integers(1, 5))}
    proves(method, planar(7, 1 + seed), 1.0, options | random_siting(rng, 7, "radius"), unaided)


def test_a_sample_proves_the_sum_of_the_diameters(monkeypatch):
    monkeypatch.setattr(diameter, "FIRST_SUM_SAMPLE", 1)
    for seed in range(40):
        problem = runs.random_problem(seed, "diameter", worst=False, constrained=False)
        best = runs.optimum(problem)
        for polls in (seed, math.inf):
            with without_local_search():
                diameter.solve_sum(run := runs.new_run(problem, polls), LocalSearch(run))
            assert_brackets(run, best)
        assert run.proved and run.upper == pytest.approx(best, rel=1e-7, abs=0)


@pytest.mark.parametrize("criterion", ["clique", "k-means"])
def test_the_sum_bounds_the_worst_cluster(criterion):
    for seed in range(30):
        problem = runs.random_problem(seed, criterion, worst=True, constrained=seed % 2)
        mean_cluster.solve(run := runs.new_run(problem), LocalSearch(run), solve_by_schedule)
        assert_brackets(run, runs.optimum(problem))
        mean = runs.optimum(replace(problem, worst=False)) / problem.rules.max_clusters
        assert run.lower >= mean * (1 - 1e-6) - 1e-9 * problem.largest_weight


@pytest.mark.parametrize("criterion", ["radius", "diameter"])
def test_the_combinatorial_bound_on_a_sum_holds_and_bites(criterion):
    bites = 0
    for seed in range(100):
        problem = runs.random_problem(seed, criterion, worst=False, constrained=True)
        raise_combinatorial_bound(run := runs.new_run(problem))
        assert_brackets(run, best := runs.optimum(problem))
        bites += best / 2 < run.lower < math.inf
    assert bites


def test_cells_bound_the_summed_dispersion():
    rules, bites = Rules.on_size(np.ones(8, np.int64), 4, 4, 2, 2), 0
    for seed in range(1, 9):
        problem = runs.problem_of(planar(8, seed), "dispersion", 2, rules=rules)
        raise_combinatorial_bound(run := runs.new_run(problem))
        assert_brackets(run, runs.optimum(problem))
        bites += run.lower > 1 + problem.criterion.least_cost(problem.weights, [4], [2], False)
    assert bites
