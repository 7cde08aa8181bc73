"""Exact k-means pricing: depth-first search that halves boxes of centres, then decides groups."""

import math
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.relaxations.clusters.pricers.centers_bounds import (
    STATE,
    Box,
    BoxScratch,
    chord_bound,
    decide,
    measure,
    settle,
    size_price,
)
from cpp_solver.relaxations.clusters.pricers.centers_local import Cloud, Terms

# After this many halvings an axis, what keeps a box open is ties, which no halving breaks.
HALVINGS_PER_AXIS = 20
# With so few doubtful points for each wide axis, deciding them is quicker than halving the box.
FEW_PER_AXIS = 2.5
# An axis is wide from this share of the widest. The others add little doubt.
WIDE = 0.3
# The cheapest clusters that one search returns.
KEPT = 32
# The work that a box, or a group in it, counts for beside its coordinates.
OVERHEAD = 8


class BoxTree(NamedTuple):
    states: Any  # of the open boxes, which form a stack
    lows: Floats
    highs: Floats
    moments: Floats
    seen: Flags  # scratch, by twin; all false between nodes
    clusters: Flags  # the cheapest that were met
    costs: Floats


class BoxSearch:
    """A resumable search for a cluster that is cheaper than `best` by more than `tolerance`."""

    def __init__(
        self, cloud: Cloud, terms: Terms, usable: Flags, best: float, tolerance: float
    ) -> None:
        count, axes = cloud.points.shape
        order = np.argsort(~usable, kind="stable")
        self.best, self._tolerance, self._depth = best, float(tolerance), 1
        self._cloud, self._terms = cloud, terms
        self._scratch = BoxScratch(
            order,
            inside=np.zeros(count, np.bool_),
            least=np.empty(count),
            most=np.empty(count),
            rivalled=np.zeros(count, np.bool_),
            keys=np.empty(count),
            counts=np.empty(count, np.int64),
            center=np.empty(axes),
        )
        depth = count + HALVINGS_PER_AXIS * axes + 2
        self._tree = BoxTree(
            states=np.zeros(depth, (np.record, STATE)),
            lows=np.empty((depth, axes)),
            highs=np.empty((depth, axes)),
            moments=np.zeros((depth, axes)),
            seen=np.zeros(count, np.bool_),
            clusters=np.zeros((KEPT, count), np.bool_),
            costs=np.full(KEPT, math.inf),
        )
        root = self._tree.states[0]
        root["bound"], root["constant"] = -math.inf, terms.constant
        root["undecided"], root["branch"] = usable.sum(), -1
        self._tree.lows[0], self._tree.highs[0] = cloud.points.min(axis=0), cloud.points.max(axis=0)
        if terms.min_size <= cloud.size.min():
            self._start_from_single_groups(usable & (cloud.size <= terms.max_size))

    def _start_from_single_groups(self, fitting: Flags) -> None:
        """Free the search of the rule that a cluster is not empty.

        If some reward is positive, that group alone beats the empty cluster. If none is, no
        cluster beats the best single group.
        """
        rewards = np.where(fitting, self._terms.reward, -math.inf)
        group = int(rewards.argmax())
        self._tree.clusters[0, group] = True
        self._tree.costs[0] = self._terms.constant - rewards[group]
        self.best = min(self.best, float(self._tree.costs[0]))
        self._terms = self._terms._replace(min_size=0)
        self._depth = int(rewards[group] > 0)

    def advance(self, work: int) -> bool:
        """Search on, and say whether the search is complete."""
        self._depth, self.best = _search(
            self._cloud,
            self._terms,
            self._scratch,
            self._tree,
            self._depth,
            self.best,
            self._tolerance,
            work,
        )
        return self._depth == 0

    @property
    def floor(self) -> float:
        """No cluster costs less, but for rounding."""
        open_bounds = self._tree.states["bound"][: self._depth]
        return float(open_bounds.min(initial=self.best - self._tolerance))

    def clusters_below(self, cost: float) -> Flags:
        return self._tree.clusters[self._tree.costs < cost]


@inner_kernel
def _search(
    cloud: Cloud,
    terms: Terms,
    scratch: BoxScratch,
    tree: BoxTree,
    depth: int,
    best: float,
    tolerance: float,
    work: int,
) -> tuple[int, float]:
    """If a cluster beats `best` by more than `tolerance`, a cheapest one is under an open node."""
    while depth > 0 and work > 0:
        depth -= 1
        box = Box(tree.states[depth], tree.lows[depth], tree.highs[depth], tree.moments[depth])
        work -= (box.state.undecided + OVERHEAD) * (OVERHEAD + 3 * len(box.low)) // 2
        if box.state.branch >= 0:
            _take_branch(cloud, terms, scratch, box)
        measure(cloud, terms, scratch, box)
        settle(cloud, terms, scratch, box)
        if box.state.size > terms.max_size:
            continue
        if box.state.undecided == 0:
            if box.state.size >= terms.min_size and box.state.size > 0:
                best = min(best, _keep(scratch, tree, box))
            continue
        price = size_price(cloud, terms, scratch, box)
        if price == np.inf:  # all the undecided groups together are too small
            continue
        bound, mass = chord_bound(cloud, terms, scratch, box, price)
        box.state.bound = max(box.state.bound, bound)
        if box.state.bound < best - tolerance:
            _trim(cloud, terms, scratch, box, price, mass, best - tolerance - bound)
            group = _doubtful_group(cloud, scratch, tree.seen, box, price)
            depth += _branch(scratch.center, box, tree, depth + 1, group)
    return depth, best


