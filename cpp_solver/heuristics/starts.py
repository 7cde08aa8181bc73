"""Quick partitions that heed only the sizes. They give each group a slot, and compile nothing."""

import heapq

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules


def slot_types(rules: Rules) -> tuple[Ints, int]:
    """A type for each slot, and how many of the first must be used. The rules are on groups."""
    types, required = rules.slot_types()
    return (types if rules.typed else types[: min(rules.n, rules.max_clusters)]), required


def quotas(rules: Rules, types: Ints) -> Floats:
    """A size for each of these slots, all equally far from the least towards the greatest."""
    low, high = rules.low[types, SIZE], rules.high[types, SIZE].clip(max=rules.total_size)
    wanted = low + (high - low) * max(0, rules.total_size - low.sum()) / max(1, (high - low).sum())
    return wanted * (rules.total_size / wanted.sum())


def dealt(size: Ints, kind: Ints, quota: Floats, rng: np.random.Generator) -> Ints:
    """Each group to the slot that lacks most. The last kind is first, and each is spread evenly."""
    order, slot_of = rng.permutation(len(size)), np.empty(len(size), np.int64)
    surplus = [(-wanted, slot) for slot, wanted in enumerate(quota.tolist())]
    heapq.heapify(surplus)
    for group in order[np.argsort(-kind[order], kind="stable")].tolist():
        least, slot_of[group] = surplus[0]
        heapq.heapreplace(surplus, (least + int(size[group]), surplus[0][1]))
    return slot_of


def kinds(rules: Rules) -> Ints:
    """Groups of one kind use the same resources. Heavier kinds have higher numbers."""
    order = np.lexsort(rules.usage.T[::-1])
    kind = np.zeros(rules.n, np.int64)
    kind[order[1:]] = np.diff(rules.usage[order], axis=0).any(axis=1).cumsum()
    return kind


def bisected(problem: Problem, size: Ints, quota: Floats) -> Ints:
    """Compact clusters: halve the groups between two far ones, and each half again."""
    distances, slot_of = problem.distances, np.empty(len(size), np.int64)
    leader = np.unique(problem.group_of, return_index=True)[1]
    border = np.rint(np.concatenate(([0.0], quota.cumsum())) + 1e-6)
    parts = [(np.arange(len(size)), 0, len(quota))]
    while parts:
        groups, first, end = parts.pop()
        if end - first == 1 or len(groups) < 2:
            slot_of[groups] = first
            continue
        items, middle = leader[groups], (first + end) // 2
        from_one = distances[items[distances[items[0], items].argmax()], items]
        groups = groups[np.argsort(from_one - distances[items[from_one.argmax()], items])]
        reached = size[groups].cumsum() - size[groups] / 2
        cut = np.searchsorted(reached, border[middle] - border[first])
        parts += (groups[:cut], first, middle), (groups[cut:], middle, end)
    return slot_of
