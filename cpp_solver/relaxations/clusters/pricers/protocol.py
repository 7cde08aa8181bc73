"""What the LP on clusters asks of a pricer.

A pricer works on the groups of one node, and its clusters are rows of bits over those groups.
It may drop a rule: the master takes only the clusters that are allowed, and the floor stays true.
"""

from typing import NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Bits, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.model.groups import Groups
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import SIZE, Rules


class Duals(NamedTuple):
    """A cluster's reduced cost is its cost less all of these rewards."""

    item: Floats  # for each member
    cluster: float  # once
    by_type: Floats  # by its type
    cut_multipliers: Ints  # members by cuts: a cut's tally is the sum over the members
    cut_rewards: Floats  # cuts by tallies; a tally past the last column earns the last column

    def by_size(self, rules: Rules) -> Floats:
        """The most that a cluster of each size earns for its type: minus infinity if none fits."""
        rewards = np.full(rules.max_size + 1, -np.inf)
        for low, high, reward in zip(
            rules.low[:, SIZE], rules.high[:, SIZE], self.by_type, strict=True
        ):
            rewards[max(1, low) : high + 1] = np.maximum(rewards[max(1, low) : high + 1], reward)
        return rewards


class Priced(NamedTuple):
    clusters: Bits  # they obey the node's sizes and links; repeats are allowed
    floor: float  # no cluster has a lower reduced cost; minus infinity if nothing is known
    complete: bool = False  # every cluster that was asked for is here


class Pricer(Protocol):
    name: str
    takes_cuts: bool  # if not, its duals never hold any
    lists: bool  # whether `list_all` is worth a try

    def __init__(self, problem: Problem, group_of: Ints, groups: Groups) -> None: ...

    @staticmethod
    def serves(problem: Problem) -> bool: ...

    def guess(self, duals: Duals, seeds: Bits, context: Context) -> Bits:
        """Quickly find clusters of negative reduced cost, starting from those in use."""

    def cheapest(self, duals: Duals, tolerance: float, context: Context) -> Priced:
        """Find clusters of negative reduced cost, and bound the least one within `tolerance`."""

    def list_all(self, duals: Duals, threshold: float, limit: int, context: Context) -> Priced:
        """Find every cluster whose reduced cost is at most `threshold`, or give up at `limit`."""
