"""The p-median under rules on clusters or links: a Lagrangian tree with knapsacks."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import SETUP_SHARE, WORK_PER_POLL
from cpp_solver.core.jit import inner_part, kernel
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules, misfit
from cpp_solver.model.run import Run, needs_clusters
from cpp_solver.model.support import (
    DEMAND,
    LINKS,
    NUMBER,
    RESOURCES,
    SITES,
    SIZES,
    SUM,
    WISHES,
    Support,
)
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.location import knapsacks
from cpp_solver.solvers.location.centers import first_centers, first_prices, sites_of
from cpp_solver.solvers.location.knapsacks import (
    NOWHERE,
    Customers,
    Services,
    keep_only,
    make_knapsack,
    propagate,
)
from cpp_solver.solvers.location.p_median import swap_centers
from cpp_solver.solvers.location.regions import (
    Count,
    Hierarchy,
    regions_of,
    reversal_losses,
    with_count,
)
from cpp_solver.solvers.location.subgradient import Pace, start_climb
from cpp_solver.solvers.solver import Solver, root_bound
from cpp_solver.solvers.stall import Stall
from cpp_solver.tree.parallel import explore_in_parallel
from cpp_solver.tree.search import Node

# --------------------------------------------------------------------------------------------------
# Make a partition of the clusters that the relaxation chose, by moving and swapping groups.

# The price of a broken rule grows by this factor whenever no move pays, so many times at most.
GROWTH, RISES = 4.0, 8
LEAST_GAIN = 1e-9  # of the price, so that rounding cannot make moves cycle


class Clusters(NamedTuple):
    labels: Ints  # of the groups
    members: Ints  # by label; so many as `length` says
    length: Ints
    totals: Ints  # of load
    foes: Ints  # groups by labels: how many it is apart from


@kernel
def repair(customers: Customers, centers: Ints, labels: Ints, price: float) -> float:
    """Improve the groups' labels in place, and return their cost; infinity if a rule is broken.

    A label is a position in `centers`, or NOWHERE. `price` is the first for a unit of overload.
    """
    count, k, load = len(labels), len(centers), customers.load
    cost = np.empty((count, k), np.float64)
    totals, foes = np.zeros(k, np.int64), np.zeros((count, k), np.int64)
    members, length = np.empty((k, count), np.int64), np.zeros(k, np.int64)
    clusters = Clusters(labels, members, length, totals, foes)
    for group in range(count):
        nearest = 0
        for label in range(k):
            cost[group, label] = customers.cost[centers[label], group]
            nearest = label if cost[group, label] < cost[group, nearest] else nearest
        label, labels[group] = nearest if labels[group] == NOWHERE else labels[group], NOWHERE
        _move(customers, clusters, group, label)
    heavy = 1 + customers.high // 8  # the overload that a pair of foes counts for
    for _ in range(RISES):
        moved = True
        while moved:
            moved = False
            for group in range(count):
                here = labels[group]
                if customers.own[centers[here]] == group:
                    continue
                before = misfit(totals[here], customers.low, customers.high)
                best, target, mate = -LEAST_GAIN * price, NOWHERE, NOWHERE
                for there in range(k):
                    rise = cost[group, there] - cost[group, here]
                    rise += price * heavy * (foes[group, there] - foes[group, here])
                    # Of two groups that gain by a swap, one gains by its own half.
                    relief = min(before + max(0, customers.low - totals[there]), load[group])
                    if there == here or rise >= price * relief:
                        continue
                    for place in range(-1, length[there]):
                        shift, change, other = load[group], rise, NOWHERE
                        if place >= 0:
                            other = members[there, place]
                            if customers.own[centers[there]] == other:
                                continue
                            shift -= load[other]
                            shunned = foes[other, here] - foes[other, there]
                            if len(customers.apart):
                                shunned -= 2 * customers.apart[group, other]
                            change += cost[other, here] - cost[other, there]
                            change += price * heavy * shunned
                        change += price * _overload(customers, totals, here, there, shift)
                        if change < best:
                            best, target, mate = change, there, other
                if target != NOWHERE:
                    moved = True
                    _move(customers, clusters, group, target)
                    if mate != NOWHERE:
                        _move(customers, clusters, mate, here)
        value, broken = 0.0, 0
        for group, label in enumerate(labels):
            value += cost[group, label]
            broken += foes[group, label] + misfit(totals[label], customers.low, customers.high)
        if not broken:
            return value
        price *= GROWTH
    return np.inf


@inner_part
def _overload(customers: Customers, totals: Ints, here: int, there: int, shift: int) -> int:
    """The change in it, if so much load moves."""
    low, high = customers.low, customers.high
    after = misfit(totals[here] - shift, low, high) + misfit(totals[there] + shift, low, high)
    return after - misfit(totals[here], low, high) - misfit(totals[there], low, high)


@inner_part
def _move(customers: Customers, clusters: Clusters, group: int, target: int) -> None:
    labels, members, length, totals, foes = clusters
    source = labels[group]
    if source != NOWHERE:
        length[source] -= 1
        for place in range(length[source]):
            if members[source, place] == group:
                members[source, place] = members[source, length[source]]
        totals[source] -= customers.load[group]
    labels[group], members[target, length[target]] = target, group
    length[target] += 1
    totals[target] += customers.load[group]
    for other in range(len(customers.apart)):
        foes[other, source] -= customers.apart[group, other] & (source != NOWHERE)
        foes[other, target] += customers.apart[group, other]


# --------------------------------------------------------------------------------------------------
# Branch on how many centres a region holds, and then on which site serves a group.
#
# The knapsacks follow one resource. Any other rule is left to the branching and the solution pool.

NAME, REPAIR = "knapsack bound", "repair of knapsacks"
STEP_SIZES = Pace(first_step=0.1, growth=1.1, shrinkage=0.95, newest=0.15)
STEPS = 20  # in a round; between rounds, services are fixed
HEADROOM = 0.3  # within a round, a price may rise by this share of itself and of the average
ROOT_STALL, NODE_STALL = (5, 0.02), (1, 0.2)
STRICT = 100.0  # times the usual price of overload, so that a valid start stays valid
WORTH_OFFERING = 1.02  # times the best value: other centres may make up the rest


class Decisions(NamedTuple):
    counts: tuple[Count, ...] = ()
    services: tuple[tuple[int, int, bool], ...] = ()  # a site, a group, and whether it serves it


class KnapsackMemory(NamedTuple):
    sites: Ints
    allowed: NDArray[np.uint8]  # packed
    prices: Floats


def binding_resources(rules: Rules) -> list[int]:
    """Those that forbid some cluster, the one that is fullest or least slack first."""
    low, high, totals = rules.low.max(axis=0), rules.high.min(axis=0), rules.usage.sum(axis=0)
    lightest = rules.usage.min(axis=0)
    binds = (
        (lightest < 0) | (low > lightest) | (high < totals - (rules.min_clusters - 1) * lightest)
    )
    pressure = np.maximum(
        totals / np.maximum(1, high) / rules.max_clusters,
        low * rules.min_clusters / np.maximum(1, totals),
    )
    return [each for each in np.argsort(-pressure, kind="stable").tolist() if binds[each]]


class CapacitatedTree:
    name = NAME
    branches_on = "regions and services"

    def __init__(self, problem: Problem) -> None:
        self.problem, rules = problem, problem.own_rules
        self._hierarchy = Hierarchy(problem.distances, np.sort(sites_of(problem)[0]))
        items, group_of = self._hierarchy.items, problem.group_of
        cost = problem.weights[items]
        if problem.has_groups:
            order = np.argsort(group_of, kind="stable")
            cost = np.add.reduceat(
                cost[:, order], np.unique(group_of[order], return_index=True)[1], 1
            )
        unsigned = (each for each in binding_resources(rules) if rules.usage[:, each].min() >= 0)
        resource = next(unsigned, SIZE)
        load = rules.merged(group_of).usage[:, resource].copy()
        low, high = int(rules.low[:, resource].min()), int(rules.high[:, resource].max())
        self._customers = Customers(
            np.ascontiguousarray(cost),
            group_of[items],
            load,
            low if low > load.min() else 0,
            min(high, int(load.sum())),
            merge(problem, group_of).apart if problem.has_apart else np.zeros((0, 0), np.bool_),
        )
        self._sack = make_knapsack(len(load))

    def root(self, centers: Ints) -> Node:
        problem, customers = self.problem, self._customers
        allowed, (items, fixed) = np.ones(customers.cost.shape, np.bool_), sites_of(problem)
        for site in self._hierarchy.numbers[items[:fixed]]:
            keep_only(allowed, customers.own[site], site)
        prices = np.bincount(problem.group_of, first_prices(problem, centers)).astype(float)
        return Node(
            Decisions(), KnapsackMemory(np.arange(len(allowed)), np.packbits(allowed), prices)
        )

    def solve(self, node: Node, run: Run) -> list[Node]:
        services = _services_of(node)
        if services is None:
            run.raise_lower(math.inf, "a closed site is to serve")
            return []
        record = knapsacks.Record(
            np.zeros(services.allowed.shape), np.zeros(1), np.empty_like(services.home)
        )
        prices = self._tighten(node, services, record, run)
        if prices is None:
            return [node]
        run.context.count(f"branching on the {NAME}")
        if run.context.is_on(
            REPAIR
        ):  # the average of the steps is nearer to the LP's point than any one
            likeliest = np.where(record.use.max(axis=0) > 0, record.use.argmax(axis=0), NOWHERE)
            self._repair(services.sites, likeliest, STRICT * prices, run)
        live = services.allowed.any(axis=1)
        memory = KnapsackMemory(services.sites[live], np.packbits(services.allowed[live]), prices)
        branches = self._branches(node.decisions, services, record.use / record.total)
        return [Node(decisions, memory) for decisions in branches]

    def _tighten(
        self, node: Node, services: Services, record: knapsacks.Record, run: Run
    ) -> Floats | None:
        """Raise the bound and bar services until that stalls. The prices, unless the run ends."""
        customers, rules, is_root = self._customers, self.problem.rules, not any(node.decisions)
        counts, sites = node.decisions.counts, services.sites
        regions = regions_of(counts, sites, rules.min_clusters, rules.max_clusters)
        savings, slope, merit = np.zeros((3, len(sites)))
        choice = knapsacks.Choice(savings, slope, np.zeros(len(sites), np.bool_), merit)
        climb, height = start_climb(node.memory.prices, STEP_SIZES, floor=-math.inf)
        lists, stall = (
            knapsacks.make_lists(services),
            Stall(*(ROOT_STALL if is_root else NODE_STALL)),
        )
        rounds, taken, stalled = 0, 0, False
        while self._is_open(services, run):
            if stalled:
                return climb.prices
            sizes = np.abs(climb.prices) + self.problem.ordinary_weight / len(climb.prices)
            climb.ceiling[:] = climb.prices + HEADROOM * (sizes + sizes.mean())
            knapsacks.list_groups(customers, services, climb.ceiling, lists)
            target = min(run.upper, 2 * (sizes.sum() + max(0.0, run.lower)))
            steps = taken, taken + min(STEPS, 1 + WORK_PER_POLL // (1 + int(lists.start[-1])))
            height = knapsacks.ascend(
                customers,
                regions,
                lists,
                self._sack,
                choice,
                climb,
                record,
                height,
                target,
                run.cutoff,
                *steps,
            )
            rounds, taken = rounds + 1, steps[1]
            value = height.value - knapsacks.rounding_error(customers, choice, climb.prices)
            if value < math.inf and (is_root or rounds == 2) and run.context.is_on(REPAIR):
                self._repair(sites, record.server, climb.prices, run)
            run.raise_lower(value, NAME)
            if not run.finished:
                losses = reversal_losses(regions, savings, lists.is_open, merit)
                gap = run.cutoff - value
                knapsacks.fix(customers, services, lists, choice, losses, climb.prices, gap)
                stalled = stall.after(value, max(target, run.lower))
        return None

    def _is_open(self, services: Services, run: Run) -> bool:
        if run.finished:
            return False
        if not propagate(self._customers, services):
            run.raise_lower(math.inf, "a group has no site left")
        elif services.home.min() > NOWHERE:
            run.offer(services.home[self.problem.group_of])
            run.raise_lower(math.inf, "the decisions leave one partition")
        return run.goes_on()

    def _repair(self, sites: Ints, server: Ints, prices: Floats, run: Run) -> None:
        positions = np.unique(server[server > NOWHERE])
        labels = np.where(server > NOWHERE, positions.searchsorted(server), NOWHERE)
        price = (np.abs(prices).sum() + 1) / (self._customers.load.sum() + 1)
        if repair(self._customers, sites[positions], labels, price) < WORTH_OFFERING * run.upper:
            run.offer(labels[self.problem.group_of])

    def _branches(self, decisions: Decisions, services: Services, use: Floats) -> list[Decisions]:
        (counts, decided), (sites, allowed, home) = decisions, services
        opened = use[np.arange(len(sites)), self._customers.own[sites]]
        if splits := self._hierarchy.splits(sites, opened):
            return [Decisions(with_count(counts, count), decided) for count in splits[0]]
        doubt = (np.minimum(use, 1 - use) + 1e-3 * use) * (self._customers.load + 1)
        chosen = np.where(allowed & (home == NOWHERE), doubt, -1.0).argmax()
        position, group = divmod(int(chosen), len(home))
        site = int(sites[position])
        return [Decisions(counts, (*decided, (site, group, serves))) for serves in (False, True)]


def _services_of(node: Node) -> Services | None:
    sites, packed, prices = node.memory
    shape = len(sites), len(prices)
    allowed = np.unpackbits(packed, count=math.prod(shape)).view(np.bool_).reshape(shape)
    for site, group, serves in node.decisions.services:
        position = sites.searchsorted(site)
        if position == len(sites) or sites[position] != site:
            if serves:
                return None
        elif serves:
            keep_only(allowed, group, position)
        else:
            allowed[position, group] = False
    return Services(sites, allowed, np.empty(len(prices), np.int64))


# --------------------------------------------------------------------------------------------------
# The p-median under rules on clusters or links: a Lagrangian tree with knapsacks.

MAX_CELLS = 10_000_000  # sites times items
# Under rules that the knapsacks do not follow, the tree gets so many nodes before pricing does.
TRIAL_NODES = 300
PACE = 50_000  # nodes times items in a second
QUICK_ROOT = 500  # items; with more, a partition should not wait for the root's


def serves(problem: Problem) -> bool:
    if problem.criterion.center is not np.add or not needs_clusters(problem):
        return False
    return len(sites_of(problem)[0]) * problem.n <= MAX_CELLS


def solve(run: Run, search: LocalSearch, max_nodes: float = math.inf) -> None:
    run.journal.methods.append("p-median")
    raise_combinatorial_bound(run)
    problem, k = run.problem, run.problem.own_rules.max_clusters
    run.raise_lower(0.0, "no distance is negative", for_all=True)
    centers = swap_centers(run, first_centers(problem, k, run.rng), sites_of(problem)[0])
    follows_all = _follows_all_rules(problem)
    needs_help = not follows_all or problem.n > QUICK_ROOT

    def heuristic() -> None:
        if needs_help or run.labels is None:
            search.improve()

    if needs_help:
        with run.budget.share(SETUP_SHARE):
            search.improve()
    with run.budget.share(1.0 if follows_all else SETUP_SHARE):
        if run.goes_on():
            tree, nodes = (
                CapacitatedTree(problem),
                max_nodes if follows_all else min(max_nodes, TRIAL_NODES),
            )
            explore_in_parallel(run, tree, tree.root(centers), heuristic, nodes, PACE)


def _follows_all_rules(problem: Problem) -> bool:
    """A knapsack has one resource, of which no item uses less than nothing."""
    rules, resources = problem.own_rules, binding_resources(problem.own_rules)
    if rules.typed or len(rules.wishes.owner) or problem.has_apart or len(resources) > 1:
        return False
    return bool(rules.usage[:, resources].min(initial=0) >= 0)


SOLVER = Solver(
    NAME,
    Support(SUM | DEMAND | NUMBER | SIZES | SITES, RESOURCES | WISHES | LINKS, serves),
    solve,
    root_bounds=root_bound("knapsacks", lambda run: solve(run, LocalSearch(run), max_nodes=1)),
)
