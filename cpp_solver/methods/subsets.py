"""Complete enumeration, by dynamic programming over the subsets of the groups."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel, vector_kernel
from cpp_solver.criteria.costs import cluster_cost
from cpp_solver.model.groups import merge
from cpp_solver.model.run import Run

MAX_GROUPS = 20  # each one more triples the time
WORK_PER_POLL = 50_000_000


class Tables(NamedTuple):
    """Indexed by subsets of the groups."""

    cost: Floats  # as one cluster; infinite if that breaks a rule
    size: Ints
    needed: Ints  # under exact sizes, the size of the last cluster, or -1 if none fits; else 0
    best: Floats  # of a partition, in each number of clusters, or in any if there is one column


def enumerate_partitions(run: Run) -> None:
    problem, rules = run.problem, run.problem.rules
    groups = merge(problem, problem.group_of)
    count = len(groups.size)
    size, valid = np.zeros(1, np.int64), np.ones(1, np.bool_)
    for group in range(count):
        foes = int(groups.apart[group] @ (1 << np.arange(count)))
        valid = np.concatenate((valid, valid & (np.arange(len(valid)) & foes == 0)))
        size = np.concatenate((size, size + groups.size[group]))
    valid &= (rules.min_size <= size) & (size <= rules.max_size)
    needed = np.full(len(size), -1 if rules.sizes else 0)
    for total, last in zip(np.cumsum(rules.sizes), rules.sizes, strict=True):
        needed[size == total] = last
    most = min(count, rules.max_clusters)
    counted = problem.has_number_rules and not rules.sizes
    best = np.full((len(size), most + 1 if counted else 1), np.inf)
    best[0, 0] = -np.inf if problem.worst else 0.0
    tables = Tables(np.where(valid, 0.0, np.inf), size, needed, best)
    subset = 1
    while subset < len(size):
        if not run.budget.remains():
            return
        subset = _fill(
            problem.criterion.code, problem.weights, problem.group_of, tables, problem.worst, subset
        )
    fewest = min(rules.min_clusters, most) if counted else 0
    clusters = fewest + int(best[-1, fewest:].argmin())
    if best[-1, clusters] < np.inf:
        run.offer(_trace_back(tables, count, clusters, problem.worst)[problem.group_of])
    run.raise_lower(np.inf)


@inner_kernel
def _combined(rest: float, cost: float, worst: bool) -> float:
    return max(rest, cost) if worst else rest + cost


@inner_kernel
def _anchor(tables: Tables, subset: int) -> int:
    """Clusters are taken off in one order only: by size, or else by their first group."""
    return 0 if tables.needed[subset] else subset & -subset


@vector_kernel
def _fill(
    code: int, weights: Floats, group_of: Ints, tables: Tables, worst: bool, subset: int
) -> int:
    """Fill the tables from this subset on, for a while, and return where to go on."""
    cost, size, needed, best = tables
    members, shift, work = np.empty(len(group_of), np.int64), min(1, best.shape[1] - 1), 0
    while subset < len(cost) and work < WORK_PER_POLL:
        if cost[subset] == 0:
            count = 0
            for item, group in enumerate(group_of):
                members[count] = item
                count += subset >> group & 1
            cost[subset] = cluster_cost(code, weights, members[:count])
            work += count * len(group_of)
        anchor = _anchor(tables, subset)
        # The first group's cluster comes off first, so no other subset that holds it is needed.
        if needed[subset] >= 0 and (anchor != 1 or subset == len(cost) - 1):
            others = chosen = subset ^ anchor
            while True:
                cluster = chosen | anchor
                if cost[cluster] < np.inf and needed[subset] in (0, size[cluster]):
                    for number in range(shift, best.shape[1]):
                        rest = best[subset ^ cluster, number - shift]
                        value = _combined(rest, cost[cluster], worst)
                        best[subset, number] = min(best[subset, number], value)
                work += best.shape[1]
                if chosen == 0:
                    break
                chosen = (chosen - 1) & others
        subset += 1
    return subset


@vector_kernel
def _trace_back(tables: Tables, count: int, clusters: int, worst: bool) -> Ints:
    cost, size, needed, best = tables
    labels, shift = np.empty(count, np.int64), min(1, best.shape[1] - 1)
    subset, label = len(cost) - 1, 0
    while subset:
        anchor, winner, least = _anchor(tables, subset), subset, np.inf
        cluster = subset
        while cluster:
            if cluster & anchor == anchor and needed[subset] in (0, size[cluster]):
                value = _combined(best[subset ^ cluster, clusters - shift], cost[cluster], worst)
                if value < least:
                    winner, least = cluster, value
            cluster = (cluster - 1) & subset
        for group in range(count):
            if winner >> group & 1:
                labels[group] = label
        subset, clusters, label = subset ^ winner, clusters - shift, label + 1
    return labels
