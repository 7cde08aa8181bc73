"""Reach into the contexts that `solve` makes, to switch techniques off or to count their uses."""

import threading
from collections import Counter
from contextlib import contextmanager
from unittest import mock

from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context


def _on_each_context(change):
    initialise = Context.__init__

    def changed(context, *arguments, **named):
        initialise(context, *arguments, **named)
        change(context)

    return mock.patch.object(Context, "__init__", changed)


def switched_off(techniques):
    off = frozenset(techniques)
    return _on_each_context(lambda context: setattr(context, "off", context.off | off))


@contextmanager
def counting():
    """The counts are there once the block ends. A worker's reach the thread that it works for."""
    total, counters, thread = Counter(), {}, threading.current_thread()

    def note(context):
        if threading.current_thread() is thread:
            counters[id(context.counts)] = context.counts

    try:
        with _on_each_context(note):
            yield total
    finally:
        for counts in counters.values():
            total.update(counts)


def tally(name, times=1):
    """Count something of the test's own, for the `counting` around it."""
    Context(Budget(0)).count(name, times)
