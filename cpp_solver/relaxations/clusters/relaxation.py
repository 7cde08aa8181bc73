"""Bound the nodes of the tree with the LP on clusters."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.bits import pack, unpack
from cpp_solver.model.groups import Groups, merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.relaxations.clusters import gomory_cuts
from cpp_solver.relaxations.clusters.column_generation import generate
from cpp_solver.relaxations.clusters.columns import Columns, make_columns, obeying, reduced_costs
from cpp_solver.relaxations.clusters.master import IN_USE, Master, Solution
from cpp_solver.relaxations.clusters.pricers import depth_first, signed
from cpp_solver.relaxations.clusters.pricers.protocol import Pricer
from cpp_solver.relaxations.clusters.sources import Generated, Listed
from cpp_solver.relaxations.clusters.stabilisation import dual_box
from cpp_solver.relaxations.clusters.strong_branching import best_pair
from cpp_solver.relaxations.stall import Stall
from cpp_solver.tree.search import Pair, Scene, Verdict

PricerClass = Callable[[Problem, Ints, Groups], Pricer]

MAX_ITEMS = 3000
MAX_TOTAL_SIZE = 100_000  # the cuts have a table by size
SMALL_CLUSTERS = 12  # the size up to which depth-first pricing is the fastest
MAX_LISTED = 4_000_000
MAX_LISTED_WITH_CUTS = 100_000  # a pricer that takes cuts gains less from a list
CUTS_PER_ROUND = 60
MAX_IDLE_SOLVES = 3
ROOT_STALL = (3, 0.02)
NODE_STALL = (1, 0.3)


def presses_on_the_cap(run: Run) -> bool:
    """Whether the best partition has a cluster of the greatest size. If not, that rule is idle."""
    problem = run.problem
    if run.labels is None or problem.rules.max_size >= problem.total_size:
        return problem.rules.max_size < problem.total_size
    return bool(np.bincount(run.labels, problem.size).max() >= problem.rules.max_size)


def pricer_for(run: Run) -> PricerClass | None:
    problem = run.problem
    largest = problem.rules.max_size
    if problem.n > MAX_ITEMS or problem.total_size > MAX_TOTAL_SIZE:
        return None
    if problem.is_clique and (largest > SMALL_CLUSTERS or largest == problem.total_size):
        # The depth-first bound is strong on distances. The other one ignores sizes.
        by_size = presses_on_the_cap(run) or (problem.has_size_rules and problem.weights.min() >= 0)
        if by_size and largest <= depth_first.MAX_SIZE:
            return depth_first.DepthFirstPricer
        return signed.SignedPricer if problem.n <= signed.MAX_GROUPS else None
    if (
        problem.criterion.name == "k-means"
        and problem.points is not None
        and largest > SMALL_CLUSTERS
    ):
        from cpp_solver.relaxations.clusters.pricers.centers import CenterPricer

        return CenterPricer
    return (
        depth_first.DepthFirstPricer
        if min(largest, problem.n) <= 4 * depth_first.MAX_SIZE
        else None
    )


class ClusterBounds:
    """All nodes share one master. A node's memory is its list of columns, once there is one."""

    def __init__(self, run: Run, pricer: PricerClass, polish: Callable[[Ints], None]) -> None:
        self.run, self.pricer, self.polish = run, pricer, polish
        self.master = Master(run.problem, *dual_box(run))
        self.unlistable_gap = math.inf
        self.nodes = 0
        if run.labels is not None:
            clusters = pack(np.arange(run.labels.max() + 1)[:, None] == run.labels)
            self.master.add_columns(make_columns(run.problem, clusters))

    def __call__(self, scene: Scene) -> Iterator[Verdict]:
        run, master, is_root = self.run, self.master, self.nodes == 0
        self.nodes += 1
        source = self._enter(scene)
        stall, bound = Stall(*(ROOT_STALL if is_root else NODE_STALL)), -math.inf
        while True:
            solution = None
            for priced in generate(run, master, source):
                solution, bound = priced
                yield Verdict(bound, memory=scene.node.memory)
            if (
                solution is None
                or solution is not master.last
                or run.closes(bound)
                or not run.goes_on()
            ):
                return
            self._round(solution, polish=is_root and not stall.bounds)
            if run.closes(bound):
                return
            source = self._shrunk(source, solution, run.cutoff - bound, is_root)
            if not source.takes_cuts or stall.after(bound, run.cutoff) or not self._cut(solution):
                break
            if is_root and isinstance(source, Listed):
                self._drop_dear_columns(solution, run.cutoff - bound)
        pair = best_pair(run, master, solution)
        yield Verdict(bound, pair, source.columns if isinstance(source, Listed) else None)

    def _enter(self, scene: Scene) -> Generated | Listed:
        problem, master, node = self.run.problem, self.master, scene.node
        decisions = _pairs(node.together), _pairs(node.apart)
        master.allow(obeying(master.columns.clusters, *decisions))
        if node.memory is not None:
            return Listed(problem, node.memory.select(obeying(node.memory.clusters, *decisions)))
        source = Generated(
            problem, self.pricer(problem, scene.group_of, scene.groups), scene.group_of
        )
        if not source.takes_cuts:
            master.keep_cuts(master.idle < 0)
        return source

    def _shrunk(
        self, source: Generated | Listed, solution: Solution, gap: float, is_root: bool
    ) -> Generated | Listed:
        """A cluster whose reduced cost exceeds the gap is in no better partition."""
        run, gap = self.run, gap * (1 + 1e-9) + 1e-9
        columns: Columns | None = None
        if isinstance(source, Listed):
            columns = source.within(gap)
        elif source.pricer.lists and gap < 0.7 * self.unlistable_gap and run.labels is not None:
            limit = MAX_LISTED_WITH_CUTS if source.takes_cuts else MAX_LISTED
            columns = source.list_all(
                solution.duals, gap, limit // (1 if is_root else 4), run.budget
            )
            if columns is None:
                self.unlistable_gap = gap
        return source if columns is None else Listed(run.problem, columns)

    def _drop_dear_columns(self, solution: Solution, gap: float) -> None:
        master = self.master
        master.keep_columns(
            reduced_costs(master.columns, solution.duals, master.problem.size) <= gap + 1e-6
        )

    def _cut(self, solution: Solution) -> bool:
        problem, master, used = self.run.problem, self.master, solution.weight > IN_USE
        members, rules = unpack(master.columns.clusters[used], problem.n), problem.rules
        most = max(CUTS_PER_ROUND, problem.n // 10)
        cuts = gomory_cuts.separate(
            members,
            solution.weight[used],
            problem.size,
            rules.min_size,
            rules.max_size,
            most,
            self.run.rng,
        )
        if len(cuts.least):
            master.keep_cuts(master.idle < MAX_IDLE_SOLVES)
            master.add_cuts(cuts)
        return len(cuts.least) > 0

    def _round(self, solution: Solution, polish: bool) -> None:
        """Take the heaviest clusters that do not overlap. Local search places the rest."""
        n, used = self.run.problem.n, np.flatnonzero(solution.weight > IN_USE)
        heaviest = used[np.argsort(-solution.weight[used], kind="stable")]
        labels, taken = np.full(n, -1), 0
        for members in unpack(self.master.columns.clusters[heaviest], n):
            if labels[members].max() < 0:
                labels[members], taken = taken, taken + 1
        if labels.min() >= 0:
            self.run.offer(labels)
        elif polish:
            self.polish(labels)


def _pairs(pairs: tuple[Pair, ...]) -> Ints:
    return np.array(pairs, np.int64).reshape(-1, 2)


def root_bound(run: Run) -> tuple[float, bool]:
    """The bound of the LP on clusters with no cuts, and whether that LP was solved."""
    problem, bound = run.problem, -math.inf
    if (pricer := pricer_for(run)) is None:
        return bound, False
    master = ClusterBounds(run, pricer, lambda labels: None).master
    groups = merge(problem, problem.group_of)
    source = Generated(problem, pricer(problem, problem.group_of, groups), problem.group_of)
    # With no partition to beat, the loop runs to the LP's own optimum.
    for _, found in generate(Run(problem, run.budget, run.rng), master, source):
        bound = max(bound, found)
    return bound, math.isfinite(bound) and run.budget.remains()
