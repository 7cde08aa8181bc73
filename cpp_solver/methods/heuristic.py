"""Local search until it settles, with the combinatorial bound."""

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound


def serves(problem: Problem) -> bool:
    return True


def solve(run: Run, search: LocalSearch) -> None:
    run.journal.methods.append("heuristic")
    with run.budget.share(SETUP_SHARE):
        raise_combinatorial_bound(run)
    search.settle()
