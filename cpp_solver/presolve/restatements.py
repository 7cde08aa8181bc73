"""Small presolve steps, each of which restates the criterion or the rules on the same items."""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.criteria import criterion_named
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import Problem, renumbered
from cpp_solver.model.rules import SIZE, Rules
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import (
    CASES,
    DEMAND,
    LINKS,
    NUMBER,
    PAIR_LIST,
    RULES,
    SITES,
    SIZES,
    SUM,
    WORST,
    Support,
)
from cpp_solver.presolve.step import PresolveStep

# --------------------------------------------------------------------------------------------------
# Restate a sum as a clique problem, where its cost is a multiple of the clique's and a constant.
#
# That is so for the cut, and for every additive criterion if all clusters have the same count.


def _is_clique_in_disguise(problem: Problem) -> bool:
    criterion, rules = problem.criterion, problem.rules
    equal_counts = rules.min_size == rules.max_size and rules.size.min() == rules.size.max()
    is_other_sum = criterion.additive and not (problem.worst or problem.is_clique)
    return is_other_sum and (equal_counts or not criterion.divides)


def _as_clique(run: Run) -> Run:
    problem, cost = run.problem, run.problem.criterion.cost
    count = max(1, problem.rules.min_size // int(problem.rules.size[0]))
    clique = replace(problem, criterion=criterion_named("clique"), points=None)
    offset = additive_cost(cost, 0.0, float(problem.weights.sum()), count, problem.n)
    unit = additive_cost(cost, 1.0, 0.0, count, problem.n)
    return equivalent(run, clique, None, offset, unit, step=AS_CLIQUE.name)


AS_CLIQUE = PresolveStep(
    "criterion as clique", Support(SUM | RULES | CASES, when=_is_clique_in_disguise), _as_clique
)


# --------------------------------------------------------------------------------------------------
# With two clusters, two items that are both apart from a third must be together.


def _join_by_sides(run: Run) -> Run:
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
    _join_by_sides,
)


# --------------------------------------------------------------------------------------------------
# Where splitting never costs, no cluster need be large enough to split.
#
# Take groups from a cluster until they weigh s. With groups of at most g they weigh under s + g, so
# in a cluster of 2s + g - 1 the rest weighs s too.


def _may_split(problem: Problem) -> bool:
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


def _drop_large_clusters(run: Run) -> Run:
    if run.context.certifying and not run.problem.is_clique:  # the checker knows no other
        return run
    rules, largest = run.problem.rules, _largest_needed(run.problem)
    fewest = min(max(rules.min_clusters, -(-rules.total_size // largest)), rules.max_clusters)
    rules = Rules.on_size(rules.size, rules.min_size, largest, fewest, rules.max_clusters)
    return equivalent(run, replace(run.problem, rules=rules), step=SPLITTING.name)


SPLITTING = PresolveStep(
    "no large clusters",
    Support(SUM | NUMBER | SIZES | LINKS | PAIR_LIST, when=_may_split),
    _drop_large_clusters,
)


# --------------------------------------------------------------------------------------------------
# Where item weights are heavy, count the items, and hold their weight as one more resource.
#
# Pricers and cuts have tables by size, and a search for each one.

HEAVY = 8  # the least item weight from which a clique problem gains by it
LARGEST_TABLE = 100_000


def _has_heavy_items(problem: Problem) -> bool:
    rules = problem.rules
    is_heavy = problem.is_clique and rules.bind_clusters and rules.size.min() >= HEAVY
    return is_heavy or rules.total_size > max(LARGEST_TABLE, HEAVY * problem.n)


def _count_items(run: Run) -> Run:
    problem = run.problem
    unsited = problem.unsited and problem.unsited._replace(rules=_counted(problem.own_rules))
    return equivalent(run, replace(problem, rules=_counted(problem.rules), unsited=unsited))


def _counted(rules: Rules) -> Rules:
    ones, lightest_first = np.ones(rules.n, np.int64), np.sort(rules.size)
    if not rules.bind_clusters:
        return Rules.on_size(ones, 1, rules.n, rules.min_clusters, rules.max_clusters)
    fewest = 1 + np.searchsorted(lightest_first[::-1].cumsum(), rules.low[:, SIZE])
    most = np.searchsorted(lightest_first.cumsum(), rules.high[:, SIZE], "right")
    most = most.clip(fewest)  # if it was less, the weight still rules the type out
    return replace(
        rules,
        usage=np.column_stack((ones, rules.usage)),
        low=np.column_stack((fewest, rules.low)),
        high=np.column_stack((most, rules.high)),
    )


COUNTING = PresolveStep(
    "counting items",
    Support(SUM | WORST | DEMAND | RULES | SITES, when=_has_heavy_items),
    _count_items,
)
