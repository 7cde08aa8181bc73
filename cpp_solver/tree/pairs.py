"""Branch on whether two items are together or apart (Ryan and Foster, 1981)."""

import math
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.groups import Groups, connected, merge
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Evident, Run
from cpp_solver.tree.search import Node

Pair = tuple[int, int]


class PairDecisions(NamedTuple):
    together: tuple[Pair, ...] = ()
    apart: tuple[Pair, ...] = ()


ROOT = Node(PairDecisions())


class Subproblem(NamedTuple):
    """A node's decisions, with all that follows from them and from the user's links."""

    decisions: PairDecisions
    memory: Any
    group_of: Ints
    groups: Groups

    @property
    def is_root(self) -> bool:
        return not (self.decisions.together or self.decisions.apart)


class Branching(NamedTuple):
    pair: Pair | None = None  # of items; with none, any undecided pair will do
    memory: Any = None  # for both children


class Relaxation(Protocol):
    name: str
    problem: Problem

    def bound(self, subproblem: Subproblem, run: Run) -> Branching:
        """Raise the bound of this run, which is the node's own, and offer it partitions."""


class RyanFoster:
    """The node solver for any relaxation that can merge and part items."""

    branches_on = "pairs"

    def __init__(self, relaxation: Relaxation) -> None:
        self.relaxation, self.problem = relaxation, relaxation.problem
        self.name = relaxation.name

    def solve(self, node: Node, run: Run) -> list[Node]:
        subproblem = subproblem_of(self.problem, node)
        if subproblem is None:
            run.raise_lower(math.inf, Evident("the decisions break a rule"))
            return []
        if (any_pair := _open_pair(subproblem)) is None:
            run.offer(subproblem.group_of)
            run.raise_lower(math.inf, Evident("the decisions leave one partition"))
            return []
        pair, memory = self.relaxation.bound(subproblem, run)
        if run.finished:
            return []
        # A certificate and an explanation visit each node once.
        if not (run.budget.remains() or run.context.certifying or run.journal.keeps_steps):
            return [node._replace(memory=memory)]
        run.context.count(f"branching on {self.relaxation.name}")
        if pair is None or not _is_open(subproblem, pair):
            pair = any_pair
        together, apart = node.decisions
        return [
            Node(PairDecisions(together, (*apart, pair)), memory),
            Node(PairDecisions((*together, pair), apart), memory),
        ]


def subproblem_of(problem: Problem, node: Node) -> Subproblem | None:
    """None if the decisions contradict each other or the rules."""
    group_of, (together, parted) = problem.group_of, node.decisions
    if together:
        first, second = group_of[np.array(together).T.copy()]
        group_of = connected(problem.n_groups, first, second)[group_of]
    if parted:
        first, second = np.array(parted).T
        apart = problem.apart.copy()
        apart[first, second] = apart[second, first] = True
        problem = replace(problem, apart=apart)
    groups, rules = merge(problem, group_of), problem.rules
    too_large = groups.size.max() > rules.max_size
    if groups.apart.diagonal().any() or too_large or len(groups.size) < rules.min_clusters:
        return None
    return Subproblem(node.decisions, node.memory, group_of, groups)


def _is_open(subproblem: Subproblem, pair: Pair) -> bool:
    first, second = subproblem.group_of[list(pair)]
    return first != second and not subproblem.groups.apart[first, second]


def _open_pair(subproblem: Subproblem) -> Pair | None:
    """Any undecided pair. Branching on one is slow, but ends even where an LP cannot see."""
    group_of = subproblem.group_of
    for group, row in enumerate(subproblem.groups.apart):
        for other in np.flatnonzero(~row[group + 1 :])[:1] + group + 1:
            return int((group_of == group).argmax()), int((group_of == other).argmax())
    return None
