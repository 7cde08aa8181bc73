"""Price k-means clusters by their centres: local search, then branch-and-bound on boxes."""

import math
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Floats, Ints
from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.context import Context
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part, kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.groups import Groups
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE
from cpp_solver.solvers.columns.pricing import Duals, Priced
from cpp_solver.solvers.quantile import quantile

# --------------------------------------------------------------------------------------------------
# The k-means pricing problem, and local search on it.

# A move must gain this share of the reward at stake, so that rounding cannot make it cycle.
LEAST_GAIN = 1e-12
# Sweeps over the groups from one start, beyond one for each step or swap that sizes may force.
MAX_SWEEPS = 50


class Cloud(NamedTuple):
    """The groups of a node, as heavy points."""

    points: Floats
    mass: Floats  # of its items together; perhaps 0
    size: Ints  # its weight in the size rules
    twin: Ints  # equal for groups of the same point, mass and size
    apart: Flags
    has_apart: Flags  # whether its row of `apart` holds any


class Terms(NamedTuple):
    """A cluster costs `constant`, plus its points' sum of squares, less its members' rewards."""

    reward: Floats
    constant: float
    min_size: int
    max_size: int


@inner_kernel
def squared_distance(points: Floats, row: int, center: Floats) -> float:
    total = 0.0
    for axis in range(len(center)):
        total += (points[row, axis] - center[axis]) ** 2
    return total


