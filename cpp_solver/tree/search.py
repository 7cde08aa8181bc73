"""Branch-and-bound, best bound first, for any node solver."""

import heapq
import math
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.context import Context
from cpp_solver.model.pool import Incumbent, Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Bound, Evident, Journal, Run, Tree, Visit
from cpp_solver.model.trace import NodeVisit

# --------------------------------------------------------------------------------------------------
# A node is plain data, and one call processes it.

# A certificate closes the branch at the node whose own bound this was.
INHERITED = Evident("the parent's bound")


class Node(NamedTuple):
    decisions: Any  # which partitions it stands for, in its node solver's terms
    memory: Any = None  # what the relaxation hands down: a warm start, or what it has ruled out
    bound: float = -math.inf


class NodeSolver(Protocol):
    """Whatever it keeps between nodes only saves time: any copy of it can take any node."""

    problem: Problem

    def solve(self, node: Node, run: Run) -> list[Node]:
        """Raise the bound of this run, which is the node's own, and offer it partitions.

        Unless that finishes the run, return children that cover what is left of the node. A node
        that time cuts short is not lost: it has children, or is its own child.
        """


class ResumableSolver(NodeSolver, Protocol):
    """A node solver whose open nodes a checkpoint can keep."""

    name: str  # only a solver of this name can use the nodes' memory
    # A checkpoint stores the fields of each node's decisions in order, under this name, and later
    # versions read them. If their meaning changes, so must the name.
    branches_on: str


class Cutoff(NamedTuple):
    """All that a node knows of the search around it."""

    value: float
    incumbent: Incumbent | None

    @classmethod
    def of(cls, run: Run) -> "Cutoff":
        return cls(run.cutoff, run.pool.best[0] if run.pool.best else None)


class NodeResult(NamedTuple):
    bound: Bound
    children: list[Node]
    partitions: list[Ints]
    trace: list[object]
    visits: dict[Any, Visit]  # for a certificate


def process(
    solver: NodeSolver,
    node: Node,
    cutoff: Cutoff,
    context: Context,
    rng: np.random.Generator,
    keeps_steps: bool = False,
    on_change: Callable[[Run], None] | None = None,
) -> NodeResult:
    """`on_change` lets a search in the same process follow a long node as it goes."""
    # The tolerance is the search's to spend, so a partition found here gets none.
    pool = Pool(solver.problem, tolerance=lambda labels: 0.0)
    pool.cap(cutoff.value)
    pool.best += [cutoff.incumbent] if cutoff.incumbent else []
    run = Run(solver.problem, context, rng, Journal(keeps_steps=keeps_steps), pool)
    run.raise_lower(node.bound, INHERITED)
    run.on_change = on_change or run.on_change
    children = solver.solve(node, run)
    children = [child._replace(bound=max(child.bound, run.bound.value)) for child in children]
    found = [kept.labels for kept in pool.best if kept is not cutoff.incumbent]
    children = [] if run.finished else children
    visit = run.as_visit([child.decisions for child in children])
    visits = {node.decisions: visit} if context.certifying else {}
    return NodeResult(run.bound, children, found, run.journal.trace, visits)


# --------------------------------------------------------------------------------------------------
# The open nodes of a tree.

MAX_BYTES = 1 << 30  # past this the search dives, which opens no more nodes than it closes
NODE_BYTES = 500


class OpenNode(NamedTuple):
    bound: float
    rank: int  # its number, negated: the newest wins a tie
    parent: int | None
    bytes: int
    node: Node


class Frontier:
    """Every partition within the cutoff lies under one of these nodes, or has been offered.

    A node that is handed out stays here until its children take its place, so none is lost.
    """

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._heap: list[OpenNode] = []
        self._stack: list[OpenNode] = []
        self._out: dict[int, OpenNode] = {}
        self._numbers, self._bytes = count(), 0
        self._push(None, nodes)

    def __len__(self) -> int:
        """The nodes that wait their turn."""
        return len(self._heap) + len(self._stack)

    @property
    def nodes(self) -> list[Node]:
        return [entry.node for entry in (*self._heap, *self._stack, *self._out.values())]

    def bound(self, without: OpenNode | None = None) -> float:
        entries = (*self._heap[:1], *self._stack, *self._out.values())
        return min((entry.bound for entry in entries if entry is not without), default=math.inf)

    def hand_out(self) -> OpenNode:
        """The node with the best bound, or the newest one of a dive."""
        entry = self._stack.pop() if self._stack else heapq.heappop(self._heap)
        self._out[entry.rank] = entry
        return entry

    def replace(self, entry: OpenNode, children: Iterable[Node]) -> None:
        self._bytes -= self._out.pop(entry.rank).bytes
        self._push(-entry.rank, children)

    def _push(self, parent: int | None, nodes: Iterable[Node]) -> None:
        for node in nodes:
            size = NODE_BYTES + _bytes_of(node)
            entry, self._bytes = (
                OpenNode(node.bound, -next(self._numbers), parent, size, node),
                self._bytes + size,
            )
            if self._bytes > MAX_BYTES:
                self._stack.append(entry)
            else:
                heapq.heappush(self._heap, entry)


