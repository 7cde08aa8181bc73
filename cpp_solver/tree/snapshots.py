"""How a part of the search has its state kept in the checkpoint, if the run has one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cpp_solver.core.context import State
from cpp_solver.model.run import Run
from cpp_solver.tree.identity import problem_key

# Only what has one of these names is read by other versions of the code. All else saves time.
STANDING, TREE = LASTING = "standing", "tree"


@contextmanager
def snapshotting(run: Run, name: str, state: State) -> Iterator[Any]:
    """Yield the state in which this stage was cut short before, if it was."""
    if run.context.checkpoint is None:
        yield None
        return
    yield run.context.keep(key := f"{name} {problem_key(run.problem)}", state)
    if run.finished or run.budget.remains():
        run.context.keep(key, None)


@contextmanager
def snapshotting_bounds(run: Run) -> Iterator[None]:
    """Keep the run's best partition and bound, even once it has finished."""
    if run.context.checkpoint is None:
        yield
        return
    key = f"{STANDING} {problem_key(run.problem)}"
    restore_bounds(run, run.context.keep(key, lambda: bounds_of(run)))
    yield
    last = bounds_of(run)
    run.context.keep(key, lambda: last)


def bounds_of(run: Run) -> dict[str, Any]:
    return {"labels": run.labels, "bound": run.bound.value}


def restore_bounds(run: Run, saved: dict[str, Any] | None) -> None:
    if saved is not None:
        if saved["labels"] is not None:
            run.offer(np.array(saved["labels"], np.int64))
        run.raise_lower(saved["bound"], "the checkpoint", for_all=True)
