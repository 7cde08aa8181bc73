"""With two clusters, two items that are both apart from a third must be together."""

import math
from dataclasses import replace

from cpp_solver.model.groups import connected
from cpp_solver.model.problem import renumbered
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.presolve.step import PresolveStep


def _apply(run: Run) -> Run:
    """Node g stands for g's cluster, and node g + n for the other one."""
    problem, n = run.problem, run.problem.n_groups
    first, second = (problem.group_of[items] for items in problem.apart.nonzero())
    side = connected(2 * n, first, second + n)
    if (side[:n] == side[n:]).any():
        run.raise_lower(math.inf, "the apart pairs form an odd cycle")
        return run
    group_of = renumbered(side[problem.group_of])
    return run if group_of.max() + 1 == n else equivalent(run, replace(problem, group_of=group_of))


TWO_CLUSTERS = PresolveStep(
    "two clusters",
    Support(
        SUM | WORST | DEMAND | RULES | SITES,
        when=lambda problem: problem.rules.max_clusters == 2 and problem.has_apart,
    ),
    _apply,
)
