"""The p-median: swaps for a partition, and a tree of Lagrangian bounds for the proof."""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.jit import inner_kernel, inner_part
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Evident, Run, needs_clusters
from cpp_solver.model.support import (
    CASES,
    CLUSTER_RULES,
    DEMAND,
    LINKS,
    NUMBER,
    SITES,
    SUM,
    WORST,
    Support,
)
from cpp_solver.solvers.location.centers import (
    Service,
    clusters_about,
    consider,
    first_centers,
    first_prices,
    relax,
    serve,
    sites_of,
)
from cpp_solver.solvers.location.median_bound import (
    SETTLED,
    Ascent,
    Core,
    Near,
    Standing,
    lagrangian,
    make_near,
    renew,
    savings_at,
)
from cpp_solver.solvers.location.regions import Count, Hierarchy, Split, regions_of, with_count
from cpp_solver.solvers.solver import own_solver, root_bound
from cpp_solver.solvers.stall import Stall
from cpp_solver.tree.parallel import explore_in_parallel
from cpp_solver.tree.search import Node

# --------------------------------------------------------------------------------------------------
# Local search for the p-median: swap a centre for another item whenever that pays.

SWAPS = "swaps of centres"
# A swap must gain this share of the cost, so that rounding cannot make it cycle.
LEAST_SWAP_GAIN = 1e-12
# A swap costs as much as so many trials, since it reads the matrix by columns.
SWAP_WORK = 16


def rounded(weights: Floats, sites: Ints, prices: Floats, k: int) -> Ints:
    """The first k sites, but those last that mostly save on the same items as earlier ones."""
    repeats = np.zeros(len(sites), np.bool_)
    _mark_repeats(weights, sites[: 2 * k], prices, np.zeros(len(prices), np.bool_), repeats)
    return sites[np.argsort(repeats, kind="stable")[:k]]


@inner_kernel
def _mark_repeats(
    weights: Floats, sites: Ints, prices: Floats, served: Flags, repeats: Flags
) -> None:
    for position, site in enumerate(sites):
        balance = 0.0
        for item in range(len(prices)):
            saving = max(prices[item] - weights[site, item], 0.0)
            balance += -saving if served[item] else saving
        repeats[position] = balance < 0
        if balance >= 0:
            for item in range(len(prices)):
                served[item] |= weights[site, item] < prices[item]


def swap_centers(run: Run, centers: Ints, candidates: Ints) -> Ints:
    """Swap until no candidate improves the centres. Offer their partition, and return them."""
    weights, centers = run.problem.weights, centers.copy()
    service, loss = serve(weights, centers), np.empty(len(centers))
    candidates = run.rng.permutation(candidates)
    turn, end = 0, len(candidates) * run.context.is_on(SWAPS)
    while turn < end and run.goes_on():
        turn, end = _try_swaps(
            weights, centers, service, candidates, loss, turn, end, WORK_PER_POLL // 2
        )
    if service.distance.sum() < run.upper:
        run.offer(clusters_about(run.problem, centers))
    return centers


@inner_kernel
def _try_swaps(
    weights: Floats,
    centers: Ints,
    service: Service,
    candidates: Ints,
    loss: Floats,
    turn: int,
    end: int,
    work: int,
) -> tuple[int, int]:
    """Try the candidates in turn, each against all centres at once. A swap puts off the `end`."""
    while turn < end and work > 0:
        candidate = candidates[turn % len(candidates)]
        turn += 1
        if centers[service.nearest[candidate]] == candidate:
            continue
        work -= len(weights)
        for position in range(len(centers)):
            loss[position] = 0.0
        gain = cost = 0.0
        for item in range(len(weights)):
            offered, current = weights[candidate, item], service.distance[item]
            kept = min(offered, current)
            cost += current
            gain += current - kept
            loss[service.nearest[item]] += min(offered, service.second_distance[item]) - kept
        leaving = 0
        for position in range(len(centers)):
            if loss[position] < loss[leaving]:
                leaving = position
        if gain - loss[leaving] > LEAST_SWAP_GAIN * cost:
            centers[leaving] = candidate
            _reassign(weights, centers, service, leaving)
            work -= SWAP_WORK * len(weights)
            end = turn + len(candidates)
    return turn, end


@inner_part
def _reassign(weights: Floats, centers: Ints, service: Service, changed: int) -> None:
    """Bring the service up to date after the centre at one position has changed."""
    for item in range(len(weights)):
        first, stop = changed, changed + 1
        if service.nearest[item] == changed or service.second[item] == changed:
            service.distance[item] = service.second_distance[item] = np.inf
            first, stop = 0, len(centers)
        for position in range(first, stop):
            center = centers[position]
            consider(service, item, position, weights[center, item], item == center)


# --------------------------------------------------------------------------------------------------
# The nodes of the p-median's tree: Lagrangian prices, sites fixed by them, and a branching.

