"""The semidefinite bound with no branching, for a gap that the LP on edges leaves wide."""

from cpp_solver.core.effort import ROOT_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import semidefinite
from cpp_solver.model.run import Run

serves = semidefinite.serves


def solve(run: Run, search: LocalSearch) -> None:
    run.journal.methods.append("semidefinite")
    with run.budget.share(ROOT_SHARE):
        semidefinite.raise_root_bound(run)
