"""Give a run the workers, the cluster and the checkpoint that the options ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cpp_solver.model.run import Run
from cpp_solver.tree.keeping import keeping_in
from cpp_solver.tree.workers import employing


@contextmanager
def equipped(run: Run, workers: int | None, scheduler: Any, path: Any) -> Iterator[None]:
    saving = keeping_in(None)
    if path is not None:
        from cpp_solver.tree.checkpoint import checkpointing

        saving = checkpointing(run, path)
    with employing(workers, scheduler), saving:
        yield
