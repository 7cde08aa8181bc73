"""Choose the method from the problem's shape, and from what the root shows."""

from cpp_solver.core.run import Run
from cpp_solver.methods import branch_and_cut, enumeration, heuristic


def solve(run: Run) -> None:
    if run.problem.is_clique:
        branch_and_cut.solve(run)
    elif run.problem.group_of.max() < 20:
        enumeration.solve(run)
    else:
        heuristic.solve(run)
