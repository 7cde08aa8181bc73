"""Complete enumeration, for any criterion under any rules."""

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.methods.subsets import enumerate_partitions
from cpp_solver.model.run import Run
from cpp_solver.relaxations.combinatorial import raise_profile_bound

INSTANT = 12  # groups; with more, a time-out should still have a partition and a bound


def solve(run: Run) -> None:
    run.methods.append("enumerate")
    if run.problem.group_of.max() >= INSTANT:
        raise_profile_bound(run)
        LocalSearch(run).improve()
    enumerate_partitions(run)