def _bytes_of(data: object) -> int:
    return sum(map(_bytes_of, data)) if isinstance(data, tuple) else getattr(data, "nbytes", 8)


# --------------------------------------------------------------------------------------------------
# Branch-and-bound, best bound first.

FIRST_HEURISTIC = 16  # nodes


class TreeSearch:
    def __init__(
        self, run: Run, solver: NodeSolver, root: Node, heuristic: Callable[[], None] = lambda: None
    ) -> None:
        """`heuristic` runs at ever longer intervals, to look for partitions."""
        self.run, self.solver, self._heuristic = run, solver, heuristic
        self.frontier = Frontier([root._replace(bound=max(root.bound, run.bound.value))])
        self.explored, self._next_heuristic = 0, FIRST_HEURISTIC
        self.record = Tree(root.decisions, run.bound, {})
        self._in_hand: tuple[Node, Run] | None = None

    def open_nodes(self) -> list[Node]:
        """The one in hand comes with what it has learnt so far."""
        nodes = self.frontier.nodes
        if self._in_hand is None:
            return nodes
        node, inner = self._in_hand
        latest = Node(node.decisions, inner.memory() or node.memory, inner.bound.value)
        return [latest if each is node else each for each in nodes]

    def advance(self, until: float = math.inf) -> None:
        """Process nodes here, one by one, until so many are explored."""
        while self.frontier and self.explored < until and self.run.goes_on():
            entry = self.frontier.hand_out()
            self.run.context.count("nodes")
            self.absorb(entry, self._processed(entry), nodes=1)

    def absorb(self, entry: OpenNode, result: NodeResult, nodes: int) -> None:
        run, self._in_hand = self.run, None
        for labels in result.partitions:
            run.offer(labels)
        self.frontier.replace(entry, result.children)
        if run.journal.keeps_steps:
            run.journal.trace += [*result.trace, _visit(entry, result, run.upper)]
        self.record.visits.update(result.visits)
        run.raise_lower(self.frontier.bound(), self.record)
        if result.children:
            run.mark_root()
        self.explored += nodes
        if self.explored >= self._next_heuristic:
            self._heuristic()
            self._next_heuristic *= 4
        run.context.save_if_due()

    def _processed(self, entry: OpenNode) -> NodeResult:
        run, elsewhere = self.run, self.frontier.bound(without=entry)

        def follow(inner: Run) -> None:
            if inner.labels is not None and inner.upper < run.upper:
                run.offer(inner.labels)
            if run.context.certifying:  # the search may end before this node does
                self.record.visits[entry.node.decisions] = inner.as_visit([])
            run.raise_lower(min(inner.bound.value, elsewhere), self.record)
            inner.pool.cap(run.cutoff)
            self._in_hand = entry.node, inner
            run.context.save_if_due()

        steps = run.journal.keeps_steps
        return process(self.solver, entry.node, Cutoff.of(run), run.context, run.rng, steps, follow)


def explore(
    run: Run, solver: NodeSolver, root: Node, heuristic: Callable[[], None] = lambda: None
) -> None:
    """Search a tree in this process. `tree/parallel.py` also uses workers and a checkpoint."""
    TreeSearch(run, solver, root, heuristic).advance()


def _visit(entry: OpenNode, result: NodeResult, incumbent: float) -> NodeVisit:
    (bound, reason), children = result.bound, [child.decisions for child in result.children]
    decisions = entry.node.decisions
    return NodeVisit(-entry.rank, entry.parent, decisions, bound, incumbent, children, reason)
