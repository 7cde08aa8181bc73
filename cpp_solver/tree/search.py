"""Branch-and-bound, best bound first."""

import math
from collections.abc import Callable

from cpp_solver.model.evidence import Tree
from cpp_solver.model.run import Run
from cpp_solver.model.trace import NodeVisit
from cpp_solver.tree.frontier import Frontier, OpenNode
from cpp_solver.tree.node import Cutoff, Node, NodeResult, NodeSolver, process

FIRST_INTERLUDE = 16  # nodes


class TreeSearch:
    def __init__(
        self, run: Run, solver: NodeSolver, root: Node, interlude: Callable[[], None] = lambda: None
    ) -> None:
        """`interlude` runs at ever longer intervals, to look for partitions."""
        self.run, self.solver, self._interlude = run, solver, interlude
        self.frontier = Frontier([root._replace(bound=max(root.bound, run.bound.value))])
        self.explored, self._next_interlude = 0, FIRST_INTERLUDE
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
        if self.explored >= self._next_interlude:
            self._interlude()
            self._next_interlude *= 4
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
    run: Run, solver: NodeSolver, root: Node, interlude: Callable[[], None] = lambda: None
) -> None:
    """Search a tree in this process. `tree/sharing.py` also uses workers and a checkpoint."""
    TreeSearch(run, solver, root, interlude).advance()


def _visit(entry: OpenNode, result: NodeResult, incumbent: float) -> NodeVisit:
    (bound, reason), children = result.bound, [child.decisions for child in result.children]
    decisions = entry.node.decisions
    return NodeVisit(-entry.rank, entry.parent, decisions, bound, incumbent, children, reason)
