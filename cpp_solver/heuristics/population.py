"""A steady-state population of partitions, which stays diverse because like competes with like."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.run import Run

NICHE = 0.15  # partitions that differ in a smaller share of the items count as alike
PATIENCE = 3  # children in a row that fail to enter, per member, before the population is given up


class Member(NamedTuple):
    value: float
    labels: Ints


def better(one: Member, other: Member) -> Member:
    return other if other.value <= one.value else one


def evolve(
    run: Run, size: int, founder: Callable[[], Member], child_of: Callable[[Ints, Ints], Member]
) -> float:
    """Breed until the population stagnates, and return its best value."""
    population = [founder()]
    while len(population) < size and run.goes_on():
        population.append(founder())
    failures = 0
    while size > 1 and failures < PATIENCE * size and run.goes_on():
        mother, father = (population[at].labels for at in run.rng.choice(size, 2, replace=False))
        child = child_of(mother, father)
        distances = [distance(child.labels, member.labels) for member in population]
        rival = int(np.argmin(distances))
        if distances[rival] > NICHE * len(mother):
            rival = max(range(size), key=lambda at: population[at].value)
        failures += 1
        if child.value < population[rival].value - 1e-9 * abs(child.value):
            population[rival], failures = child, 0
    return min(member.value for member in population)


def overlaps(one: Ints, other: Ints) -> tuple[Ints, Ints, Ints]:
    """Each pair of a cluster of one and a cluster of the other that share items, and how many."""
    base = other.max() + 1
    pairs, shared = np.unique(one * base + other, return_counts=True)
    return pairs // base, pairs % base, shared


def distance(one: Ints, other: Ints) -> int:
    """About how many items must move to turn one partition into the other."""
    clusters, _, shared = overlaps(one, other)
    kept = np.zeros(one.max() + 1, np.int64)
    np.maximum.at(kept, clusters, shared)
    return len(one) - int(kept.sum())
