"""Local search until it settles, with the cheap bound."""

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_profile_bound


def solve(run: Run) -> None:
    search = LocalSearch(run)
    with run.budget.share(0.3):
        raise_profile_bound(run)
    search.settle()
