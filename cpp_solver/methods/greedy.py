"""The farthest-pair greedy alone, with the cheap bound."""

from cpp_solver.core.run import Run
from cpp_solver.heuristics.greedy import farthest_pair_greedy
from cpp_solver.search.profiles import raise_profile_bound


def solve(run: Run) -> None:
    farthest_pair_greedy(run)
    raise_profile_bound(run)
