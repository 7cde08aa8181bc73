"""Exact k-means pricing: depth-first search that halves boxes of centres, then decides groups."""

import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.jit import inner_kernel
from cpp_solver.relaxations.clusters.pricers.centers_bounds import (
    BOUND,
    CONSTANT,
    GROUP,
    HALVINGS,
    JOINS,
    MASS,
    OPEN,
    SIZE,
    VECTORS,
    Scratch,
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


class Tree(NamedTuple):
    stack: Floats  # the open nodes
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
        self._scratch = Scratch(
            order,
            inside=np.zeros(count, np.bool_),
            least=np.empty(count),
            most=np.empty(count),
            rivalled=np.zeros(count, np.bool_),
            keys=np.empty(count),
            counts=np.empty(count, np.int64),
            center=np.empty(axes),
        )
        self._tree = Tree(
            stack=np.zeros((count + HALVINGS_PER_AXIS * axes + 2, VECTORS + 3 * axes)),
            seen=np.zeros(count, np.bool_),
            clusters=np.zeros((KEPT, count), np.bool_),
            costs=np.full(KEPT, math.inf),
        )
        root = self._tree.stack[0]
        root[[BOUND, OPEN, CONSTANT, GROUP]] = -math.inf, usable.sum(), terms.constant, -1
        root[VECTORS:-axes] = np.concatenate([cloud.points.min(axis=0), cloud.points.max(axis=0)])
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
        open_bounds = self._tree.stack[: self._depth, BOUND]
        return float(open_bounds.min(initial=self.best - self._tolerance))

    def clusters_below(self, cost: float) -> Flags:
        return self._tree.clusters[self._tree.costs < cost]


@inner_kernel
def _search(
    cloud: Cloud,
    terms: Terms,
    scratch: Scratch,
    tree: Tree,
    depth: int,
    best: float,
    tolerance: float,
    work: int,
) -> tuple[int, float]:
    """If a cluster beats `best` by more than `tolerance`, a cheapest one is under an open node."""
    while depth > 0 and work > 0:
        depth -= 1
        node = tree.stack[depth]
        work -= (int(node[OPEN]) + VECTORS) * len(node) // 2
        if node[GROUP] >= 0:
            _take_branch(cloud, terms, scratch, node)
        measure(cloud, terms, scratch, node)
        settle(cloud, terms, scratch, node)
        if node[SIZE] > terms.max_size:
            continue
        if node[OPEN] == 0:
            if node[SIZE] >= terms.min_size and node[MASS] > 0:
                best = min(best, _keep(scratch, tree, node))
            continue
        price = size_price(cloud, terms, scratch, node)
        if price == np.inf:  # all the undecided groups together are too small
            continue
        bound, mass = chord_bound(cloud, terms, scratch, node, price)
        node[BOUND] = max(node[BOUND], bound)
        if node[BOUND] < best - tolerance:
            _trim(cloud, terms, scratch, node, price, mass, best - tolerance - bound)
            group = _doubtful_group(cloud, scratch, tree.seen, node, price)
            depth += _branch(scratch.center, node, tree.stack[depth + 1], group)
    return depth, best


@inner_kernel
def _trim(
    cloud: Cloud,
    terms: Terms,
    scratch: Scratch,
    node: Floats,
    price: float,
    mass: float,
    slack: float,
) -> None:
    """Give up the centres, and the choices of groups, that add more than `slack` to the bound."""
    axes = len(scratch.center)
    radius = np.sqrt(slack / mass)
    for axis in range(axes):
        low, high = VECTORS + axis, VECTORS + axes + axis
        node[low] = max(node[low], scratch.center[axis] - radius)
        node[high] = min(node[high], scratch.center[axis] + radius)
    for position in range(int(node[OPEN]) - 1, -1, -1):
        group = scratch.order[position]
        paid = price * cloud.size[group]
        joins = paid - scratch.most[group] > slack and not scratch.rivalled[group]
        if joins or scratch.least[group] - paid > slack:
            decide(cloud, terms, scratch, node, position, joins)


@inner_kernel
def _doubtful_group(cloud: Cloud, scratch: Scratch, seen: Flags, node: Floats, price: float) -> int:
    """The group to branch on, or -1 if halving the box will do more."""
    chosen, doubt, points = -1, -np.inf, 0
    for position in range(int(node[OPEN])):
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
    for position in range(int(node[OPEN])):
        seen[cloud.twin[scratch.order[position]]] = False
    axes = len(scratch.center)
    widest, wide = _width(node, axes, _widest_axis(node, axes)), 0
    for axis in range(axes):
        wide += _width(node, axes, axis) >= WIDE * widest
    halves = points > FEW_PER_AXIS * wide and node[HALVINGS] < HALVINGS_PER_AXIS * axes
    return -1 if halves and doubt < np.inf else chosen


@inner_kernel
def _width(node: Floats, axes: int, axis: int) -> float:
    return node[VECTORS + axes + axis] - node[VECTORS + axis]


@inner_kernel
def _widest_axis(node: Floats, axes: int) -> int:
    widest = 0
    for axis in range(axes):
        if _width(node, axes, axis) > _width(node, axes, widest):
            widest = axis
    return widest


@inner_kernel
def _branch(center: Floats, node: Floats, first: Floats, group: int) -> int:
    """Turn the node into its children, of which `first` is searched first, and count them."""
    node[GROUP], node[JOINS] = group, 0
    if node[OPEN] == 0:
        return 1
    node[HALVINGS] += group < 0
    for index in range(len(node)):
        first[index] = node[index]
    first[JOINS] = 1
    if group < 0:
        axes = len(center)
        low = VECTORS + _widest_axis(node, axes)
        middle = (node[low] + node[low + axes]) / 2
        if center[low - VECTORS] < middle:
            first[low + axes] = node[low] = middle
        else:
            first[low] = node[low + axes] = middle
    return 2


@inner_kernel
def _take_branch(cloud: Cloud, terms: Terms, scratch: Scratch, node: Floats) -> None:
    """A group that joins sends its rivals out. One that leaves takes its worse twins along:
    a cluster that holds one of them has its equal, or better, in the other branch.
    """
    chosen, joins = int(node[GROUP]), node[JOINS] > 0
    for position in range(int(node[OPEN]) - 1, -1, -1):
        group = scratch.order[position]
        if joins:
            leaves = cloud.has_apart[chosen] and cloud.apart[chosen, group]
        else:
            alike = cloud.twin[group] == cloud.twin[chosen] and not cloud.has_apart[chosen]
            leaves = alike and terms.reward[group] <= terms.reward[chosen]
        if leaves or group == chosen:
            decide(cloud, terms, scratch, node, position, joins and group == chosen)


@inner_kernel
def _keep(scratch: Scratch, tree: Tree, node: Floats) -> float:
    """Cost a fully decided cluster at its own mean, and keep it if it is among the cheapest."""
    cost = node[CONSTANT]
    for index in range(len(node) - len(scratch.center), len(node)):
        cost -= node[index] ** 2 / node[MASS]
    dearest = 0
    for slot in range(len(tree.costs)):
        if tree.costs[slot] > tree.costs[dearest]:
            dearest = slot
    if cost < tree.costs[dearest]:
        tree.costs[dearest] = cost
        for group in range(len(scratch.inside)):
            tree.clusters[dearest, group] = scratch.inside[group]
    return cost
