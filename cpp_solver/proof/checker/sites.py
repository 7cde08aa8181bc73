"""The p-median: at most so many sites are open, and each item is served by one of them."""

from typing import NamedTuple

import numpy as np

from cpp_solver.proof.checker.goals import Goal, fixed
from cpp_solver.proof.checker.reading import Array, Fields


class Sites(NamedTuple):
    weights: Array  # sites by items, times 2**shift, rounded down; n + 1 rows add up in 64 bits
    shift: int
    most: int
    is_open: Array
    is_free: Array  # neither open nor closed

    @classmethod
    def of(cls, weights: Array, most: int, is_open: Array, is_site: Array) -> "Sites":
        shift = max(0, (4 * len(weights) * int(np.abs(weights).max())).bit_length() - 62)
        return cls((weights >> shift).astype(np.int64), shift, most, is_open, is_site & ~is_open)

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
    return goal.close(int(sites.weights[possible].min(axis=0).sum()) << sites.shift)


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
    ceiling = (1 << 61) // n
    price = (fixed(step.numbers("items", n)) >> sites.shift).clip(0, ceiling).astype(np.int64)
    savings, alive = np.zeros(n, object), sites.is_open | sites.is_free
    savings[alive] = (price - sites.weights[alive]).clip(0).sum(axis=1).tolist()
    free = np.flatnonzero(sites.is_free)
    chosen, others = np.split(free[np.argsort(-savings[free], kind="stable")], [sites.left])
    bound = int(price.sum()) - savings[sites.is_open].sum() - savings[chosen].sum()
    if not fixes:
        return goal.close(bound << sites.shift)
    gap, is_open, is_free = (
        (goal.cutoff >> sites.shift) - bound,
        sites.is_open.copy(),
        np.zeros(n, bool),
    )
    if gap < 0:
        return [goal.about(sites.with_none_left())]
    is_open[chosen] = savings[chosen] - savings[others].max(initial=0) > gap
    is_free[chosen] = ~is_open[chosen]
    if len(chosen):
        is_free[others] = savings[chosen[-1]] - savings[others] <= gap
    return [goal.about(sites._replace(is_open=is_open, is_free=is_free))]
