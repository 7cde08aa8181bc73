"""Local search until it settles, with the combinatorial bound."""

from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.run import Run
from cpp_solver.model.support import CASES, DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.solver import Solver, root_bound


def solve(run: Run, search: LocalSearch) -> None:
    run.journal.methods.append("heuristic")
    with run.budget.share(SETUP_SHARE):
        raise_combinatorial_bound(run)
    search.settle()


SOLVER = Solver(
    "heuristic",
    Support(SUM | WORST | DEMAND | RULES | SITES, relaxes=CASES),
    solve,
    root_bounds=root_bound("combinatorial", raise_combinatorial_bound),
)
