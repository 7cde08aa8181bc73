"""A node is plain data, and one call processes it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.context import Context
from cpp_solver.model.evidence import Evident, Visit
from cpp_solver.model.pool import Incumbent, Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Bound, Journal, Run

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
