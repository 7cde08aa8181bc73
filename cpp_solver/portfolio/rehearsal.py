"""On a first run, a second process compiles the later kernels while this one compiles the earlier.

It skips ahead by running the later stages for a moment. Only the kernels' cache keeps any of that.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryFile

import numpy as np

from cpp_solver.core.bits import pack
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.core.jit import at_first_miss
from cpp_solver.core.workers import ONE_THREAD, WorkerPool
from cpp_solver.heuristics import local_search
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.portfolio import registry
from cpp_solver.portfolio.methods import METHODS
from cpp_solver.tree.pairs import ROOT, subproblem_of

MAX_ITEMS = 1000  # a copy of a larger problem would take much memory
MOMENT = 0.5  # seconds of search, for each stage


@contextmanager
def rehearsing(problem: Problem, workers: int | None, *methods: str) -> Iterator[None]:
    """Within the block, these methods will run. Nothing starts unless a kernel must be compiled."""

    def start() -> None:
        if problem.n <= MAX_ITEMS and WorkerPool(workers).cores > 1 and not hasattr(sys, "frozen"):
            with suppress(OSError):  # then this process compiles them all
                second = stack.enter_context(_started(problem, methods))
                stack.callback(second.kill)

    with ExitStack() as stack, at_first_miss(start):
        yield


def _started(problem: Problem, methods: tuple[str, ...]) -> Popen[bytes]:
    """Unlike a worker it is silent, and waits for no more work if this process is killed."""
    # An empty entry stands for whatever folder is the current one by now.
    folders = [*map(str, filter(None, sys.path)), str(Path(__file__).parents[2])]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(folders)}
    with TemporaryFile() as file:
        pickle.dump((problem, methods), file)
        file.seek(0)
        command = [sys.executable or "", "-P", "-m", __name__]
        return Popen(command, stdin=file, stdout=DEVNULL, stderr=DEVNULL, env=environment)


def rehearse(problem: Problem, methods: tuple[str, ...]) -> None:
    if isinstance(problem, SparseProblem):  # it has no matrix, but its pieces will
        problem = problem.dense()

    def for_a_moment() -> Run:
        off = frozenset([local_search.NAME])  # the first process starts with that
        return Run(problem, Context(Budget(MOMENT), off), np.random.default_rng(0))

    for name in methods:
        if name == "branch-and-price" or (name == "auto" and _ends_in_pricing(for_a_moment())):
            _price_backwards(for_a_moment())
        elif not METHODS[name].objection(problem):
            METHODS[name].run(for_a_moment())


def _ends_in_pricing(run: Run) -> bool:
    """A guess at what `auto` will do."""
    due = [turn.solver for _, turn, _ in registry.turns(run)]
    return "branch_and_price" in due and due[0] in ("branch_and_cut", "branch_and_price")


def _price_backwards(run: Run) -> None:
    """The steps of branch-and-price from the last, so that the two processes meet halfway."""
    from cpp_solver.solvers.columns import gomory_cuts
    from cpp_solver.solvers.columns.pricer_choice import pricer_for
    from cpp_solver.solvers.columns.pricing import Duals

    problem, root = run.problem, subproblem_of(run.problem, ROOT)
    if root is None or problem.worst or (pricer_type := pricer_for(problem)) is None:
        return
    pairs, halves = ~np.eye(3, dtype=np.bool_), np.full(3, 0.5)  # they violate a cut
    gomory_cuts.separate(pairs, halves, np.ones(3, np.int64), 1, 3, 1, run.rng)
    pricer, count = pricer_type(problem, root.group_of, root.groups), len(root.groups.size)
    no_cuts = np.empty((count, 0), np.int64), np.empty((0, 1))
    duals = Duals(np.zeros(count), 0.0, np.zeros(len(problem.rules.low)), *no_cuts)
    pricer.cheapest(duals, 0.0, Context(Budget(MOMENT)))
    pricer.guess(duals, pack(np.eye(1, count, dtype=np.bool_)), Context(Budget(MOMENT)))


if __name__ == "__main__":
    rehearse(*pickle.load(sys.stdin.buffer))
