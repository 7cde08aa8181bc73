"""One large component of a sparse network: multilevel search, and the cycle relaxation."""

from collections.abc import Callable

from cpp_solver.core.effort import MAIN_SHARE, SETUP_SHARE
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.solver import Solver
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import LINKS, PAIR_LIST, SIZES, SUM, Support
from cpp_solver.presolve.step import LARGE
from cpp_solver.relaxations.cycles import raise_cycle_bound
from cpp_solver.relaxations.edges.relaxation import MAX_ITEMS

ATTEMPTS = 3
SLOW_ASCENT, FIRST_PHASES = 1000, 3  # items, past which a few phases of flows give an early bound


def solve(run: Run, search: LocalSearch, proves: bool, solve_dense: Callable[[Run], None]) -> None:
    """Unless the method `proves`, it gets no bound but the attraction's."""
    problem = run.problem
    assert isinstance(problem, SparseProblem)
    run.journal.methods.append("multilevel")
    run.raise_lower(-problem.pulls[0] * (1 + ROUNDING), "all attraction", for_all=True)
    with run.budget.share(SETUP_SHARE):
        search.improve(ATTEMPTS)
    if not proves:
        search.settle()
    elif problem.n > MAX_ITEMS:
        with run.budget.share(MAIN_SHARE):
            raise_cycle_bound(run)
    elif problem.n > SLOW_ASCENT:
        with run.budget.share(SETUP_SHARE):
            raise_cycle_bound(run, FIRST_PHASES)
    # A matrix lets the LPs prove it, or presolve shrink it; a null model leaves little to merge.
    most = LARGE if problem.null_model is None else MAX_ITEMS
    if proves and problem.n <= most and run.goes_on():
        solve_dense(equivalent(run, problem.dense()))


SOLVER = Solver("multilevel", Support(SUM | SIZES | LINKS | PAIR_LIST), solve)
