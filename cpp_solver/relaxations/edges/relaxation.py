"""Bound the nodes of the tree with the LP on edges."""

import math
from collections.abc import Iterator

import numpy as np

from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import components
from cpp_solver.model.run import Run
from cpp_solver.relaxations.edges.cutting_planes import tighten
from cpp_solver.relaxations.edges.engines.dual_ascent import Ascent
from cpp_solver.relaxations.edges.engines.simplex import Simplex
from cpp_solver.relaxations.edges.inequalities.family import Family
from cpp_solver.relaxations.edges.inequalities.forests import forests
from cpp_solver.relaxations.edges.inequalities.odd_wheels import odd_wheels
from cpp_solver.relaxations.edges.inequalities.pigeons import pigeons
from cpp_solver.relaxations.edges.inequalities.sizes import size_rows
from cpp_solver.relaxations.edges.inequalities.triangles import triangles
from cpp_solver.relaxations.edges.inequalities.two_partitions import two_partitions
from cpp_solver.relaxations.edges.model import EdgeLP, Point
from cpp_solver.relaxations.stall import Stall
from cpp_solver.tree.search import Scene, Verdict

MAX_ITEMS = 2000  # past this, one round takes longer than a poll may
MAX_ITEMS_WITH_SIZE_ROWS = 400
MAX_SIMPLEX_ROWS = 60_000
TRIANGLES_PER_EDGE = 3
TRIANGLES_PER_ROUND = 200_000
# A loop stops once its last rounds have closed less than this share of the gap.
SLOW_ASCENT = (5, 0.2)
STUCK_ASCENT = (12, 0.1)
ROOT_STALL = (5, 0.02)
NODE_STALL = (2, 0.1)
MAX_IDLE_SOLVES = 4
# Gaps within which the ascent is worth waiting for, and past which it is not worth going on.
NEAR, FAR = 0.01, 0.2
SMALL = 60  # items, for which columns are quick in any case


def fits_edges(run: Run) -> bool:
    return run.problem.n <= (MAX_ITEMS_WITH_SIZE_ROWS if run.problem.has_size_rules else MAX_ITEMS)


def all_families(run: Run) -> list[Family]:
    """Cheapest first."""
    rules, n = run.problem.rules, run.problem.n
    families = [triangles(run.rng, TRIANGLES_PER_EDGE, min(TRIANGLES_PER_ROUND, n * n))]
    if rules.max_clusters < n:
        families.append(pigeons(run.rng, rules.max_clusters))
    if rules.min_clusters > 1:
        families.append(forests(rules.min_clusters))
    return [*families, two_partitions(run.rng, 4), odd_wheels()]


class EdgeBounds:
    """All nodes share one LP. A node's memory is the edges that reduced costs have fixed."""

    def __init__(self, run: Run, search: LocalSearch) -> None:
        self.run, self.search, problem = run, search, run.problem
        weights, labels = problem.weights, run.labels
        typical = float(np.abs(weights).sum()) / max(1, int(np.count_nonzero(weights))) or 1.0
        anchor = weights < 0 if labels is None else labels[:, None] == labels
        self.lp = EdgeLP(problem, Ascent(anchor.astype(float), typical))
        if problem.has_size_rules:
            self.lp.add(size_rows(problem))
        self.kept_rows = self.lp.added
        self.families = all_families(run)
        self.root = self.lp.lower, self.lp.upper

    def ascend(self, patient: bool) -> None:
        """Bound the root without the simplex method. On structured data this is the proof."""
        run, lp = self.run, self.lp
        for families in (self.families[:1], self.families):
            slow, stuck = Stall(*SLOW_ASCENT), Stall(*STUCK_ASCENT)
            for point, _, _ in tighten(lp, families, run.budget, run.cutoff, lp.n**2):
                run.raise_lower(point.bound)
                if run.finished:
                    return
                self._drop_idle_rows(1)
                hopeful = len(families) > 1 and (
                    patient or (lp.n > SMALL and self.gap_is_within(NEAR))
                )
                if (stuck if hopeful else slow).after(point.bound, run.cutoff):
                    run.offer(components(point.x > 0.5))
                    break
            self.search.improve()
            if not (run.goes_on() and (patient or self.gap_is_within(FAR))):
                return

    def gap_is_within(self, share: float) -> bool:
        run = self.run
        return run.cutoff - run.lower < share * abs(run.lower - run.problem.offset)

    @property
    def fits_simplex(self) -> bool:
        return len(self.lp.duals) <= MAX_SIMPLEX_ROWS

    def __call__(self, scene: Scene) -> Iterator[Verdict]:
        run, lp, group_of = self.run, self.lp, scene.group_of
        if not isinstance(lp.engine, Simplex):
            lp.engine = Simplex(lp.n, run.problem.largest_weight)
        lower, upper = self.root
        if scene.node.memory is not None:
            lower, upper = np.unpackbits(scene.node.memory, axis=1, count=len(lower)).view(bool)
        lp.lower = lower | np.triu(group_of[:, None] == group_of, 1).ravel()
        lp.upper = upper & ~scene.groups.apart[group_of[:, None], group_of].ravel()
        if (lp.lower & ~lp.upper).any():
            yield Verdict(math.inf)
            return
        stall = Stall(*(ROOT_STALL if scene.node.memory is None else NODE_STALL))
        for point, family, _ in tighten(lp, self.families, run.budget, run.cutoff, lp.n):
            if point.converged:
                run.offer(components(point.x > 0.5))
            self._fix_by_reduced_cost(point)
            yield Verdict(
                point.bound, self._branching_pair(point), np.packbits([lp.lower, lp.upper], axis=1)
            )
            stalled = stall.after(point.bound, run.cutoff) and not (family and point.is_integral)
            if run.closes(point.bound) or stalled or not point.converged:
                return
            self._drop_idle_rows(MAX_IDLE_SOLVES)

    def _drop_idle_rows(self, patience: int) -> None:
        self.lp.keep((self.lp.idle < patience) | (self.lp.serials < self.kept_rows))

    def _fix_by_reduced_cost(self, point: Point) -> None:
        lp = self.lp
        settled = point.bound + np.abs(point.reduced) * (1 - 1e-9) > self.run.cutoff
        settled &= lp.upper & ~lp.lower
        lp.lower = lp.lower | (settled & (point.reduced < 0))
        lp.upper = lp.upper & ~(settled & (point.reduced > 0))

    def _branching_pair(self, point: Point) -> tuple[int, int]:
        """The most fractional edge between two items that have many fractional edges."""
        doubt = point.x * (1 - point.x)
        unrest = (doubt * (np.abs(self.run.problem.weights) + 1e-3)).sum(axis=1)
        return divmod(int((doubt**2 * unrest * unrest[:, None]).argmax()), self.lp.n)