NAME = "Lagrangian prices"
# The root's prices and fixings serve every node, so it is worth more.
ROOT_ASCENT_STALL, NODE_ASCENT_STALL = (6, 0.03), (1, 0.2)
ROOT_STALL, NODE_STALL = (3, 0.03), (1, 0.1)
# With so few, a branching moves most prices, and subgradient steps do for every node.
FEW_CENTERS = 12
SWEEPS = 30  # in a round; between rounds, sites are fixed
CORE = 0.3  # a site joins the core if opening it loses less than this share of the gap
# Between two local searches. At the root, one costs about as much as two rounds.
ROUNDS_PER_SEARCH, NODES_PER_DIVE = 8, 16
# Strong branching: the regions looked at, how many new ones are tried, and for how many sweeps.
CANDIDATES, TRIALS, TRIAL_SWEEPS = 20, 4, 20
LEAST_GAIN = 0.02  # of the gap, so that a child which gains nothing does not hide its sibling's


class Counts(NamedTuple):
    counts: tuple[Count, ...] = ()


class SitePrices(NamedTuple):
    """The reason for a bound, and for the sites that are fixed with it."""

    prices: Floats


class MedianTree:
    """For exactly as many centres as the rules allow. The root's memory is a set of centres."""

    name = NAME
    branches_on = "regions"

    def __init__(self, problem: Problem) -> None:
        self.problem, self._k = problem, min(problem.rules.max_clusters, problem.n)
        self._nodes = self._rounds = 0
        self._gains: dict[Count, Floats] = {}  # of both children, when a branching was tried

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_near"}

    @cached_property
    def _near(self) -> Near:
        return make_near(self.problem.n)

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        """Most problems never need it."""
        return Hierarchy(self.problem.distances, np.sort(sites_of(self.problem)[0]))

    def solve(self, node: Node, run: Run) -> list[Node]:
        counts, standing, in_core = node.decisions.counts, node.memory, None
        if self._k <= FEW_CENTERS or not isinstance(standing, Standing):
            standing = self._ascend(standing, counts, run)
        if self._k > FEW_CENTERS and standing is not None:
            standing, in_core = self._converge(standing, counts, run) or (None, None)
        if standing is None:
            return [node]
        run.context.count(f"branching on {NAME}")
        splits = self._splits(standing, counts, run)
        split = splits[0]
        if in_core is not None:
            split = self._look_ahead(standing, in_core, splits, counts, run)
        return [Node(Counts(with_count(counts, count)), standing) for count in split]

    def _ascend(
        self, start: Standing | Ints, counts: tuple[Count, ...], run: Run
    ) -> Standing | None:
        """Subgradient steps come quickly near to the best prices. None if the run ends."""
        problem, k = self.problem, self._k
        if isinstance(start, Standing):
            items, is_open, prices = start.items, start.is_open, start.prices
        else:
            (items, fixed), prices = sites_of(problem), first_prices(problem, start)
            is_open = np.arange(len(items)) < fixed
        if counts:  # a resumed search may bring decisions to the root's sites
            order = np.argsort(self._hierarchy.numbers[items])
            items, is_open = items[order], is_open[order]
        ascent = Ascent(problem.weights, self._near, items, is_open, prices)
        stall, stalled = Stall(*(NODE_ASCENT_STALL if counts else ROOT_ASCENT_STALL)), False
        while self._has_choice(ascent.sites.items, ascent.sites.is_open, run):
            items, is_open, use, savings, *_ = ascent.sites
            if stalled:
                order = np.argsort(numbers := self._hierarchy.numbers[items])
                charge = float(np.sort(savings[~is_open])[is_open.sum() - k])
                by_number = (each[order] for each in (numbers, items, is_open, use))
                return Standing._make((*by_number, ascent.prices, {None: charge}))
            sites = self._hierarchy.numbers[items] if counts else np.arange(len(items))
            if not ascent.round(run, regions := regions_of(counts, sites, k, k)):
                break
            bound, chosen, losses = lagrangian(regions, ascent.prices, savings, is_open)
            run.raise_lower(bound, reason := SitePrices(ascent.prices.copy()))
            self._rounds += 1
            if self._rounds % ROUNDS_PER_SEARCH == 0:
                self._search_locally(items, use, ascent.prices, run)
            stalled, is_settled = stall.after(bound, run.upper), bound + losses > run.cutoff
            if (is_settled & ~is_open).any():
                run.note(reason)
            is_open |= chosen & is_settled
            ascent.keep(chosen | ~is_settled)
        return None

    def _converge(
        self, standing: Standing, counts: tuple[Count, ...], run: Run
    ) -> tuple[Standing, Flags] | None:
        """Bound, fix sites and sweep the core, until that stalls. None if the run ends."""
        weights, near, k = self.problem.weights, self._near, self._k
        stall, in_core = Stall(*(NODE_STALL if counts else ROOT_STALL)), standing.use > 0
        rounds = 0
        while renew(weights, near, standing.items, standing.prices, run):
            sites, items, is_open, _, prices, _ = standing
            savings = savings_at(weights, near, items, prices)
            bound, chosen, losses = lagrangian(
                regions_of(counts, sites, k, k), prices, savings, is_open
            )
            run.raise_lower(bound, reason := SitePrices(prices))
            if run.finished:
                break
            is_settled = bound + losses > run.cutoff
            if (is_settled & ~is_open).any():
                run.note(reason)
            kept = chosen | ~is_settled
            standing = standing._replace(is_open=is_open | (chosen & is_settled)).of_sites(kept)
            in_core = (in_core | chosen | (losses < CORE * (run.upper - run.lower)))[kept]
            if not self._has_choice(standing.items, standing.is_open, run):
                break
            if rounds and stall.after(bound, run.upper):
                return standing, in_core
            core = Core(run, near, k, standing.items[in_core])
            swept = core.swept(standing.of_sites(in_core), counts, SWEEPS)
            standing.use[in_core], rounds = swept.use, rounds + 1
            standing = standing._replace(prices=swept.prices, charges=swept.charges)
        return None

    def _has_choice(self, items: Ints, is_open: Flags, run: Run) -> bool:
        """If only one set of centres is left, offer it."""
        if not (run.finished or is_open.sum() < self._k < len(items)):
            run.offer(
                clusters_about(self.problem, items if len(items) == self._k else items[is_open])
            )
            run.raise_lower(math.inf, Evident("one set of centres is left"))
        return not run.finished

    def _search_locally(self, items: Ints, use: Floats, prices: Floats, run: Run) -> None:
        by_use = items[np.argsort(-use, kind="stable")]
        swap_centers(run, rounded(self.problem.weights, by_use, prices, self._k), items)

    def _splits(self, standing: Standing, counts: tuple[Count, ...], run: Run) -> list[Split]:
        sites, _, is_open, use, _, _ = standing
        splits = self._hierarchy.splits(sites, np.maximum(use, is_open), CANDIDATES)
        splits = [split for split in splits if set(split).isdisjoint(counts)]  # uses may lag
        if run.context.certifying or not splits:  # the checker knows no regions
            site = int(sites[np.where(is_open, 1, np.abs(use - 0.5)).argmin()])
            run.note(int(self._hierarchy.items[site]))
            return [((site, site + 1, 0, 0), (site, site + 1, 1, 1))]
        return splits

    def _look_ahead(
        self,
        standing: Standing,
        in_core: Flags,
        splits: list[Split],
        counts: tuple[Count, ...],
        run: Run,
    ) -> Split:
        """Dive now and then. Choose the split whose children gained most, when first tried."""
        standing, gap = standing.of_sites(in_core), run.cutoff - run.bound.value
        core, self._nodes = Core(run, self._near, self._k, standing.items), self._nodes + 1
        is_whole = np.minimum(standing.use, 1 - standing.use).max() <= SETTLED
        if is_whole or self._nodes % NODES_PER_DIVE == 1:
            dived = core.dived(standing, counts)
            self._search_locally(dived.items, dived.use, dived.prices, run)
        untried = [split for split in splits if split[0] not in self._gains]
        for split in untried[:TRIALS] if len(splits) > 1 and run.goes_on() else ():
            children = [with_count(counts, count) for count in split]
            swept = [core.swept(standing, each, TRIAL_SWEEPS) for each in children]
            self._gains[split[0]] = (
                np.array([*map(core.estimate, swept, children)]) - run.bound.value
            )
        tried = [split for split in splits if split[0] in self._gains] or splits[:1]
        gains = np.array([self._gains.get(split[0], (0.0, 0.0)) for split in tried])
        return tried[gains.clip(LEAST_GAIN * gap, gap).prod(axis=1).argmax()]


