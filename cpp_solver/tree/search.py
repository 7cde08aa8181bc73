"""Branch-and-bound, best bound first."""

import heapq
import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from cpp_solver.core.techniques import tally
from cpp_solver.model.run import Run
from cpp_solver.model.trace import NodeVisit
from cpp_solver.tree.node import Cutoff, Node, NodeResult, NodeSolver, process

FIRST_INTERLUDE = 16  # nodes
EVERY_LEAF = "the bounds of the tree's leaves"


class OpenNode(NamedTuple):
    bound: float
    rank: int  # its number, negated: the newest wins a tie
    parent: int | None
    node: Node


class Frontier:
    """Every partition within the cutoff lies under one of these nodes, or has been offered."""

    def __init__(self, root: Node) -> None:
        self._numbers, self._heap = count(1), [OpenNode(root.bound, 0, None, root)]

    def __bool__(self) -> bool:
        return bool(self._heap)

    @property
    def bound(self) -> float:
        return self._heap[0].bound if self._heap else math.inf

    def pop(self) -> OpenNode:
        return heapq.heappop(self._heap)

    def push(self, parent: OpenNode, children: list[Node]) -> None:
        for child in children:
            entry = OpenNode(child.bound, -next(self._numbers), -parent.rank, child)
            heapq.heappush(self._heap, entry)


def explore(
    run: Run, solver: NodeSolver, root: Node, interlude: Callable[[], None] = lambda: None
) -> None:
    """`interlude` runs at ever longer intervals, to look for partitions."""
    frontier, explored = Frontier(root._replace(bound=run.bound.value)), 0
    next_interlude = FIRST_INTERLUDE

    def follow(inner: Run) -> None:
        if inner.labels is not None and inner.upper < run.upper:
            run.offer(inner.labels)
        inner.pool.cap(run.cutoff)
        run.raise_lower(min(inner.bound.value, frontier.bound), EVERY_LEAF)

    while frontier and run.goes_on():
        entry, keeps_steps = frontier.pop(), run.journal.keeps_steps
        result = process(
            solver, entry.node, Cutoff.of(run), run.budget, run.rng, keeps_steps, follow
        )
        _absorb(run, frontier, entry, result)
        explored += 1
        if explored == next_interlude:
            interlude()
            next_interlude *= 4


def _absorb(run: Run, frontier: Frontier, entry: OpenNode, result: NodeResult) -> None:
    tally("nodes")
    for labels in result.partitions:
        run.offer(labels)
    frontier.push(entry, result.children)
    if run.journal.keeps_steps:
        children = [child.decisions for child in result.children]
        visit = NodeVisit(
            -entry.rank,
            entry.parent,
            entry.node.decisions,
            result.bound.value,
            run.upper,
            children,
            result.bound.reason,
        )
        run.journal.trace += [*result.trace, visit]
    run.raise_lower(frontier.bound, EVERY_LEAF)
    if result.children:
        run.mark_root()
