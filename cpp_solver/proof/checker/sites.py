"""The p-median: at most so many sites are open, and each item is served by one of them."""

from typing import NamedTuple

import numpy as np

from cpp_solver.proof.checker.goals import Goal, fixed
from cpp_solver.proof.checker.reading import Array, Fields

ROUGH = 1 << 62


class Sites(NamedTuple):
    weights: Array  # sites by items
    rough: Array  # the same, shifted into 64 bits, to skip the items that a site cannot save on
    shift: int
    most: int
    is_open: Array
    is_free: Array  # neither open nor closed

    @classmethod
    def of(cls, weights: Array, most: int, is_open: Array, is_site: Array) -> "Sites":
        shift = max(0, int(np.abs(weights).max()).bit_length() - 60)
        rough = (weights >> shift).astype(np.int64)
        return cls(weights, rough, shift, most, is_open, is_site & ~is_open)

    def with_none_left(self) -> "Sites":
        return self._replace(most=-1)

    @property
    def left(self) -> int:
        return self.most - int(self.is_open.sum())


def evident(goal: Goal, _: Fields) -> list[Goal]:
    """Each item is served by the nearest site that can be open."""
    sites = goal.problem
    possible = sites.is_open | (sites.is_free & (sites.left > 0))
    if sites.left < 0 or not possible.any():
        return []
    return goal.close(sites.weights[possible].min(axis=0).sum())


def branch(goal: Goal, step: Fields) -> list[Goal]:
    """A site is closed, or open."""
    sites = goal.problem
    site = np.arange(len(sites.is_free)) == step.whole("site", 0, len(sites.is_free) - 1)
    closed = sites._replace(is_free=sites.is_free & ~site)
    opened = closed._replace(is_open=sites.is_open | site)
    if sites.is_open[site].any():
        closed = sites.with_none_left()
    elif not sites.is_free[site].any():
        opened = sites.with_none_left()
    return [goal.about(closed), goal.about(opened)]


def prices(goal: Goal, step: Fields) -> list[Goal]:
    """An item costs at least its price, less what the open sites save on it.

    Close the goal, or else fix each site whose reversal would pass the cutoff.
    """
    sites, fixes, n = goal.problem, step.flag("fixes"), len(goal.problem.is_free)
    if sites.left < 0:
        return [goal] if fixes else []
    price, savings = fixed(step.numbers("items", n)), np.zeros(n, object)
    rough = (price >> sites.shift).clip(-ROUGH, ROUGH).astype(np.int64)
    for site in np.flatnonzero(sites.is_open | sites.is_free):
        near = np.flatnonzero(sites.rough[site] <= rough)
        savings[site] = np.maximum(price[near] - sites.weights[site, near], 0).sum()
    free = np.flatnonzero(sites.is_free)
    chosen, others = np.split(free[np.argsort(-savings[free], kind="stable")], [sites.left])
    bound = price.sum() - savings[sites.is_open].sum() - savings[chosen].sum()
    if not fixes:
        return goal.close(bound)
    if (gap := goal.cutoff - bound) < 0:
        return [goal.about(sites.with_none_left())]
    is_open, is_free = sites.is_open.copy(), np.zeros(n, bool)
    is_open[chosen] = savings[chosen] - savings[others].max(initial=0) > gap
    is_free[chosen] = ~is_open[chosen]
    if len(chosen):
        is_free[others] = savings[chosen[-1]] - savings[others] <= gap
    return [goal.about(sites._replace(is_open=is_open, is_free=is_free))]
