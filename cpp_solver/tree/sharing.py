"""Share a large tree among workers, a subtree at a time.

Each subtree gets a fresh copy of the node solver as it stood when the sharing began, and the
results are taken in the order of their handing out. So a run repeats, whoever did what and when.
"""

import io
import math
import pickle
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.random import new_seed
from cpp_solver.core.techniques import counting, switched_off, switches, tally
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.tree.frontier import OpenNode
from cpp_solver.tree.node import Cutoff, Node, NodeResult, NodeSolver, process
from cpp_solver.tree.search import TreeSearch
from cpp_solver.tree.workers import Crew, worker_count

# Nodes times pairs of items: about a second's work. The sharing begins after that much, and a
# subtree takes up to that much.
SECONDS_WORK = 100_000
MIN_NODES = 4
BACKLOG = 3  # subtrees handed out for each worker, so that a slow one holds up no other


class Assignment(NamedTuple):
    node: Node
    cutoff: Cutoff
    max_nodes: int
    seed: int
    off: frozenset[str]


class Subtree:
    """A node solver that takes a few nodes in one call."""

    def __init__(self, solver: NodeSolver, max_nodes: int) -> None:
        self.solver, self.problem, self.max_nodes = solver, solver.problem, max_nodes

    def solve(self, node: Node, run: Run) -> list[Node]:
        search = TreeSearch(run, self.solver, node)
        search.advance(self.max_nodes)
        self.visits = search.record.visits
        return search.frontier.nodes


def explore_shared(
    run: Run,
    solver: NodeSolver,
    root: Node,
    interlude: Callable[[], None] = lambda: None,
    max_nodes: float = math.inf,
    a_second: int | None = None,
) -> None:
    """Search a tree with the run's workers and checkpoint. The solver must survive pickling.

    About `a_second` nodes take a second.
    """
    search, facilities = TreeSearch(run, solver, root, interlude), run.journal.facilities
    if facilities.checkpoint is not None:
        facilities.checkpoint.follow(search, root)
    a_second = a_second or max(MIN_NODES, SECONDS_WORK // run.problem.n**2)
    search.advance(min(a_second, max_nodes))
    if search.explored < max_nodes and search.frontier and run.goes_on():
        if worker_count(facilities) > 1 and max_nodes == math.inf and not run.journal.keeps_steps:
            _share(search, a_second)
        search.advance(max_nodes)


def _share(search: TreeSearch, a_second: int) -> None:
    run, frontier, briefing = search.run, search.frontier, _briefing(search.solver)
    pending: deque[tuple[OpenNode, Assignment, Any]] = deque()
    with Crew(run.journal.facilities, briefing, run.budget) as crew:
        while (frontier or pending) and run.goes_on():
            while frontier and len(pending) < BACKLOG * crew.size:
                # Short subtrees, while there are too few nodes to go round.
                nodes = min(
                    a_second, max(MIN_NODES, a_second * len(frontier) // (BACKLOG * crew.size))
                )
                entry = frontier.hand_out()
                task = Assignment(entry.node, Cutoff.of(run), nodes, new_seed(run.rng), switches())
                pending.append((entry, task, crew.submit(_work_apart, task, run.budget.left())))
            entry, task, future = pending.popleft()
            result, counts = crew.result(future) or _work(briefing, task, run.budget)
            for technique, times in counts.items() if future else ():
                tally(technique, times)
            search.absorb(entry, result, counts["nodes"])


def _work(briefing: bytes, task: Assignment, budget: Budget) -> tuple[NodeResult, Counter[str]]:
    solver, rng = Subtree(_fresh_solver(briefing), task.max_nodes), np.random.default_rng(task.seed)
    with switched_off(task.off), counting() as counts:
        result = process(solver, task.node, task.cutoff, budget, rng)
    return result._replace(visits=solver.visits), counts


def _work_apart(
    briefing: bytes, task: Assignment, seconds: float
) -> tuple[NodeResult, Counter[str]]:
    return _work(briefing, task, Budget(seconds))


def _constants(problem: Problem) -> tuple[object, ...]:
    """What all copies of a solver share. A cost may hold an address in this process."""
    return problem, problem.weights, problem.apart, problem.criterion.cost


def _briefing(solver: NodeSolver) -> bytes:
    place = {id(constant): index for index, constant in enumerate(_constants(solver.problem))}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return place.get(id(value))

    Pickler(state := io.BytesIO()).dump(solver)
    return pickle.dumps((solver.problem, state.getvalue()))


@lru_cache(maxsize=1)
def _opened(briefing: bytes) -> tuple[Problem, bytes]:
    return pickle.loads(briefing)


def _fresh_solver(briefing: bytes) -> NodeSolver:
    problem, state = _opened(briefing)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return _constants(problem)[index]

    return Unpickler(io.BytesIO(state)).load()
