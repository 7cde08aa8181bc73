"""How a part of the search has its state kept in the checkpoint, if the run has one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from cpp_solver.model.run import Run
from cpp_solver.tree.identity import problem_key

if TYPE_CHECKING:
    from cpp_solver.tree.checkpoint import Checkpoint

State = Callable[[], Any]  # gives numbers and arrays, in tuples, lists and dictionaries
# Only what has one of these names is read by other versions of the code. All else saves time.
STANDING, TREE = LASTING = "standing", "tree"

_checkpoint: "ContextVar[Checkpoint | None]" = ContextVar("checkpoint", default=None)


@contextmanager
def keeping_in(checkpoint: "Checkpoint | None") -> Iterator[None]:
    token = _checkpoint.set(checkpoint)
    try:
        yield
    finally:
        _checkpoint.reset(token)


def has_checkpoint() -> bool:
    return _checkpoint.get() is not None


def keep(key: str, state: State | None) -> Any:
    """From now on save this state, or none. Return what was kept under the key before."""
    if (checkpoint := _checkpoint.get()) is None:
        return None
    before = checkpoint.states.pop(key, None)
    if state is not None:
        checkpoint.states[key] = state
    return before and before()


def save_if_due() -> None:
    if (checkpoint := _checkpoint.get()) is not None:
        checkpoint.save_if_due()


@contextmanager
def keeping(run: Run, name: str, state: State) -> Iterator[Any]:
    """Yield the state in which this stage was cut short before, if it was."""
    if not has_checkpoint():
        yield None
        return
    yield keep(key := f"{name} {problem_key(run.problem)}", state)
    if run.finished or run.budget.remains():
        keep(key, None)


@contextmanager
def keeping_standing(run: Run) -> Iterator[None]:
    """Keep the run's best partition and bound, even once it has finished."""
    if not has_checkpoint():
        yield
        return
    key = f"{STANDING} {problem_key(run.problem)}"
    take_up(run, keep(key, lambda: standing(run)))
    yield
    last = standing(run)
    keep(key, lambda: last)


def standing(run: Run) -> dict[str, Any]:
    return {"labels": run.labels, "bound": run.bound.value}


def take_up(run: Run, saved: dict[str, Any] | None) -> None:
    if saved is not None:
        if saved["labels"] is not None:
            run.offer(np.array(saved["labels"], np.int64))
        run.raise_lower(saved["bound"], "the checkpoint", for_all=True)
