"""Minimise a largest distance by asking, of one threshold after another, whether it can be met."""

import math
from collections.abc import Callable

from cpp_solver.core.effort import WORK_PER_POLL
from cpp_solver.model.run import Run

# The effort grows by this factor when the questions are too hard, so a third of it is repeated.
GROWTH = 4
# Where to ask, between the bounds. Thresholds near the optimum are the hard ones, so when the
# middle is too hard, one nearer to a bound may still move that bound.
SHARES = (1 / 2, 3 / 4, 1 / 4, 7 / 8, 1 / 8)
# The most entries of a table that a search builds, so that no step on it takes long.
MAX_CELLS = 16_000_000


class TooLarge(Exception):
    """A question needs a table of more than `MAX_CELLS`."""


def bisect(run: Run, settles: Callable[[float, int], bool], most_effort: float = math.inf) -> None:
    """`settles(threshold, effort)` is true if it moved one of the run's bounds past it."""
    effort = WORK_PER_POLL
    while effort <= most_effort and run.goes_on():
        too_hard, too_large = set(), 0
        for share in SHARES:
            while run.goes_on() and (threshold := _between(run, share)) not in too_hard:
                try:
                    if not settles(threshold, effort):
                        too_hard.add(threshold)
                except TooLarge:
                    too_large += 1
                    break
        if too_large and not too_hard:
            return
        effort *= GROWTH


def _between(run: Run, share: float) -> float:
    if run.labels is None:  # is there any partition at all?
        return run.problem.largest_weight
    threshold = min(run.lower + share * (run.upper - run.lower), run.cutoff)
    return float(math.floor(threshold)) if run.problem.integral else threshold
