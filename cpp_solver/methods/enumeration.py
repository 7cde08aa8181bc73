"""Complete enumeration, for any criterion under any rules."""

from cpp_solver.core.run import Run
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.search.profiles import raise_profile_bound
from cpp_solver.search.subsets import enumerate_partitions

INSTANT = 12  # groups; with more, a time-out should still have a partition and a bound


def solve(run: Run) -> None:
    run.methods.append("enumerate")
    if run.problem.group_of.max() >= INSTANT:
        raise_profile_bound(run)
        LocalSearch(run).improve()
    enumerate_partitions(run)
