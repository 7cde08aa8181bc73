"""Branch-and-bound on the semidefinite relaxation."""

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.solver import Solver, root_bound
from cpp_solver.model.run import NO_BOUND, Run
from cpp_solver.model.support import CASES, DEMAND, RULES, SUM, Support
from cpp_solver.relaxations.combinatorial import raise_combinatorial_bound
from cpp_solver.relaxations.semidefinite.relaxation import SemidefiniteRelaxation
from cpp_solver.tree.pairs import ROOT, RyanFoster, subproblem_of
from cpp_solver.tree.sharing import explore_shared

ATTEMPTS = 3  # of local search, before the root

serves = SemidefiniteRelaxation.serves


def solve(run: Run, search: LocalSearch) -> None:
    prepare(run, search)
    if run.goes_on() and serves(run.problem):
        explore_shared(run, RyanFoster(SemidefiniteRelaxation(run.problem)), ROOT, search.improve)


def prepare(run: Run, search: LocalSearch) -> None:
    run.journal.methods.append("semidefinite")
    if run.bound is NO_BOUND:
        raise_combinatorial_bound(run)
    with run.budget.share(SETUP_SHARE):
        search.improve(ATTEMPTS - search.attempts)


def raise_root_bound(run: Run, patient: bool = True) -> None:
    """The bound alone, with no branching. It stops by the gap, so give the run a partition."""
    root = subproblem_of(run.problem, ROOT) if run.goes_on() else None
    if root is not None and run.problem.n_groups > 1:
        SemidefiniteRelaxation(run.problem, patient).bound(root, run)


SOLVER = Solver(
    "semidefinite",
    Support(SUM | DEMAND | RULES, relaxes=CASES, when=serves),
    solve,
    certifies=lambda problem: True,
    root_bounds=root_bound("semidefinite", raise_root_bound),
)
