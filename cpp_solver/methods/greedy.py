"""The farthest-pair greedy alone, with the cheap bound."""

from cpp_solver.heuristics.greedy import farthest_pair_greedy
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_profile_bound


def solve(run: Run) -> None:
    farthest_pair_greedy(run)
    raise_profile_bound(run)
