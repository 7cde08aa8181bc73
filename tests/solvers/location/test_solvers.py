"""The p-median, p-center, diameter and split solvers against brute force."""

import math

import pytest

from cpp_solver.solvers.location import diameter, p_center, p_median, split
from tests.runs import assert_brackets, new_run, optimum, random_problem

# Each solver, and whether the aggregate that it solves exactly is the worst cluster.
SOLVERS = {
    "p-median": (p_median.solve, False),
    "radius": (p_center.solve, True),
    "diameter": (diameter.solve, True),
    "split": (split.solve, True),
}


@pytest.mark.slow
@pytest.mark.parametrize("criterion", SOLVERS)
def test_it_proves_the_optimum(criterion):
    solve, worst = SOLVERS[criterion]
    for seed in range(150):
        run = new_run(random_problem(seed, criterion, worst, constrained=False))
        solve(run)
        assert run.finished and run.upper == pytest.approx(optimum(run.problem), rel=1e-7, abs=0), (
            seed
        )


@pytest.mark.slow
@pytest.mark.parametrize("worst", [False, True])
@pytest.mark.parametrize("criterion", SOLVERS)
def test_its_bounds_hold_under_any_rules_and_wherever_it_stops(criterion, worst):
    for seed in range(120):
        problem = random_problem(seed, criterion, worst, constrained=seed % 3 > 0)
        best = optimum(problem)
        for polls in (0, 1 + seed % 12, math.inf):
            run = new_run(problem, polls)
            SOLVERS[criterion][0](run)
            assert_brackets(run, best)


def test_the_worst_diameter_is_exact_with_links_or_with_sizes_and_a_fixed_number():
    for seed in range(200):
        problem = random_problem(seed, "diameter", worst=True, constrained=True)
        if not problem.rules.bind_clusters or len(problem.rules.cluster_counts) == 1:
            diameter.solve(run := new_run(problem))
            assert run.finished and run.upper == pytest.approx(optimum(problem), rel=1e-7, abs=0), (
                seed
            )
