"""The nodes of the p-median's tree: Lagrangian prices, sites fixed by them, and a branching."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.centers import clusters_about, first_prices, sites_of
from cpp_solver.relaxations.location.median_bound import Ascent, Near, make_near
from cpp_solver.relaxations.location.median_swaps import rounded, swap_centers
from cpp_solver.relaxations.location.regions import Count, Hierarchy, regions_of
from cpp_solver.relaxations.location.subgradient import Pace
from cpp_solver.relaxations.stall import Stall
from cpp_solver.tree.node import Node

NAME = "Lagrangian prices"
# The root's prices and fixings serve every node, so it is worth more.
ROOT_STALL, NODE_STALL = (6, 0.03), (2, 0.05)
# Steady when one step in four succeeds.
ROOT_PACE = Pace(first_step=0.05, growth=1.03, shrinkage=0.99, newest=0.1)
NODE_PACE = Pace(first_step=1.0, growth=1.05, shrinkage=0.98, newest=0.1)
# Rounds between two local searches from the sites in use. One costs about as much as two rounds.
ROUNDS_PER_SEARCH = 8


class Counts(NamedTuple):
    counts: tuple[Count, ...] = ()


class SiteMemory(NamedTuple):
    sites: Ints  # the numbers of those that are left; at the root, where none has a number, items
    is_open: Flags
    prices: Floats


class MedianTree:
    """For exactly as many centres as the rules allow."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._k = problem, min(problem.rules.max_clusters, problem.n)
        self._rounds = 0

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_near"}

    @cached_property
    def _near(self) -> Near:
        return make_near(self.problem.n)

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        """Most problems never need it."""
        return Hierarchy(self.problem.distances, np.sort(sites_of(self.problem)[0]))

    def root(self, centers: Ints) -> Node:
        sites, fixed = sites_of(self.problem)
        prices = first_prices(self.problem, centers)
        return Node(Counts(), SiteMemory(sites, np.arange(len(sites)) < fixed, prices))

    def solve(self, node: Node, run: Run) -> list[Node]:
        (counts,), (sites, is_open, prices), k = node.decisions, node.memory, self._k
        items = self._hierarchy.items[sites] if counts else sites
        pace = NODE_PACE if counts else ROOT_PACE
        ascent = Ascent(self.problem.weights, self._near, items, is_open, prices, pace)
        stall, stalled = Stall(*(NODE_STALL if counts else ROOT_STALL)), False
        sites = sites if counts else np.arange(len(sites))
        while not self._is_leaf(ascent, run) and not stalled:
            if not ascent.round(run, regions := regions_of(counts, sites, k, k), not counts):
                return [node]
            bound, chosen, if_reversed = ascent.bounds(regions)
            run.raise_lower(bound, NAME)
            self._rounds += 1
            if self._rounds % ROUNDS_PER_SEARCH == 0:
                self._search_locally(ascent, run)
            if run.finished:
                return []
            stalled, is_settled = stall.after(bound, run.upper), if_reversed > run.cutoff
            ascent.sites.is_open[chosen & is_settled] = True
            ascent.keep(kept := chosen | ~is_settled)
            sites = sites[kept]
        return [] if run.finished else self._children(counts, ascent)

    def _is_leaf(self, ascent: Ascent, run: Run) -> bool:
        """If only one set of centres is left, offer it."""
        items, is_open = ascent.sites[:2]
        if is_open.sum() < self._k < len(items):
            return False
        run.offer(clusters_about(self.problem, items if len(items) == self._k else items[is_open]))
        run.raise_lower(math.inf, "one set of centres is left")
        return True

    def _search_locally(self, ascent: Ascent, run: Run) -> None:
        items, is_open, use = ascent.sites[:3]
        by_use = items[np.argsort(-use, kind="stable")]
        swap_centers(run, rounded(self.problem.weights, by_use, ascent.prices, self._k), items)

    def _children(self, counts: tuple[Count, ...], ascent: Ascent) -> list[Node]:
        hierarchy, (items, is_open, use) = self._hierarchy, ascent.sites[:3]
        order = np.argsort(hierarchy.numbers[items])
        sites, is_open, use = hierarchy.numbers[items[order]], is_open[order], use[order]
        if (split := hierarchy.split(sites, np.maximum(use, is_open))) is None:
            site = int(sites[np.where(is_open, 1, np.abs(use - 0.5)).argmin()])
            split = (site, site + 1, 0, 0), (site, site + 1, 1, 1)
        memory = SiteMemory(sites, is_open, ascent.prices)
        return [Node(Counts((*counts, count)), memory) for count in split]
