"""Give a run the workers, the cluster and the checkpoint that the options ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cpp_solver.model.run import Run
from cpp_solver.tree.keeping import keeping_in
from cpp_solver.tree.workers import employing


@contextmanager
def equipped(run: Run, workers: int | None, scheduler: Any) -> Iterator[None]:
    """Within the block the run has these workers, and no checkpoint of an enclosing run."""
    with employing(workers, scheduler, run.journal.notes), keeping_in(None):
        yield
