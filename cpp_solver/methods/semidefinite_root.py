"""The semidefinite bound with no branching, for a gap that an LP leaves wide or closes late."""

from cpp_solver.core.effort import ROOT_SHARE, SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods import semidefinite
from cpp_solver.methods.solver import Solver
from cpp_solver.model.run import Run


def solve(run: Run, search: LocalSearch, patient: bool = True) -> None:
    """It is `patient` where no better bound is to follow."""
    semidefinite.prepare(run, search)
    with run.budget.share(ROOT_SHARE if patient else SETUP_SHARE):
        semidefinite.raise_root_bound(run, patient)


SOLVER = Solver(
    "semidefinite root",
    semidefinite.SOLVER.support,
    solve,
    certifies=lambda problem: problem.is_clique,
)