@inner_part
def _trim(
    cloud: Cloud,
    terms: Terms,
    scratch: BoxScratch,
    box: Box,
    price: float,
    mass: float,
    slack: float,
) -> None:
    """Give up the centres, and the choices of groups, that add more than `slack` to the bound."""
    radius = np.sqrt(slack / mass)
    for axis in range(len(scratch.center)):
        box.low[axis] = max(box.low[axis], scratch.center[axis] - radius)
        box.high[axis] = min(box.high[axis], scratch.center[axis] + radius)
    for position in range(box.state.undecided - 1, -1, -1):
        group = scratch.order[position]
        paid = price * cloud.size[group]
        joins = paid - scratch.most[group] > slack and not scratch.rivalled[group]
        if joins or scratch.least[group] - paid > slack:
            decide(cloud, terms, scratch, box, position, joins)


@inner_part
def _doubtful_group(cloud: Cloud, scratch: BoxScratch, seen: Flags, box: Box, price: float) -> int:
    """The group to branch on, or -1 if halving the box will do more."""
    chosen, doubt, points = -1, -np.inf, 0
    for position in range(box.state.undecided):
        group = scratch.order[position]
        paid = price * cloud.size[group]
        own = min(paid - scratch.least[group], scratch.most[group] - paid)
        if scratch.rivalled[group] and scratch.most[group] < paid:
            own = np.inf  # the bound counts it in full, and perhaps its rival too
        if own > 0 and not seen[cloud.twin[group]]:
            seen[cloud.twin[group]] = True
            points += 1
        if own > doubt:
            chosen, doubt = group, own
    for position in range(box.state.undecided):
        seen[cloud.twin[scratch.order[position]]] = False
    axes = len(scratch.center)
    widest, wide = _width(box, _widest_axis(box)), 0
    for axis in range(axes):
        wide += _width(box, axis) >= WIDE * widest
    halves = points > FEW_PER_AXIS * wide and box.state.halvings < HALVINGS_PER_AXIS * axes
    return -1 if halves and doubt < np.inf else chosen


@inner_part
def _width(box: Box, axis: int) -> float:
    return box.high[axis] - box.low[axis]


@inner_part
def _widest_axis(box: Box) -> int:
    widest = 0
    for axis in range(len(box.low)):
        if _width(box, axis) > _width(box, widest):
            widest = axis
    return widest


@inner_part
def _branch(center: Floats, box: Box, tree: BoxTree, above: int, group: int) -> int:
    """Turn the box into its children, and count them. The one `above` it is searched first."""
    first = Box(tree.states[above], tree.lows[above], tree.highs[above], tree.moments[above])
    box.state.branch, box.state.joins = group, False
    if box.state.undecided == 0:
        return 1
    box.state.halvings += group < 0
    tree.states[above] = box.state
    first.state.joins = True
    for axis in range(len(center)):
        first.low[axis], first.high[axis] = box.low[axis], box.high[axis]
        first.moment[axis] = box.moment[axis]
    if group < 0:
        axis = _widest_axis(box)
        middle = (box.low[axis] + box.high[axis]) / 2
        if center[axis] < middle:
            first.high[axis] = box.low[axis] = middle
        else:
            first.low[axis] = box.high[axis] = middle
    return 2


@inner_part
def _take_branch(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """A group that joins sends its rivals out. One that leaves takes its worse twins along:
    a cluster that holds one of them has its equal, or better, in the other branch.
    """
    chosen, joins = box.state.branch, box.state.joins
    for position in range(box.state.undecided - 1, -1, -1):
        group = scratch.order[position]
        if joins:
            leaves = cloud.has_apart[chosen] and cloud.apart[chosen, group]
        else:
            alike = cloud.twin[group] == cloud.twin[chosen] and not cloud.has_apart[chosen]
            leaves = alike and terms.reward[group] <= terms.reward[chosen]
        if leaves or group == chosen:
            decide(cloud, terms, scratch, box, position, joins and group == chosen)


@inner_part
def _keep(scratch: BoxScratch, tree: BoxTree, box: Box) -> float:
    """Cost a fully decided cluster at its own mean, and keep it if it is among the cheapest."""
    cost = box.state.constant
    for axis in range(len(box.moment) if box.state.mass > 0 else 0):
        cost -= box.moment[axis] ** 2 / box.state.mass
    dearest = 0
    for slot in range(len(tree.costs)):
        if tree.costs[slot] > tree.costs[dearest]:
            dearest = slot
    if cost < tree.costs[dearest]:
        tree.costs[dearest] = cost
        for group in range(len(scratch.inside)):
            tree.clusters[dearest, group] = scratch.inside[group]
    return cost
