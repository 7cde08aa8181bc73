"""Branch-and-bound for the p-median, on whether a site is a centre."""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.model.run import Run
from cpp_solver.relaxations.location.centers import serve
from cpp_solver.relaxations.location.median_bound import Ascent, Sites
from cpp_solver.relaxations.location.median_swaps import rounded, swap_centers


class Patience(NamedTuple):
    """A node is split once this many rounds have not closed this share of its gap."""

    rounds: int
    progress: float


# The root's prices and fixings serve every node, so it is worth more.
AT_ROOT, BELOW_ROOT = Patience(6, 0.03), Patience(1, 0.2)
# Rounds between two local searches from the sites in use. One costs about as much as two rounds.
ROUNDS_PER_SEARCH = 8
# An item's first price lies this far from its nearest centre's distance to the second's.
FIRST_PRICE = 0.3
# A site is in doubt if its use is this far from both 0 and 1.
DOUBT = 0.1
# A site serves the items on which it saves more than this share of its largest saving.
NOISE = 0.01


class Node(NamedTuple):
    bound: float
    ticket: int  # breaks ties: the newest first; the root's is 0
    sites: Sites
    prices: Floats


class MedianTree:
    """Best-first search. Every set of centres that beats the run's is under an open node."""

    def __init__(self, run: Run, centers: Ints) -> None:
        k, service = len(centers), serve(run.problem.weights, centers)
        regret = service.second_distance - service.distance if k > 1 else 0.0
        prices = service.distance + FIRST_PRICE * regret
        self._run, self._ascent = run, Ascent(run.problem.weights)
        self._tickets = itertools.count(-1, -1)
        self._open = [Node(0.0, 0, Sites(np.arange(run.problem.n), 0, k), prices)]
        self._rounds = 0

    def search(self) -> None:
        while self._open and self._run.goes_on():
            node = heapq.heappop(self._open)
            bound = self._bound(node, BELOW_ROOT if node.ticket else AT_ROOT)
            if not self._run.closes(bound):
                if not self._run.goes_on():
                    return
                self._branch(bound)
            self._report(math.inf)

    def _report(self, current: float) -> None:
        self._run.raise_lower(
            min(current, self._open[0].bound) if self._open else current, "Lagrangian prices"
        )

    def _bound(self, node: Node, patience: Patience) -> float:
        """Raise the bound and fix sites until the node closes or progress stalls."""
        run, ascent, bound = self._run, self._ascent, node.bound
        ascent.start(node.sites, node.prices)
        history: list[float] = []
        while not self._is_leaf():
            if len(history) > patience.rounds:
                before = history[-1 - patience.rounds]
                if history[-1] - before <= patience.progress * (run.upper - before):
                    return bound
            if not ascent.round(run):
                return bound
            self._rounds += 1
            reached, if_open, if_closed = ascent.bounds()
            history.append(reached)
            bound = max(bound, reached)
            self._report(bound)
            if self._rounds % ROUNDS_PER_SEARCH == 0:
                self._search_locally()
            if run.closes(bound):
                return bound
            self._fix(if_open > run.cutoff, if_closed > run.cutoff)
        return math.inf

    def _is_leaf(self) -> bool:
        """If only one set of centres is left, offer it."""
        items, opened, k = self._ascent.sites
        if opened < k < len(items):
            return False
        self._run.offer(serve(self._run.problem.weights, items[:k]).nearest)
        return True

    def _search_locally(self) -> None:
        (items, _, k), climb = self._ascent.sites, self._ascent.climb
        by_use = items[np.argsort(-climb.usage, kind="stable")]
        centers = rounded(self._run.problem.weights, by_use, climb.best.prices, k)
        swap_centers(self._run, centers, items)

    def _fix(self, closes: Flags, opens: Flags) -> None:
        if closes.any() or opens.any():
            opened = self._ascent.sites.opened
            free = opened + np.concatenate(
                [np.flatnonzero(opens), np.flatnonzero(~closes & ~opens)]
            )
            self._ascent.keep(np.concatenate([np.arange(opened), free]), opened + int(opens.sum()))

    def _branch(self, bound: float) -> None:
        """Close, or open, one site."""
        (items, opened, k), prices = self._ascent.sites, self._ascent.climb.best.prices
        position, items = self._doubtful_site(), items.copy()
        items[[opened, position]] = items[[position, opened]]
        for sites in Sites(np.delete(items, opened), opened, k), Sites(items, opened + 1, k):
            heapq.heappush(self._open, Node(bound, next(self._tickets), sites, prices))

    def _doubtful_site(self) -> int:
        """The position of the site whose use is most in doubt, but if possible not of a pair's.

        Either item of a cluster of two is its centre, and deciding which gains nothing.
        """
        (items, opened, _), climb = self._ascent.sites, self._ascent.climb
        doubt = np.minimum(climb.usage, 1 - climb.usage)
        positions = opened + np.argsort(-doubt[opened:], kind="stable")
        for position in positions[doubt[positions] > DOUBT]:
            margins = climb.best.prices - self._run.problem.weights[items[position]]
            if np.count_nonzero(margins > NOISE * margins.max()) > 2:
                return position
        return positions[0]
