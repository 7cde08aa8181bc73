"""Branch on how many centres a region holds.

To close a single site gains little, since its neighbour steps in. So the sites are numbered along
a dendrogram, whose every branch is a run of numbers: a region. Any two are nested or disjoint, and
under bounds on such regions the best choice of sites is still greedy.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, kernel
from cpp_solver.solvers.quantile import quantile

# A region's number of centres is in doubt if it is this far from a whole number.
DOUBT = 0.15

Count = tuple[int, int, int, int]  # a decision: the sites from, and before; the fewest, the most
Split = tuple[Count, Count]


class Hierarchy:
    def __init__(self, distances: Floats, sites: Ints) -> None:
        """`sites` are items, in ascending order."""
        table = distances if len(sites) == len(distances) else distances[np.ix_(sites, sites)]
        self._first, self._stop, self._reach = _average_linkage(table.astype(np.float32))
        self.items = np.empty_like(sites)  # by the sites' numbers
        self.numbers = np.zeros(len(distances), np.int64)  # by item
        self.numbers[sites] = self._first[: len(sites)]
        self.items[self.numbers[sites]] = sites

    def splits(self, sites: Ints, use: Floats, most: int = 1) -> list[Split]:
        """Round down, and up, the centres of the regions that are in doubt and stand out most.

        `use` says how far each of these sites is open.
        """
        opened = np.zeros(len(self.items) + 1)
        opened[sites + 1] = use
        before = opened.cumsum()
        totals = before[self._stop] - before[self._first]
        doubt = np.abs(totals - totals.round())
        doubtful = np.flatnonzero(doubt > DOUBT)
        # Regions that differ only in sites which are not in doubt pose the same question.
        passed = np.cumsum(np.abs(opened - opened.round()) > DOUBT / 10)
        found: dict[tuple[int, int], Split] = {}
        for region in doubtful[np.argsort(-(doubt * self._reach)[doubtful], kind="stable")]:
            run, below = (int(self._first[region]), int(self._stop[region])), int(totals[region])
            split = (*run, 0, below), (*run, below + 1, len(self.items))
            found.setdefault((passed[run[0]], passed[run[1]]), split)
            if len(found) == most:
                break
        return list(found.values())


@kernel
def _average_linkage(table: NDArray[np.float32]) -> tuple[Ints, Ints, Floats]:
    """Each branch's run of numbers, and its distance from its sibling. The leaves come first.

    Follows a chain of nearest neighbours until two are each other's (Murtagh, 1983).
    """
    n = len(table)
    size, parent = np.ones(2 * n - 1, np.int64), np.zeros(2 * n - 1, np.int64)
    first, reach = np.zeros(2 * n - 1, np.int64), np.zeros(2 * n - 1, np.float64)
    branch, alive, chain = np.arange(n), np.arange(n), np.empty(n, np.int64)
    length = 0
    for merged in range(n, 2 * n - 1):
        left = 2 * n - merged
        if length == 0:
            chain[0], length = alive[0], 1
        while True:
            last, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            nearest, least = previous, table[last, previous] if length > 1 else np.inf
            for row in alive[:left]:
                if table[last, row] < least and row != last:
                    nearest, least = row, table[last, row]
            if nearest == previous:
                break
            chain[length], length = nearest, length + 1
        one, other, length = branch[last], branch[previous], length - 2
        size[merged], first[other] = size[one] + size[other], size[one]
        parent[one] = parent[other] = branch[last] = merged
        reach[one] = reach[other] = least
        kept, share = 0, size[other] / size[merged]
        for row in alive[:left]:
            mean = table[last, row] + share * (table[previous, row] - table[last, row])
            table[last, row] = table[row, last] = max(mean, least)
            alive[kept], kept = row, kept + (row != previous)
    stop = np.empty(2 * n - 1, np.int64)
    reach[-1] = 2 * reach[-2] if n > 1 else 0.0  # the whole stands out most
    for each in range(2 * n - 2, -1, -1):
        first[each] += first[parent[each]] if each < 2 * n - 2 else 0
        stop[each] = first[each] + size[each]
    return first, stop, reach


class Regions(NamedTuple):
    """By the positions of a node's sites. The shorter come first, and the last is the whole."""

    first: Ints
    stop: Ints
    fewest: Ints  # centres
    most: Ints
    keys: Floats  # with `counts`, the input of `quantile`
    counts: Ints


