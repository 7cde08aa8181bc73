"""The worst cluster costs at least the mean, so any bound on the sum bounds it too."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import mean_cost, relaxation
from cpp_solver.model.support import RULES, WORST, Support
from cpp_solver.presolve.steps import presolve
from cpp_solver.solvers.solver import Solver


def serves(problem: Problem) -> bool:
    return problem.worst and problem.criterion.additive


def solve(run: Run, search: LocalSearch, solve_sum: Callable[[Run, LocalSearch], None]) -> None:
    """The sum has far stronger relaxations, and its partitions are good ones to start from."""
    rules = run.problem.rules
    lift_bound = partial(mean_cost, fewest=rules.min_clusters, most=rules.max_clusters)
    summed = relaxation(run, replace(run.problem, worst=False), lift_bound, warm=False)
    with run.budget.share(SETUP_SHARE):
        presolve(summed, lambda part: solve_sum(part, LocalSearch(part)))


SOLVER = Solver("mean cluster", Support(RULES, relaxes=WORST, when=serves), solve)
