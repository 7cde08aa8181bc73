"""Make a small problem take the paths that only a hard one would."""

from contextlib import ExitStack, contextmanager, nullcontext, suppress
from unittest import mock

import loky

from cpp_solver.core.workers import WorkerPool
from cpp_solver.portfolio.methods import NotServed
from cpp_solver.presolve import steps
from tests.long_runs import (
    in_small_pieces,
    sharing_everything,
    waiting_for_workers,
    with_short_lists,
)
from tests.problems import (
    stopping_at_poll,
)
from tests.switches import switched_off

FAMILIES = ("2-partition cuts", "odd wheel cuts", "pigeon cuts", "forest cuts", "Gomory cuts")
PRICERS = ("depth-first pricer", "signed pricer", "centre pricer")
# The hunt must use each of these.
TECHNIQUES = (
    *steps.NAMES, *FAMILIES, *PRICERS, "triangle cuts", "certificates", "branching on edges",
    "branching on clusters", "column enumeration", "strong branching",
    "depth-first pricer with cut rewards", "cases of the rules", "anchored pricer",
    "caps on the worst cluster", "pricer by counts",
    "branching on centres", "branching on the knapsack bound",
    "semidefinite rounds", "branching on the semidefinite bound",
    "branching on clusters under a cap", "colouring with sizes",
    "pieces of a signed search", "resumed runs", "diving",
)  # fmt: skip
# And it switches each of these off, at these odds.
HANDICAPS = {
    **dict.fromkeys(sorted(steps.NAMES), 0.2),
    **dict.fromkeys(FAMILIES, 0.5),
    "depth-first pricer": 0.2,
    "signed pricer": 0.2,
    "column enumeration": 0.6,
    "dual ascent": 0.7,
    "enumeration of a few items": 0.8,
    "strong branching": 0.3,
    "branching on centres": 0.3,
    "colouring with sizes": 0.3,
    **dict.fromkeys(("dual box", "entropic master"), 0.3),
}
HEURISTICS = ["local search", "repair of knapsacks", "swaps of centres"]
SLOW = ("heuristic", "semidefinite")  # on small problems, so they are always stopped at some poll


@contextmanager
def hindered(rng, method="auto"):
    off = [name for name, odds in HANDICAPS.items() if rng.random() < odds] * (rng.random() < 0.6)
    off += HEURISTICS * (rng.random() < 0.6 and method != "heuristic")
    polls = 2 ** rng.uniform(0, 9) if rng.random() < 0.25 else 300 * (method in SLOW)
    stops = stopping_at_poll(polls) if polls else nullcontext()
    pieces = in_small_pieces() if rng.random() < 0.3 else nullcontext()
    lists = with_short_lists() if rng.random() < 0.2 else nullcontext()
    with switched_off(off), stops, pieces, lists, suppress(NotServed):
        yield


@contextmanager
def on_workers(count):
    """As on a machine with so many cores, where even the smallest searches are shared.

    All use the same processes, since starting one takes far longer than a small tree.
    """
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(loky, "cpu_count", lambda: count))
        if count > 1:
            processes = stack.enter_context(loky.ProcessPoolExecutor(count - 1))
            stack.enter_context(mock.patch.object(WorkerPool, "processes", processes))
            stack.enter_context(sharing_everything())
            stack.enter_context(waiting_for_workers())
        yield