def with_count(counts: tuple[Count, ...], count: Count) -> tuple[Count, ...]:
    """Decisions are kept in the order of `Regions`."""
    return tuple(sorted({*counts, count}, key=lambda each: (each[1] - each[0], each)))


def regions_of(counts: tuple[Count, ...], sites: Ints, fewest: int, most: int) -> Regions:
    """`sites` are the numbers of those that are left, in ascending order."""
    table = np.array([*counts, (0, sites[-1] + 1, fewest, most)]).T.copy()
    first, stop = np.searchsorted(sites, table[:2])
    scratch = np.empty(len(sites)), np.empty(len(sites), np.int64)
    return Regions(first, stop, table[2], table[3], *scratch)


@inner_kernel
def choose(regions: Regions, savings: Floats, is_open: Flags, merit: Floats) -> bool:
    """Give a positive merit to the sites that save most together. False if no choice is allowed.

    From the innermost region out, bar those past its most, and insist on those up to its fewest.
    """
    for site in range(len(savings)):
        merit[site] = np.inf if is_open[site] else savings[site]
        if is_open[site] and savings[site] == -np.inf:
            return False
    for region in range(len(regions.first)):
        merits = merit[regions.first[region] : regions.stop[region]]
        fewest, most = regions.fewest[region], regions.most[region]
        if fewest > min(most, len(merits)):
            return False
        for bars in range(1 + (fewest < most)):
            rank = most if bars or fewest == most else fewest
            if bars and rank >= len(merits):
                continue
            for site in range(len(merits)):
                regions.keys[site], regions.counts[site] = -merits[site], 1
            last = -quantile(regions.keys, regions.counts, len(merits), rank) if rank else np.inf
            for value in merits:
                rank -= value > last
            for site, value in enumerate(merits):
                within = (value > last) | ((value == last) & (rank > 0))
                rank -= within & (value == last)
                if within and not bars:
                    if value == -np.inf:
                        return False
                    merits[site] = np.inf
                elif not within and (bars or fewest == most):
                    if value == np.inf:
                        return False
                    merits[site] = -np.inf
    return True


@kernel
def reversal_losses(regions: Regions, savings: Floats, is_open: Flags, merit: Floats) -> Floats:
    """What the best choice loses if a site that it takes is closed, or another one is opened.

    The choices form a generalised matroid, so one exchange is enough: with a site, or with none.
    Sites with the same innermost region can be exchanged for the same others.
    """
    outside = len(regions.first)  # the innermost region of "none"
    innermost, held = np.empty(len(savings), np.int64), np.zeros(outside, np.int64)
    for region in range(outside - 1, -1, -1):
        for site in range(regions.first[region], regions.stop[region]):
            innermost[site] = region
            held[region] += merit[site] > 0
    example = np.full(outside + 1, -1)
    weakest, strongest = np.full(outside + 1, np.inf), np.full(outside + 1, -np.inf)
    displaced, admitted = np.full(outside + 1, np.inf), np.full(outside + 1, -np.inf)
    weakest[outside] = strongest[outside] = 0.0
    for site in range(len(savings)):
        region = innermost[site]
        example[region] = site
        if merit[site] <= 0:
            strongest[region] = max(strongest[region], savings[site])
        elif not is_open[site]:
            weakest[region] = min(weakest[region], savings[site])
    for source, leaving in enumerate(example):
        for target, entering in enumerate(example):
            fits = True
            for region in range(outside):
                first, stop = regions.first[region], regions.stop[region]
                after = held[region] - (first <= leaving < stop) + (first <= entering < stop)
                fits &= regions.fewest[region] <= after <= regions.most[region]
            if fits:
                displaced[target] = min(displaced[target], weakest[source])
                admitted[source] = max(admitted[source], strongest[target])
    losses = np.empty(len(savings), np.float64)
    for site in range(len(savings)):
        saving, region = savings[site], innermost[site]
        losses[site] = saving - admitted[region] if merit[site] > 0 else displaced[region] - saving
    return losses
