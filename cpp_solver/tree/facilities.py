"""Give a run the workers, the cluster and the checkpoint that the options ask for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from cpp_solver.model.run import Facilities, Run
from cpp_solver.tree.workers import dask_client


@contextmanager
def equipped(run: Run, workers: int | None, scheduler: Any, path: Any) -> Iterator[None]:
    with ExitStack() as stack:
        client, checkpoint = stack.enter_context(dask_client(scheduler)), None
        if path is not None:
            from cpp_solver.tree.checkpoint import checkpointing

            checkpoint = stack.enter_context(checkpointing(run, path))
        run.journal.facilities = Facilities(workers, client, checkpoint)
        yield
