"""The worst cluster costs at least the mean, so any bound on the sum bounds it too."""

from dataclasses import replace

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import auto
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.presolve.steps import presolve


def serves(problem: Problem) -> bool:
    return problem.worst and problem.criterion.additive


def solve(run: Run, search: LocalSearch) -> None:
    """The sum has far stronger relaxations, and its partitions are good ones to start from."""
    summed, rules = run.beside(replace(run.problem, worst=False)), run.problem.rules
    with run.budget.share(SETUP_SHARE):
        presolve(summed, lambda part: auto.solve(part, LocalSearch(part)))
    if summed.labels is not None:
        run.offer(summed.labels)
    mean = summed.lower / (rules.max_clusters if summed.lower > 0 else rules.min_clusters)
    mean *= 1 - ROUNDING if mean > 0 else 1 + ROUNDING
    run.raise_lower(mean, "the mean cluster", for_all=True)