# --------------------------------------------------------------------------------------------------
# The p-median: swaps for a partition, and a tree of Lagrangian bounds for the proof.

PACE = 200_000  # nodes times items in a second


def serves(problem: Problem) -> bool:
    return problem.criterion.center is np.add


def solve(run: Run, max_nodes: float = math.inf) -> None:
    """Solve the summed problem without size rules and links, which bounds any other."""
    if SUPPORT.is_exact(run.problem):
        run.budget.alarm = None  # no search alongside can keep up with its own dives
    k = min(run.problem.rules.max_clusters, run.problem.n)  # one more centre never costs more
    # The worst of at most k clusters costs at least a k-th of their sum.
    run = relax(run, worst=False, divisor=k if run.problem.worst else 1)
    run.raise_lower(0.0, "no distance is negative", for_all=True)
    centers = first_centers(problem := run.problem, k, run.rng)
    run.offer(clusters_about(problem, centers))
    if run.labels is None:  # the rules ask for more clusters than there can be
        return
    centers = swap_centers(run, centers, sites_of(problem)[0])
    if run.goes_on():
        explore_in_parallel(
            run, MedianTree(problem), Node(Counts(), centers), max_nodes=max_nodes, pace=PACE
        )


SUPPORT = Support(SUM | DEMAND | NUMBER | SITES, WORST | CLUSTER_RULES | LINKS | CASES, serves)
SOLVER = own_solver(
    "p-median",
    SUPPORT,
    solve,
    certifies=lambda problem: not needs_clusters(problem),
    root_bounds=root_bound("Lagrangian", partial(solve, max_nodes=1)),
)
