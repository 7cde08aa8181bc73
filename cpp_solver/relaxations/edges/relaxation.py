"""Bound the nodes of the tree with the LP on edges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.model.groups import components
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.trace import NodePoint
from cpp_solver.relaxations.edges.cutting_planes import tighten
from cpp_solver.relaxations.edges.engines.dual_ascent import DualAscent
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
from cpp_solver.tree.pairs import Branching, Subproblem

MAX_ITEMS = 2000  # past this, one round takes longer than a poll may
MAX_ITEMS_WITH_SIZE_ROWS = 400
MAX_SIMPLEX_ROWS = 60_000
TRIANGLES_PER_EDGE = 3
TRIANGLES_PER_ROUND = 200_000
# A loop stops once its last rounds have closed less than this share of the gap.
SLOW_ASCENT = (5, 0.2)
STUCK_ASCENT = (12, 0.1)
LAST_ASCENT = (100, 0.03)  # with so many rows that the simplex method would take minutes
SLOW_SIMPLEX_ROWS = 5000
ROOT_STALL = (5, 0.02)
NODE_STALL = (2, 0.1)
MAX_IDLE_SOLVES = 4
# Gaps within which the ascent is worth waiting for, and past which it is not worth going on.
NEAR, FAR = 0.01, 0.2
SMALL = 60  # items, for which columns are quick in any case
OF_ROWS = ("rows", "keys", "serials", "forms", "added", "duals", "idle")  # in the LP


def all_families(run: Run) -> list[Family]:
    """List the families of cuts that apply to the run's problem, cheapest first."""
    rules, n, rng = run.problem.rules, run.problem.n, run.rng
    families = [triangles(rng, TRIANGLES_PER_EDGE, min(TRIANGLES_PER_ROUND, n * n))]
    if rules.max_clusters < n:
        families.append(pigeons(rng, rules.max_clusters))
    if rules.min_clusters > 1:
        families.append(forests(rules.min_clusters))
    families += [two_partitions(rng, 4), odd_wheels()]
    return families[:1] + [
        family for family in families[1:] if run.context.is_on(f"{family.name} cuts")
    ]


def gap_is_within(run: Run, share: float) -> bool:
    return run.cutoff - run.lower < share * abs(run.lower)


class EdgeRelaxation:
    """All nodes share one LP."""

    name = "edges"

    @staticmethod
    def serves(problem: Problem) -> bool:
        return problem.is_clique and problem.n <= EdgeRelaxation.most_items(problem)

    @staticmethod
    def most_items(problem: Problem) -> int:
        return MAX_ITEMS_WITH_SIZE_ROWS if problem.rules.bind_clusters else MAX_ITEMS

    def __init__(self, problem: Problem, labels: Ints | None) -> None:
        self.problem, weights = problem, problem.weights
        typical = sum(problem.pulls) * 2 / max(1, int(np.count_nonzero(weights))) or 1.0
        anchor = weights < 0 if labels is None else labels[:, None] == labels
        self.lp = EdgeLP(problem, DualAscent(anchor.astype(float), typical))
        if problem.rules.bind_clusters:
            self.lp.add(size_rows(problem))
        self.kept_rows = self.lp.added
        self.root = self.lp.lower, self.lp.upper

    def state(self) -> tuple[dict[str, Any], Floats | None]:
        """The rows, and the ascent's point unless the simplex method has taken over."""
        rows = {name: getattr(self.lp, name) for name in OF_ROWS}
        return rows, getattr(self.lp.engine, "anchor", None)

    def restore(self, rows: dict[str, Any], anchor: Floats | None) -> None:
        vars(self.lp).update(rows)
        if anchor is None:
            self.lp.engine = Simplex(self.lp.n, self.problem.largest_weight)
        else:
            vars(self.lp.engine).update(anchor=anchor)

    @property
    def is_ascending(self) -> bool:
        return isinstance(self.lp.engine, DualAscent)

    def ascend(self, run: Run, improve: Callable[[], None], patient: bool) -> None:
        """Bound the root without the simplex method. On structured data this is the proof."""
        lp, every = self.lp, all_families(run)
        for families in (every[:1], every):
            slow, stuck, last = Stall(*SLOW_ASCENT), Stall(*STUCK_ASCENT), Stall(*LAST_ASCENT)
            asked = [*run.context.user_cuts, *families]
            for point, _, _ in tighten(lp, asked, run.context, run.cutoff, lp.n**2):
                run.raise_lower(point.bound, point.reason, for_all=True)
                if run.finished:
                    return
                self._drop_idle_rows(1)
                is_near = lp.n > SMALL and gap_is_within(run, NEAR)
                hopeful = len(families) > 1 and (patient or is_near)
                is_last_hope = len(lp.duals) > SLOW_SIMPLEX_ROWS and gap_is_within(run, 3 * NEAR)
                stall = (last if is_last_hope else stuck) if hopeful else slow
                if stall.after(point.bound, run.cutoff):
                    run.offer(components(point.x > 0.5))
                    break
            improve()
            if not (run.goes_on() and (patient or gap_is_within(run, FAR))):
                return

    @property
    def fits_simplex(self) -> bool:
        return len(self.lp.duals) <= MAX_SIMPLEX_ROWS

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        lp, point = self.lp, None
        self._enter(subproblem)
        stall = Stall(*(ROOT_STALL if subproblem.is_root else NODE_STALL))
        families = [*run.context.user_cuts, *all_families(run)]
        for point, family, _ in tighten(lp, families, run.context, run.cutoff, lp.n):
            if point.converged:
                run.offer(components(point.x > 0.5))
            run.raise_lower(
                point.bound, point.reason.binding() if run.context.certifying else point.reason
            )
            stalled = stall.after(point.bound, run.cutoff)
            gives_up = stalled and not (family and point.is_integral)
            if run.finished or gives_up or not point.converged:
                break
            if not stalled:  # or the same rows could come and go for ever
                self._drop_idle_rows(MAX_IDLE_SOLVES)
        if run.journal.keeps_steps and point is not None:
            run.journal.trace.append(NodePoint(point.x, point.bound))
        pair = None if point is None else self._branching_pair(point)
        return Branching(pair)

    def _enter(self, subproblem: Subproblem) -> None:
        lp, group_of, (lower, upper) = self.lp, subproblem.group_of, self.root
        if self.is_ascending:
            lp.engine = Simplex(lp.n, self.problem.largest_weight)
        lp.lower = lower | np.triu(group_of[:, None] == group_of, 1).ravel()
        lp.upper = upper & ~subproblem.groups.apart[group_of[:, None], group_of].ravel()

    def _drop_idle_rows(self, patience: int) -> None:
        self.lp.keep((self.lp.idle < patience) | (self.lp.serials < self.kept_rows))

    def _branching_pair(self, point: Point) -> tuple[int, int]:
        """The most fractional edge between two items that have many fractional edges."""
        doubt = point.x * (1 - point.x)
        unrest = (doubt * (np.abs(self.problem.weights) + 1e-3)).sum(axis=1)
        return divmod(int((doubt**2 * unrest * unrest[:, None]).argmax()), self.lp.n)
