"""Complete enumeration, by dynamic programming over the subsets of the groups (Jensen, 1969).

A layer holds the least cost of covering each subset with a certain list of clusters. The next
layer adds one more cluster, of one type.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import BLOCK_CELLS, WORK_PER_POLL
from cpp_solver.core.jit import vector_kernel
from cpp_solver.criteria.costs import Cost, cluster_cost
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.support import DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.solver import Solver

MAX_GROUPS = 20  # each one more triples the time
INSTANT = 12  # groups; with more, a time-out should still have a partition and a bound


class Layer(NamedTuple):
    best: Floats  # by subset
    # The layers that it came from, each with the costs of the cluster added, if one was.
    sources: tuple[tuple["Layer", Floats | None], ...] = ()


class OutOfTime(Exception):
    pass


def serves(problem: Problem) -> bool:
    return problem.n_groups <= MAX_GROUPS


def solve(run: Run, search: LocalSearch) -> None:
    run.journal.methods.append("enumerate")
    if run.problem.n_groups > INSTANT:
        raise_combinatorial_bound(run)
        search.improve()
    try:
        last = min(_last_layers(run), key=lambda layer: layer.best[-1], default=None)
    except OutOfTime:
        return
    value = np.inf if last is None else float(last.best[-1])
    if last is not None and value < np.inf:
        run.offer(_trace_back(last, run.problem)[run.problem.group_of], wins_ties=True)
        value -= run.pool.noise(value)
    run.conclude(value, "enumeration")


def _last_layers(run: Run) -> list[Layer]:
    """One for each allowed number of clusters."""
    problem, rules = run.problem, run.problem.rules
    costs, most = _costs_by_type(run), min(rules.max_clusters, problem.n_groups)
    start = np.full(costs.shape[1], np.inf)
    start[0] = -np.inf if problem.worst else 0.0
    by_count = {0: Layer(start)}
    for kind, cost in enumerate(costs):
        is_last, reached = kind == len(costs) - 1, dict[int, list[Layer]]()
        for count, layer in by_count.items():
            room = min(int(rules.most[kind]), most - count)
            for added in range(room + 1):
                if added:
                    layer = _extended(run, layer, cost, is_last, is_last and added == room)
                if added >= rules.fewest[kind]:
                    reached.setdefault(count + added, []).append(layer)
        by_count = {count: _least_of(layers) for count, layers in reached.items()}
    return [layer for count, layer in by_count.items() if count >= rules.min_clusters]


def _costs_by_type(run: Run) -> Floats:
    """Types by subsets: the cost as one cluster, or infinity if that breaks a rule."""
    problem, count = run.problem, run.problem.n_groups
    rules, subsets = problem.rules.merged(problem.group_of), np.arange(1 << count)
    blocks = np.array_split(subsets, 1 + len(subsets) * count // BLOCK_CELLS)
    bits = 1 << np.arange(count)
    fits = np.concatenate([rules.types_fitted(block[:, None] & bits > 0) for block in blocks])
    fits[0] = False
    if problem.has_apart:
        for bit, conflicts in zip(bits, merge(problem, problem.group_of).apart @ bits, strict=True):
            fits[(subsets & bit > 0) & (subsets & conflicts > 0)] = False
    cost, subset = np.where(fits.any(axis=1), 0.0, np.inf), 0
    while subset < len(cost):
        if not run.budget.remains():
            raise OutOfTime
        subset = _fill(problem.criterion.cost, problem.weights, problem.group_of, cost, subset)
    return np.where(fits.T, cost, np.inf).copy()


def _extended(run: Run, layer: Layer, cost: Floats, in_order: bool, completes: bool) -> Layer:
    best, subset, worst = np.full(len(cost), np.inf), 0, run.problem.worst
    if completes:
        best[-1] = (np.maximum if worst else np.add)(layer.best, cost[::-1]).min()
    while subset < len(cost) and not completes:
        if not run.budget.remains():
            raise OutOfTime
        subset = _extend(layer.best, cost, best, worst, in_order, subset)
    return Layer(best, ((layer, cost),))


def _least_of(layers: list[Layer]) -> Layer:
    if len(layers) == 1:
        return layers[0]
    best = np.minimum.reduce([layer.best for layer in layers])
    return Layer(best, tuple((layer, None) for layer in layers))


def _trace_back(layer: Layer, problem: Problem) -> Ints:
    labels, groups = np.empty(problem.n_groups, np.int64), np.arange(problem.n_groups)
    left, label, subsets = len(layer.best) - 1, 0, np.arange(len(layer.best))
    while left:
        layer, cost = min(layer.sources, key=lambda source: source[0].best[left])
        if cost is not None:
            clusters = subsets[subsets & left == subsets]
            combine = np.maximum if problem.worst else np.add
            cluster = clusters[combine(layer.best[left ^ clusters], cost[clusters]).argmin()]
            labels[cluster >> groups & 1 > 0], left, label = label, left ^ cluster, label + 1
    return labels


@vector_kernel
def _fill(kind: Cost, weights: Floats, group_of: Ints, cost: Floats, subset: int) -> int:
    """Cost the allowed subsets from this one on, for a while, and return where to go on."""
    members, work = np.empty(len(group_of), np.int64), 0
    while subset < len(cost) and work < WORK_PER_POLL:
        if cost[subset] == 0:
            count = 0
            for item, group in enumerate(group_of):
                members[count] = item
                count += subset >> group & 1
            cost[subset] = cluster_cost(kind, weights, members[:count])
            work += count * len(group_of)
        subset += 1
    return subset


@vector_kernel
def _extend(
    before: Floats, cost: Floats, after: Floats, worst: bool, in_order: bool, subset: int
) -> int:
    """If all clusters to come are of one type, they come `in_order` of their first groups."""
    everything, work = len(cost) - 1, 0
    while subset <= everything and work < WORK_PER_POLL:
        value, free = before[subset], everything ^ subset
        if value < np.inf:
            first = free & -free if in_order else 0
            others = chosen = free ^ first
            while True:
                own, at = cost[np.uint64(chosen | first)], np.uint64(subset | chosen | first)
                if own < np.inf:
                    after[at] = min(after[at], max(value, own) if worst else value + own)
                work += 1
                if chosen == 0:
                    break
                chosen = (chosen - 1) & others
        subset += 1
    return subset


SOLVER = Solver("enumeration", Support(SUM | WORST | DEMAND | RULES | SITES, when=serves), solve)
