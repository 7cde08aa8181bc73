"""Search a tree with the run's workers and its checkpoint."""

import io
import math
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.context import Context
from cpp_solver.core.random import new_seed
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.tree.dispatch import BACKLOG, Job, work_through
from cpp_solver.tree.search import (
    Cutoff,
    Frontier,
    Node,
    NodeResult,
    NodeSolver,
    OpenNode,
    ResumableSolver,
    TreeSearch,
    process,
)
from cpp_solver.tree.snapshots import TREE, bounds_of, restore_bounds, snapshotting

# --------------------------------------------------------------------------------------------------
# Keep a tree's open nodes in the checkpoint, and go on from them.


@contextmanager
def resuming(search: TreeSearch, solver: ResumableSolver, root: Node) -> Iterator[None]:
    """Start the search from its saved nodes, if there are any, and save them within the block.

    Any solver that branches in the same way can take the nodes, but not another's memory of them.
    """
    run = search.run
    waiting: dict[str, Any] | None = None  # the saved tree, until its nodes are in the frontier

    def outline() -> dict[str, Any]:
        nodes = [(node.bound, node.decisions) for node in search.frontier.nodes]
        return waiting or bounds_of(run) | {"cutoff": run.cutoff, "nodes": nodes}

    def memories() -> tuple[str, list[Node]] | None:
        return None if waiting else (solver.name, search.open_nodes())

    with (
        snapshotting(run, f"{TREE} of {solver.branches_on}", outline) as saved,
        snapshotting(run, f"nodes of {solver.branches_on}", memories) as remembered,
    ):
        if saved is not None:
            waiting = saved
            restore_bounds(run, saved)
            run.pool.cap(saved["cutoff"])  # the closed nodes were given up under that
            if remembered is not None and remembered[0] == solver.name:
                search.frontier = Frontier(remembered[1])
            else:
                search.frontier = Frontier(_from_the_root(search, root, saved["nodes"]))
            waiting = None
            run.raise_lower(search.frontier.bound(), "the checkpoint")
        yield


def _from_the_root(search: TreeSearch, root: Node, outline: list[Any]) -> list[Node]:
    """Solve the root again, and give the saved nodes its memory, which holds at every node."""
    search.advance(1)
    return [
        Node(_like(root.decisions, decisions), child.memory, bound)
        for child in search.frontier.nodes[:1]
        for bound, decisions in outline
    ]


def _like(model: Any, saved: Any) -> Any:
    """Plain data from JSON, with the types that the model has."""
    if isinstance(model, np.ndarray):
        return np.array(saved, model.dtype)
    if hasattr(model, "_make"):
        return model._make(map(_like, model, saved))
    return tuple(_like((), part) for part in saved) if isinstance(saved, list) else saved


# --------------------------------------------------------------------------------------------------
# Share a large tree among workers, a subtree at a time.
#
# Each subtree gets a fresh copy of the node solver as it stood when the sharing began, and the
# results are taken in the order of their handing out. So a run repeats, whoever did what and when.

NODES_TIMES_PAIRS = 100_000  # about a second's work, for a relaxation on all pairs
# Seconds' worth of nodes: before the sharing begins, and in a subtree at least and at most.
HEAD_START, LEAST_SUBTREE, MOST_SUBTREE = 0.25, 0.08, 0.5
NAME = "shared subtrees"


class Assignment(NamedTuple):
    node: Node
    cutoff: Cutoff
    max_nodes: int
    seed: int


class Subtree:
    """A node solver that takes a few nodes in one call."""

    def __init__(self, solver: NodeSolver, max_nodes: int) -> None:
        self.solver, self.problem, self.max_nodes = solver, solver.problem, max_nodes

    def solve(self, node: Node, run: Run) -> list[Node]:
        self.search = TreeSearch(run, self.solver, node)
        self.search.advance(self.max_nodes)
        return self.search.frontier.nodes


def explore_in_parallel(
    run: Run,
    solver: ResumableSolver,
    root: Node,
    heuristic: Callable[[], None] = lambda: None,
    max_nodes: float = math.inf,
    pace: int | None = None,
) -> None:
    """Search a tree with the run's workers and checkpoint. The solver must survive pickling.

    The `pace` is the nodes times items that take about a second.
    """
    search, a_second = TreeSearch(run, solver, root, heuristic), _nodes_a_second(run.problem, pace)
    with resuming(search, solver, root):
        search.advance(min(math.ceil(HEAD_START * a_second), max_nodes))
        is_shared = max_nodes == math.inf and not run.journal.keeps_steps
        if is_shared and search.frontier and run.goes_on() and run.context.workers.size > 1:
            _share(search, a_second)
        search.advance(max_nodes)


def _nodes_a_second(problem: Problem, pace: int | None) -> float:
    return (pace or NODES_TIMES_PAIRS / problem.n) / problem.n


def _share(search: TreeSearch, a_second: float) -> None:
    run, frontier, out = search.run, search.frontier, dict[int, OpenNode]()

    def hand_out() -> Assignment | None:
        if not frontier:
            return None
        # Short subtrees, while there are too few nodes to go round.
        seconds = min(
            max(len(frontier) / (BACKLOG * run.context.workers.size), LEAST_SUBTREE), MOST_SUBTREE
        )
        entry, nodes = frontier.hand_out(), math.ceil(seconds * a_second)
        task = Assignment(entry.node, Cutoff.of(run), nodes, new_seed(run.rng))
        out[id(task)] = entry
        return task

    def take(task: Assignment, outcome: tuple[NodeResult, int]) -> bool:
        run.context.count(NAME)
        search.absorb(out.pop(id(task)), *outcome)
        return not run.finished

    work_through(Job(_work, (run.problem, _frozen(search.solver))), hand_out, take, run.context)


def _work(
    shared_data: tuple[Problem, bytes], task: Assignment, context: Context
) -> tuple[NodeResult, int]:
    """The result, and the number of nodes behind it."""
    subtree, rng = Subtree(_thawed(*shared_data), task.max_nodes), np.random.default_rng(task.seed)
    result = process(subtree, task.node, task.cutoff, context, rng)
    return result._replace(visits=subtree.search.record.visits), subtree.search.explored


def _constants(problem: Problem) -> tuple[object, ...]:
    """What all copies of a solver share. A cost may hold an address in this process."""
    return problem, problem.weights, problem.apart, problem.criterion.cost


def _frozen(solver: NodeSolver) -> bytes:
    place = {id(constant): index for index, constant in enumerate(_constants(solver.problem))}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return place.get(id(value))

    Pickler(state := io.BytesIO()).dump(solver)
    return state.getvalue()


def _thawed(problem: Problem, state: bytes) -> NodeSolver:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return _constants(problem)[index]

    return Unpickler(io.BytesIO(state)).load()
