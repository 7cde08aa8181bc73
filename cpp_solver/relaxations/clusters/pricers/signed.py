"""Pricing for the clique criterion with clusters of any size."""

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.bits import pack
from cpp_solver.core.context import Context
from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.core.random import new_seed
from cpp_solver.core.tolerances import RESOLUTION
from cpp_solver.model.groups import Groups
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.clusters.pricers.allowed import Allowed, allowances
from cpp_solver.relaxations.clusters.pricers.found import Found, room_for
from cpp_solver.relaxations.clusters.pricers.protocol import Duals, Priced
from cpp_solver.relaxations.clusters.pricers.signed_pieces import search_to_the_end
from cpp_solver.relaxations.clusters.pricers.signed_search import Task, new_frames
from cpp_solver.relaxations.clusters.pricers.sum_of_squares import RANK
from cpp_solver.relaxations.clusters.pricers.tabu import tabu_search

MAX_GROUPS = 300
TABU_MOVES = (20, 300)  # a longer search runs only if the shorter ones find nothing
ENOUGH_COLUMNS = 200
LISTING_EFFORT = 12.0  # listing then takes about as long as the node's bound did
WORK_PER_CALL = 10 * WORK_PER_POLL  # its loops are vectorised


class SignedPricer:
    name = "signed pricer"
    takes_cuts = False
    lists = True

    @staticmethod
    def serves(problem: Problem) -> bool:
        return problem.is_clique and problem.n <= MAX_GROUPS

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.groups, self.rules = groups, problem.rules
        self.allowances = allowances(problem.rules, group_of)
        self.members_may_leave = problem.rules.are_local
        self.noise = 0.0 if problem.integral else RESOLUTION * problem.n * problem.largest_weight
        self.rng = np.random.default_rng(len(groups.size))

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        n = len(self.groups.size)
        starts = np.concatenate((seeds, pack(np.eye(n, dtype=np.bool_))))
        gain, found = (
            self.groups.inner - duals.item,
            room_for(len(starts) * len(self.allowances), n),
        )
        for moves in TABU_MOVES:
            for allowed in (
                self.allowances if not len(found.clusters) and context.budget.remains() else ()
            ):
                rewards, seed = self._size_reward(duals, allowed), new_seed(self.rng)
                tabu_search(self.groups, allowed, gain, rewards, starts, moves, seed, found)
        return found.clusters

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        """A cheapest cluster of least size has no member whose leaving would cost nothing."""
        needed_pull = duals.item - self.groups.inner
        priced = self._list(duals, -tolerance, needed_pull, ENOUGH_COLUMNS, context)
        return priced._replace(complete=False)

    def list_all(self, duals: Duals, threshold: float, limit: int, context: Context) -> Priced:
        """A member that the rest does not attract can leave to be alone, at no cost."""
        # To a certificate's exact checker, a pull that rounds to zero may be negative.
        noise = self.noise if context.certifying else 0.0
        return self._list(duals, threshold, np.full(len(duals.item), noise), limit, context)

    def _list(
        self, duals: Duals, threshold: float, needed_pull: Floats, limit: int, context: Context
    ) -> Priced:
        found = room_for(limit, len(self.groups.size))
        if not self.members_may_leave:
            needed_pull = np.full(len(needed_pull), np.inf)
        ended = all(
            self._search(duals, allowed, threshold, needed_pull, found, context)
            for allowed in self.allowances
        )
        return Priced(found.clusters, found.least(threshold) if ended else -np.inf, ended)

    def _size_reward(self, duals: Duals, allowed: Allowed) -> Floats:
        return allowed.size_reward(duals, self.rules) + duals.cluster

    def _search(
        self,
        duals: Duals,
        allowed: Allowed,
        threshold: float,
        needed_pull: Floats,
        found: Found,
        context: Context,
    ) -> bool:
        """Whether the search ran to its end."""
        groups, n, rewards = self.groups, len(self.groups.size), self._size_reward(duals, allowed)
        typical = float(np.sqrt(np.square(groups.weights).mean())) or 1.0
        gain = groups.inner - duals.item
        task = Task(
            groups, allowed, gain, rewards, rewards.max(), threshold, needed_pull, typical,
            LISTING_EFFORT, WORK_PER_CALL,
        )  # fmt: skip
        frames = new_frames(n)
        frames.vectors[0], frames.discount[0] = self.rng.normal(0, 0.1, (RANK, n)), 0.0
        # A cluster this cheap will move the duals, so the floor is not worth waiting for.
        enough = 2 * threshold - 1e-3 * typical if threshold < 0 else -np.inf
        return context.budget.remains() and search_to_the_end(task, frames, found, enough, context)
