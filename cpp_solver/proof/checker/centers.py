"""The p-median under rules on clusters or links: a cluster costs its cheapest site's row."""

from collections.abc import Iterator

import numpy as np

from cpp_solver.proof.checker.goals import INFINITE, Goal
from cpp_solver.proof.checker.reading import Array, Fields
from cpp_solver.proof.checker.searches import Pricing


def evident(goal: Goal, _: Fields) -> list[Goal]:
    """Each item is served from the nearest site; or the links leave one partition, or none."""
    problem = goal.problem
    if problem.is_contradictory:
        return []
    costs = np.where(problem.serves, problem.weights, INFINITE)
    if np.triu(~problem.groups_apart, 1).any():
        return goal.close(costs.min(axis=0).sum())
    if not problem.rules.allow(problem.group):
        return []
    clusters = problem.group == np.arange(problem.group.max() + 1)[:, None]
    return goal.close(sum(costs[each][:, each].sum(axis=1).min() for each in clusters))


def about_each(pricing: Pricing, service: Array, group: Array) -> Iterator[tuple[int, Pricing]]:
    """Once its centre is chosen, a cluster's cost is linear: the centre's group, and its gains."""
    for site, costs in enumerate(service):
        gain = pricing.gain.copy()
        np.add.at(gain, group, costs)
        yield int(group[site]), pricing._replace(gain=gain)