@kernel
def descend(
    cloud: Cloud, terms: Terms, usable: Flags, clusters: Flags, costs: Floats, work: int
) -> int:
    """Improve clusters in place until the work is spent, and count those that are done.

    One that cannot be brought within the rules keeps the cost that it came with.
    """
    center = np.zeros(cloud.points.shape[1], np.float64)
    blocked = np.empty(len(usable), np.int64)  # how many reasons keep each group out
    for row in range(len(clusters)):
        if work <= 0:
            return row
        inside, mass, size = clusters[row], 0.0, 0
        for group in range(len(inside)):
            blocked[group] = 0 if usable[group] else 1
        for group in range(len(inside)):
            if inside[group]:
                inside[group] = False
                if blocked[group] == 0:
                    mass, size = _flip(cloud, group, inside, blocked, center, mass, size)
        if size == 0:
            continue
        for _ in range(MAX_SWEEPS + terms.max_size // 2 + terms.min_size):
            work -= 2 * cloud.points.size
            mass, size, moved = _sweep(cloud, terms, inside, blocked, center, mass, size)
            if not moved:
                break
        if terms.min_size <= size <= terms.max_size:
            costs[row] = terms.constant
            for group in range(len(inside)):
                if inside[group]:
                    squares = cloud.mass[group] * squared_distance(cloud.points, group, center)
                    costs[row] += squares - terms.reward[group]
    return len(clusters)


@inner_part
def _sweep(
    cloud: Cloud, terms: Terms, inside: Flags, blocked: Ints, center: Floats, mass: float, size: int
) -> tuple[float, int, bool]:
    """Add or drop each group for which that pays, moving the centre along.

    If the sizes allow none, take the best step towards them, or swap two groups.
    """
    moved = False
    joiner, leaver, joining, leaving = -1, -1, np.inf, -np.inf
    for group in range(len(inside)):
        if blocked[group]:
            continue
        own, reward = cloud.mass[group], terms.reward[group]
        squares = own * squared_distance(cloud.points, group, center)
        margin, excess = LEAST_GAIN * abs(reward), squares - reward
        if inside[group]:
            pays = mass > own and squares * mass > (reward + margin) * (mass - own)
            fits = size - cloud.size[group] >= terms.min_size
            if excess - margin > leaving:
                leaver, leaving = group, excess - margin
        else:
            pays = squares * mass < (reward - margin) * (mass + own)
            fits = size + cloud.size[group] <= terms.max_size
            if excess < joining and (fits or size >= terms.min_size):
                joiner, joining = group, excess
        if pays and fits:
            mass, size = _flip(cloud, group, inside, blocked, center, mass, size)
            moved = True
    if moved:
        return mass, size, True
    joins = joiner >= 0 and size < terms.min_size
    leaves = size > terms.max_size and mass > cloud.mass[leaver]
    if joiner >= 0 and joining < leaving and not (joins or leaves):
        swapped = size + cloud.size[joiner] - cloud.size[leaver]
        joins = leaves = terms.min_size <= swapped <= terms.max_size
    if joins:
        mass, size = _flip(cloud, joiner, inside, blocked, center, mass, size)
    if leaves:
        mass, size = _flip(cloud, leaver, inside, blocked, center, mass, size)
    return mass, size, joins or leaves


@inner_part
def _flip(
    cloud: Cloud, group: int, inside: Flags, blocked: Ints, center: Floats, mass: float, size: int
) -> tuple[float, int]:
    """Add or drop a group, keeping `center` the mean. Returns the new mass and size."""
    sign = -1 if inside[group] else 1
    inside[group] = sign > 0
    grown = mass + sign * cloud.mass[group]
    pull = sign * cloud.mass[group] / grown if grown > 0 else 0.0
    for axis in range(len(center)):
        center[axis] += pull * (cloud.points[group, axis] - center[axis])
    if cloud.has_apart[group]:
        for other in range(len(inside)):
            blocked[other] += sign * cloud.apart[group, other]
    return grown, size + sign * cloud.size[group]


# --------------------------------------------------------------------------------------------------
# What a box of centres says about the clusters whose mean lies in it.
#
# A group's *term* is `mass * |point - y|^2 - reward`, at the centre y.

STATE = np.dtype(
    [
        ("bound", np.float64),
        ("undecided", np.int64),  # groups
        ("size", np.int64),  # of the members
        ("mass", np.float64),
        ("constant", np.float64),
        ("halvings", np.int64),
        ("branch", np.int64),  # the group to decide on entry, or -1
        ("joins", np.bool_),  # whether that group does
    ],
    align=True,
)
# Where in its range a term is taken to lie when size is priced: low, since the bound is a minimum.
TYPICAL = 0.1


class Box(NamedTuple):
    """A node of the search. Its members' terms add up to mass |y|^2 - 2 y.moment + constant."""

    state: Any  # a record of type STATE
    low: Floats  # the corners
    high: Floats
    moment: Floats


class BoxScratch(NamedTuple):
    """The groups as the current node sees them."""

    order: Ints  # the undecided come first; a subtree only permutes those
    inside: Flags  # for the decided: whether it is a member
    least: Floats  # of its term over the box
    most: Floats
    rivalled: Flags  # it is apart from an undecided group
    keys: Floats  # with `counts`, the input of `quantile`
    counts: Ints
    center: Floats  # where the bound is attained


@inner_part
def decide(
    cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box, position: int, joins: bool
) -> None:
    """Settle the group at this position, which the last undecided group then takes."""
    order, last = scratch.order, box.state.undecided - 1
    group = order[position]
    order[position], order[last] = order[last], group
    box.state.undecided = last
    scratch.inside[group] = joins
    if joins:
        mass = cloud.mass[group]
        box.state.size += cloud.size[group]
        box.state.mass += mass
        box.state.constant -= terms.reward[group]
        for axis in range(len(box.moment)):
            box.moment[axis] += mass * cloud.points[group, axis]
            box.state.constant += mass * cloud.points[group, axis] ** 2


@inner_part
def measure(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """Find each undecided group's range over the box, and whether it has a rival."""
    axes, count = len(scratch.center), box.state.undecided
    for position in range(count):
        group = scratch.order[position]
        near = far = 0.0
        for axis in range(axes):
            below = box.low[axis] - cloud.points[group, axis]
            above = cloud.points[group, axis] - box.high[axis]
            near += max(max(below, above), 0.0) ** 2
            far += min(below, above) ** 2
        scratch.least[group] = cloud.mass[group] * near - terms.reward[group]
        scratch.most[group] = cloud.mass[group] * far - terms.reward[group]
        scratch.rivalled[group] = False
        if cloud.has_apart[group]:
            for other in range(count):
                scratch.rivalled[group] |= cloud.apart[group, scratch.order[other]]


@inner_part
def settle(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """Decide the groups that a best cluster takes, or leaves, at every centre in the box.

    A group whose term is never negative can be dropped once the least size is reached. One
    whose term is always negative can be added if it has no rival and there is room for all.
    """
    for _ in range(2):  # each rule may open the way for the other
        need, room = terms.min_size - box.state.size, terms.max_size - box.state.size
        total = 0
        for position in range(box.state.undecided - 1, -1, -1):
            group = scratch.order[position]
            if cloud.size[group] > room or (need <= 0 and scratch.least[group] >= 0):
                decide(cloud, terms, scratch, box, position, False)
            else:
                total += cloud.size[group]
        if total > room:
            break
        for position in range(box.state.undecided - 1, -1, -1):
            group = scratch.order[position]
            if scratch.most[group] < 0 and not scratch.rivalled[group]:
                decide(cloud, terms, scratch, box, position, True)
        if need <= 0:
            return
    _settle_by_exchange(cloud, terms, scratch, box)


@inner_part
def _settle_by_exchange(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> None:
    """Where sizes bind, rank the *plain* groups: those of size 1 with no rival.

    Swapping two of them breaks no rule, so a best cluster holds those with the lowest terms:
    at most `room`, and at most `need` if the last term is positive. Likewise it holds at least
    `need - others`, and at least `room - others` if the next term is negative.
    """
    need, room = terms.min_size - box.state.size, terms.max_size - box.state.size
    others = 0
    for position in range(box.state.undecided):
        group = scratch.order[position]
        if cloud.size[group] != 1 or scratch.rivalled[group]:
            others += cloud.size[group]
    leave_above = min(
        _plain_rank(cloud, scratch, box, scratch.most, room),
        max(_plain_rank(cloud, scratch, box, scratch.most, need), 0.0),
    )
    take_below = max(
        _plain_rank(cloud, scratch, box, scratch.least, need - others + 1),
        min(_plain_rank(cloud, scratch, box, scratch.least, room - others + 1), 0.0),
    )
    for position in range(box.state.undecided - 1, -1, -1):
        group = scratch.order[position]
        if cloud.size[group] == 1:
            joins = scratch.most[group] < take_below and not scratch.rivalled[group]
            if joins or scratch.least[group] > leave_above:
                decide(cloud, terms, scratch, box, position, joins)


@inner_part
def _plain_rank(cloud: Cloud, scratch: BoxScratch, box: Box, values: Floats, rank: int) -> float:
    """The `rank`-th lowest value among the plain groups, counting from 1."""
    if rank <= 0 or rank > box.state.undecided:
        return -np.inf if rank <= 0 else np.inf
    count = 0
    for position in range(box.state.undecided):
        group = scratch.order[position]
        if cloud.size[group] == 1 and not scratch.rivalled[group]:
            scratch.keys[count], scratch.counts[count] = values[group], 1
            count += 1
    return quantile(scratch.keys, scratch.counts, count, rank)


@inner_part
def size_price(cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box) -> float:
    """A reward for each unit of size at which the groups that gain about meet the size rules."""
    need, room = terms.min_size - box.state.size, terms.max_size - box.state.size
    count, wanted = box.state.undecided, 0
    for position in range(count):
        group = scratch.order[position]
        typical = scratch.least[group] + TYPICAL * (scratch.most[group] - scratch.least[group])
        scratch.keys[position] = typical / cloud.size[group]
        scratch.counts[position] = cloud.size[group]
        wanted += cloud.size[group] * (typical < 0)
    if need <= wanted <= room:
        return 0.0
    return quantile(scratch.keys, scratch.counts, count, need if wanted < need else room + 1)


@inner_part
def chord_bound(
    cloud: Cloud, terms: Terms, scratch: BoxScratch, box: Box, price: float
) -> tuple[float, float]:
    """A bound B and a mass M: at a centre y in the box, no cluster is below B + M |y - center|^2.

    Paying `price` for each unit of size and charging it back for the most that the rules allow
    raises no cluster's cost. An undecided group then adds at least min(0, t), for its term t;
    that is concave, so above its chord over t's range. The chords sum to a round quadratic.
    """
    center, axes = scratch.center, len(scratch.center)
    mass, constant = box.state.mass, box.state.constant
    constant += price * ((terms.min_size if price > 0 else terms.max_size) - box.state.size)
    for axis in range(axes):
        center[axis] = box.moment[axis]
    for position in range(box.state.undecided):
        group = scratch.order[position]
        paid = price * cloud.size[group]
        least, most = scratch.least[group] - paid, max(scratch.most[group] - paid, 0.0)
        if least < 0:
            slope = least / (least - most)
            pull = slope * cloud.mass[group]
            mass += pull
            constant -= slope * (terms.reward[group] + paid + most)
            for axis in range(axes):
                center[axis] += pull * cloud.points[group, axis]
                constant += pull * cloud.points[group, axis] ** 2
    for axis in range(axes):
        moment = center[axis]
        free = moment / mass if mass > 0 else 0.0
        center[axis] = min(max(free, box.low[axis]), box.high[axis])
        constant += center[axis] * (mass * center[axis] - 2 * moment)
    return constant, mass


# --------------------------------------------------------------------------------------------------
# Exact k-means pricing: depth-first search that halves boxes of centres, then decides groups.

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


# --------------------------------------------------------------------------------------------------
# Price k-means clusters by their centres.
#
# About a centre y, group g adds `mass[g] * |point[g] - y|^2 - reward[g]` to a cluster's reduced
# cost, and the sum over the members is least when y is their mean. So the cheapest cluster can be
# sought among centres, in a few dimensions, instead of among subsets.

# Starts from single groups, times the coordinates. More mostly find the same clusters again.
START_WORK = 200_000
# Slices after which a floor is not worth waiting for, if there are clusters to return.
PATIENCE = 4
# A reduced cost is clearly negative from this many tolerances below zero.
CLEARLY = 100


class CenterPricer:
    """Exact pricing for the sum of squares of `problem.points`, on the groups of one node."""

    name = "centre pricer"
    takes_cuts = False
    lists = False

    @staticmethod
    def serves(problem: Problem) -> bool:
        is_least_sum = problem.is_k_means or (problem.criterion.has_masses and not problem.worst)
        return is_least_sum and problem.points is not None

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        assert problem.points is not None
        self._rules = problem.rules
        self._count = len(groups.size)
        self._own_squares = problem.costs(group_of)
        self._cloud = _cloud(problem.points, problem.masses, group_of, groups)
        self._spread = float(self._cloud.mass @ (self._cloud.points**2).sum(axis=1))
        self._usable = ~groups.apart.diagonal()
        self._next_start = 0
        self._recent = np.zeros((0, self._count), np.bool_)  # the last local optima

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        starts = np.concatenate([unpack(seeds, self._count), self._single_groups()])
        clusters, costs = self._local_optima(duals, starts, context)
        return pack(clusters[costs < -self._rounding(duals)])

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        starts = np.concatenate([self._recent, self._single_groups()])
        clusters, costs = self._local_optima(duals, starts, context)
        rounding = self._rounding(duals)
        found = [clusters[costs < -rounding]]
        best = float(costs.min(initial=math.inf))
        floor, slices = math.inf, 0
        for terms in self._terms(duals):
            search = BoxSearch(self._cloud, terms, self._usable, best, tolerance / 2)
            while not search.advance(WORK_PER_POLL // 2):
                slices += 1
                if not context.budget.remains():
                    break
                if slices >= PATIENCE and search.best < -CLEARLY * max(tolerance, rounding):
                    break
            best, floor = search.best, min(floor, search.floor)
            found.append(search.clusters_below(-rounding))
        return Priced(pack(np.concatenate(found)), floor - rounding)

    def enumerate_columns(
        self, duals: Duals, threshold: float, limit: int, context: Context
    ) -> Priced:
        return Priced(pack(self._recent[:0]), -math.inf)

    def _terms(self, duals: Duals) -> list[Terms]:
        """One pricing problem for each type of cluster."""
        rules, reward = self._rules, duals.item - self._own_squares
        types = zip(
            rules.low[:, SIZE].tolist(), rules.high[:, SIZE].tolist(), duals.by_type, strict=True
        )
        return [
            Terms(reward, -float(duals.cluster + own), max(1, low), high)
            for low, high, own in types
        ]

    def _rounding(self, duals: Duals) -> float:
        rewards = np.abs(duals.item).sum() + abs(duals.cluster) + np.abs(duals.by_type).sum()
        return ROUNDING * float(self._spread + self._own_squares.sum() + rewards)

    def _single_groups(self) -> Flags:
        """As many as we can afford, taking turns from call to call."""
        count = min(self._count, 1 + START_WORK // self._cloud.points.size)
        starts = np.zeros((count, self._count), np.bool_)
        starts[np.arange(count), (self._next_start + np.arange(count)) % self._count] = True
        self._next_start += count
        return starts

    def _local_optima(self, duals: Duals, starts: Flags, context: Context) -> tuple[Flags, Floats]:
        """The distinct clusters that these starts descend to, cheapest first, and their costs."""
        every_terms = self._terms(duals)
        clusters = np.tile(starts & self._usable, (len(every_terms), 1, 1))
        costs = np.full(clusters.shape[:2], math.inf)
        for terms, rows, row_costs in zip(every_terms, clusters, costs, strict=True):
            done = 0
            while done < len(rows) and context.budget.remains():
                done += descend(
                    self._cloud,
                    terms,
                    self._usable,
                    rows[done:],
                    row_costs[done:],
                    WORK_PER_POLL // 2,
                )
        valid = np.isfinite(costs)
        clusters, costs = clusters[valid], costs[valid]
        order = np.argsort(costs, kind="stable")
        bits = pack(clusters)
        distinct = list({bits[row].tobytes(): row for row in order}.values())
        self._recent = clusters[distinct]
        return self._recent, costs[distinct]


def _cloud(points: Floats, masses: Floats, group_of: Ints, groups: Groups) -> Cloud:
    """The groups' means, on the principal axes, where boxes fit the data best."""
    means = np.zeros((len(groups.size), max(1, points.shape[1])))
    np.add.at(
        means[:, : points.shape[1]], group_of, masses[:, None] * (points - points.mean(axis=0))
    )
    mass = np.bincount(group_of, masses).astype(np.float64)
    means /= np.where(mass > 0, mass, 1.0)[:, None]
    traits = np.column_stack([means, mass, groups.size])
    twin = np.unique(traits, axis=0, return_inverse=True)[1].reshape(-1).astype(np.int64)
    axes = np.linalg.svd(means, full_matrices=False)[2]
    return Cloud(
        points=np.ascontiguousarray(means @ axes.T),
        mass=mass,
        size=groups.size,
        twin=twin,
        apart=groups.apart,
        has_apart=np.asarray(groups.apart.any(axis=1)),
    )
