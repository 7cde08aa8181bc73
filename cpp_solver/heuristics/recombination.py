"""Two ways to cross partitions in slots."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.heuristics.population import overlaps
from cpp_solver.model.groups import connected
from cpp_solver.model.problem import Problem


def best_of_both(problem: Problem, one: Ints, other: Ints, slots: int) -> Ints:
    """The better of the two in each region: a set of slots that holds the same groups in both.

    This is partition crossover (Whitley, Hains and Howe, 2009). With many clusters, an annealing
    that is worse on the whole is still better in places.
    """
    region_of = connected(slots, one, other)
    combine, costs = np.maximum if problem.worst else np.add, []
    for slot_of in one, other:
        used, labels = np.unique(slot_of, return_inverse=True)
        costs.append(np.full(slots, -np.inf if problem.worst else 0.0))
        combine.at(costs[-1], region_of[used], problem.costs(labels[problem.group_of]))
    return np.where((costs[0] < costs[1])[region_of[one]], one, other)


def grafted(mother: Ints, father: Ints, slots: int, distance: Floats) -> Ints:
    """The mother, with the half of the father's clusters that lies at the least distance."""
    father = _aligned(father, mother, slots)
    count = np.bincount(father, minlength=slots)
    mean = np.where(count, np.bincount(father, distance, slots) / count.clip(1), np.inf)
    is_grafted = mean <= np.median(mean[count > 0])
    return np.where(is_grafted[father] | is_grafted[mother], father, mother)


def _aligned(slot_of: Ints, model: Ints, slots: int) -> Ints:
    """The same clusters, each in the free slot of the model that it shares most with."""
    ours, theirs, shared = overlaps(slot_of, model)
    order, new_slot, free = np.argsort(-shared), [-1] * slots, set(range(slots))
    for old, new in zip(ours[order].tolist(), theirs[order].tolist(), strict=True):
        if new_slot[old] < 0 and new in free:
            new_slot[old] = new
            free.remove(new)
    return np.array([new if new >= 0 else free.pop() for new in new_slot])[slot_of]
