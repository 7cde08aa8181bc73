"""Exact pricing where one distance is a cluster's cost, and for any criterion under a cap."""

import math

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Ints
from cpp_solver.core.bits import pack
from cpp_solver.core.context import Context
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.model.groups import Groups
from cpp_solver.model.precision import magnitude
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules
from cpp_solver.relaxations.clusters.pricers.anchored_bounds import new_scratch
from cpp_solver.relaxations.clusters.pricers.anchored_search import (
    FLOOR,
    Packing,
    advance,
    new_trail,
)
from cpp_solver.relaxations.clusters.pricers.anchors import layout_of
from cpp_solver.relaxations.clusters.pricers.found import room_for
from cpp_solver.relaxations.clusters.pricers.protocol import Duals, Priced

MAX_ITEMS = 1000  # there is an anchor for each pair
FIRST_PATIENCE, PATIENCE_GROWTH = 40, 16  # nodes for each anchor
GUESS_WORK = WORK_PER_POLL // 20  # anchors times pieces
MAX_LISTED = 200_000  # most clusters of an anchor cost the same, so a longer list is slow to use
ENDLESS = 2**62
CLEARLY_NEGATIVE = -1e-6


class AnchoredPricer:
    """For the aggregate `worst`, clusters cost nothing, and those dearer than the cap are out."""

    name = "anchored pricer"
    takes_cuts = False
    lists = True

    @staticmethod
    def serves(problem: Problem) -> bool:
        criterion = problem.criterion
        has_anchor = criterion.one_pair is not None or criterion.center is not None
        return (has_anchor or (criterion.additive and problem.worst)) and problem.n <= MAX_ITEMS

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.problem, self.layout = problem, layout_of(problem, group_of, groups)
        self.usage, self.low, self.high = _resources(problem.rules, self.layout.holds[:, group_of])
        self.groups = pack(self.layout.holds)
        others = ~np.eye(len(self.usage), dtype=np.bool_)
        self.widest = self.layout.span.max(axis=1, where=others, initial=-np.inf)
        self.rng = np.random.default_rng(len(self.usage))
        self.limit_cost(math.inf)

    def limit_cost(self, cap: float) -> None:
        self.cap = cap + 10 * ROUNDING * magnitude(self.problem, cap)
        self.viable = np.tile(self.layout.anchors.level <= cap, (len(self.low), 1))

    def least_cost_above(self, cap: float) -> float:
        """Where one distance is the cost, there are only so many."""
        anchors = self.layout.anchors
        if anchors.items.any():
            return math.nextafter(cap, math.inf)
        return float(anchors.level.min(initial=math.inf, where=anchors.level > cap))

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        """Anchors of nearly the same level give nearly the same cluster, so skip most at first."""
        stride = 1 + int(self.viable.sum()) * len(self.usage) // GUESS_WORK
        while True:
            found = self._search(duals, CLEARLY_NEGATIVE, FIRST_PATIENCE, context, stride=stride)
            if len(found.clusters) or stride == 1:
                return found.clusters
            stride = max(1, stride // PATIENCE_GROWTH)

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        """The floor is exact only if no cluster is clearly worth adding."""
        patience = FIRST_PATIENCE
        while patience < ENDLESS and context.budget.remains():
            patience *= PATIENCE_GROWTH
            threshold = min(-tolerance, CLEARLY_NEGATIVE)
            priced = self._search(duals, threshold, patience, context)
            if len(priced.clusters):
                return priced
            if priced.floor >= threshold:
                if threshold == -tolerance:
                    return priced
                break
        return self._search(duals, -tolerance, ENDLESS, context)

    def list_all(self, duals: Duals, threshold: float, limit: int, context: Context) -> Priced:
        priced = self._search(duals, threshold, ENDLESS, context, min(limit, MAX_LISTED))
        return priced._replace(complete=priced.floor > -np.inf)

    def _search(
        self,
        duals: Duals,
        threshold: float,
        patience: int,
        context: Context,
        limit: int = 0,
        stride: int = 1,
    ) -> Priced:
        """With no `limit`, only the best cluster of each row and type."""
        layout, (pieces, resources) = self.layout, self.usage.shape
        found = room_for(limit or len(layout.reach) * len(self.low) + 1, len(duals.item))
        scratch, floor = new_scratch(pieces), threshold
        reward = layout.holds @ duals.item - layout.tolls
        relief = self.usage.sum(axis=0, where=self.usage < 0)
        order = np.argsort(-reward / self.usage[:, SIZE], kind="stable")
        level = np.zeros(len(layout.anchors.row)) if self.problem.worst else layout.anchors.level
        for low, high, viable, by_type in zip(
            self.low, self.high, self.viable, duals.by_type, strict=True
        ):
            task = Packing(
                layout, self.groups, self.widest, self.usage, low, high, high - relief, viable,
                level - (duals.cluster + by_type), self.cap, reward, order,
                float(threshold), not limit, patience, stride,
            )  # fmt: skip
            before = -1 - int(self.rng.integers(stride))
            trail, ended = new_trail(pieces, resources, float(threshold), before), False
            while not ended:
                ended = advance(task, trail, scratch, found)
                if found.is_full or not (ended or context.budget.remains()):
                    return Priced(found.clusters, -np.inf)
            floor = min(floor, float(trail.marks[FLOOR]))
        return Priced(found.clusters, floor)


def _resources(rules: Rules, members: Flags) -> tuple[Ints, Ints, Ints]:
    """The pieces' usage, and its bounds by type.

    A wish is one more resource, which its owner takes and those it names give: none may be lacking.
    """
    owner = rules.wishes.owner
    gives = (members @ rules.wanted.T).astype(np.int64)
    usage = np.hstack((members @ rules.usage, gives - members[:, owner]))
    extra = np.zeros((len(rules.low), len(owner)), np.int64)
    return usage, np.hstack((rules.low, extra)), np.hstack((rules.high, extra + rules.n))
