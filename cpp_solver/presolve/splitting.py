"""Where splitting never costs, no cluster need be large enough to split.

Take groups from a cluster until they weigh s. With groups of at most g they weigh under s + g,
so in a cluster of 2s + g - 1 the rest weighs s too.
"""

from dataclasses import replace

import numpy as np

from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import LINKS, NUMBER, PAIR_LIST, SIZES, SUM, Support
from cpp_solver.presolve.step import PresolveStep


def _serves(problem: Problem) -> bool:
    rules = problem.rules
    free_number = rules.max_clusters >= min(problem.n, rules.total_size // rules.min_size)
    if not (rules.are_plain and free_number and _largest_needed(problem) < rules.max_size):
        return False
    if problem.is_k_means:
        # Without points, it is a split drawn at random that costs no more on average.
        return problem.points is not None or (rules.size.max() == 1 and not problem.has_groups)
    return problem.is_clique and problem.least_weight >= 0


def _largest_needed(problem: Problem) -> int:
    heaviest = int(np.bincount(problem.group_of, problem.rules.size).max())
    return max(heaviest, 2 * problem.rules.min_size + heaviest - 2)


def _apply(run: Run) -> Run:
    if run.context.certifying and not run.problem.is_clique:  # the checker knows no other
        return run
    rules, largest = run.problem.rules, _largest_needed(run.problem)
    fewest = min(max(rules.min_clusters, -(-rules.total_size // largest)), rules.max_clusters)
    rules = Rules.on_size(rules.size, rules.min_size, largest, fewest, rules.max_clusters)
    return equivalent(run, replace(run.problem, rules=rules), step=SPLITTING.name)


SPLITTING = PresolveStep(
    "no large clusters", Support(SUM | NUMBER | SIZES | LINKS | PAIR_LIST, when=_serves), _apply
)
