"""Pricing for the clique criterion with clusters of any size."""

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.bits import pack
from cpp_solver.core.budget import Budget
from cpp_solver.core.groups import Groups
from cpp_solver.core.problem import Problem
from cpp_solver.core.random import new_seed
from cpp_solver.pricing.found import Found, room_for
from cpp_solver.pricing.protocol import Duals, Priced
from cpp_solver.pricing.semidefinite import RANK, workspace
from cpp_solver.pricing.signed_search import Frames, Task, search
from cpp_solver.pricing.tabu import tabu_search

MAX_GROUPS = 300
TABU_MOVES = (20, 300)  # the longer search runs only if the shorter finds nothing
ENOUGH_COLUMNS = 200
LISTING_EFFORT = 3.0
TUNE = np.array([10, 0.5, 5, 0.02, 3.0, 1.0, 1.0, 0.0, 0, 0])


class SignedPricer:
    takes_cuts = False
    lists = True

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None:
        self.groups, self.rules = groups, problem.rules
        # A member that the rest does not attract can leave for a cluster of its own, at no cost.
        self.attracted = problem.rules.are_local(problem.size)
        self.rng = np.random.default_rng(len(groups.size))
        self.nodes = 0

    def guess(self, duals: Duals, seeds: Bits, budget: Budget) -> Bits:
        n = len(self.groups.size)
        starts = np.concatenate((seeds, pack(np.eye(n, dtype=np.bool_))))
        found, gain = room_for(len(starts), n), self.groups.inner - duals.item
        for moves in TABU_MOVES:
            if not len(found.clusters) and budget.remains():
                tabu_search(self.groups, gain, self._size_reward(duals), starts, moves, new_seed(self.rng), found)
        return found.clusters

    def cheapest(self, duals: Duals, tolerance: float, budget: Budget) -> Priced:
        return self.list_all(duals, -tolerance, ENOUGH_COLUMNS, budget)._replace(complete=False)

    def list_all(self, duals: Duals, threshold: float, limit: int, budget: Budget) -> Priced:
        found = room_for(limit, len(self.groups.size))
        ended = self._search(duals, threshold, found, budget)
        return Priced(found.clusters, found.least(threshold) if ended else -np.inf, ended)

    def _size_reward(self, duals: Duals) -> Floats:
        rewards = duals.by_size if self.rules.sizes else np.zeros(self.rules.max_size + 1)
        return np.where(np.arange(len(rewards)) < self.rules.min_size, -np.inf, rewards + duals.cluster)

    def _search(self, duals: Duals, threshold: float, found: Found, budget: Budget) -> bool:
        """Whether the search ran to its end."""
        groups, n, rewards = self.groups, len(self.groups.size), self._size_reward(duals)
        typical = float(np.sqrt(np.square(groups.weights).mean())) or 1.0
        gain = groups.inner - duals.item
        task = Task(groups, gain, rewards, rewards.max(), threshold, self.attracted, typical, TUNE)
        frames = Frames(
            np.empty(n + 1, np.int64),
            np.zeros(n + 1),
            np.zeros(n + 1, np.int64),
            np.ones((n + 1, n), np.bool_),
            np.zeros((n + 1, n)),
            np.empty((n + 1, RANK, n), np.float32),
            np.empty((n + 1, n, n), np.float32),  # only the frames in use take memory
            np.zeros(1, np.int64),
        )
        frames.vectors[0], frames.discount[0] = self.rng.normal(0, 0.1, (RANK, n)), 0.0
        space = workspace(n)
        while frames.depth[0] >= 0:
            if not budget.remains():
                return False
            self.nodes += search(task, frames, space, found)
            if found.is_full:
                return False
        return True
