"""Make a short run do what only a long one would: use workers, and be killed."""

from concurrent.futures import wait
from contextlib import contextmanager, suppress
from itertools import count
from unittest import mock

from cpp_solver.presolve import decomposition
from cpp_solver.solvers.columns import branch_and_price, signed_pricer
from cpp_solver.tree import dispatch, parallel
from cpp_solver.tree.checkpoint import Checkpoint
from tests.switches import tally

SENT = "tasks sent to workers"


def in_small_pieces():
    return mock.patch.multiple(signed_pricer, WORK_PER_CALL=1, LISTING_EFFORT=0.2)


def with_short_lists():
    return mock.patch.object(branch_and_price, "MAX_ENUMERATED_WITH_CUTS", 4)


@contextmanager
def sharing_everything():
    with (
        mock.patch.object(parallel, "_nodes_a_second", lambda problem, pace: 2),
        mock.patch.object(decomposition, "LARGE_COMPONENT", 2),
    ):
        yield


@contextmanager
def waiting_for_workers(after_each=lambda: None):
    """Start them at once, and do nothing until they are ready."""
    are_ready, send = dispatch.Dispatcher._workers_are_ready, dispatch.Dispatcher._send

    def patiently(dispatcher):
        if not are_ready(dispatcher) and dispatcher._rehearsal:
            wait([dispatcher._rehearsal])
        return are_ready(dispatcher)

    def counted(dispatcher, task, seconds):
        future = send(dispatcher, task, seconds)
        if seconds != dispatch.REHEARSAL_SECONDS:
            tally(SENT)
            after_each()
        return future

    with (
        mock.patch.object(dispatch, "SHORT_RUN", -1),
        mock.patch.multiple(dispatch.Dispatcher, _workers_are_ready=patiently, _send=counted),
    ):
        yield


class Killed(BaseException):
    pass


@contextmanager
def killed_at_save(last):
    """A run could save at so many points. At the next it does, and writes nothing afterwards."""
    chances, save = count(), Checkpoint.save

    def save_and_die(checkpoint):
        if next(chances) == last:
            save(checkpoint)
            raise Killed

    with (
        mock.patch.multiple(Checkpoint, save=save_and_die, save_if_due=save_and_die),
        suppress(Killed),
    ):
        yield
