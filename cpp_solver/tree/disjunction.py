"""The best partition of several problems on the same items, each solved whole in its turn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cpp_solver.core.arrays import Ints
from cpp_solver.model.pool import Incumbent, Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import follow

EVERY_ALTERNATIVE = "the bounds of the alternatives"


@dataclass(eq=False)
class Alternative:
    """Some of a problem's partitions, and what is known of them."""

    problem: Callable[[], Problem]  # made when its turn comes, since there may be thousands
    lower: float = -math.inf
    best: Incumbent | None = None
    finished: bool = False
    proved: bool = False  # its best is its optimum
    spent: bool = False  # its method can get no further


def take_turn(
    run: Run,
    alternative: Alternative,
    others: float,
    solve: Callable[[Run], None],
    pool: Pool | None = None,
) -> None:
    """`others` bounds all other partitions. A `pool` keeps several, and then sets the cutoff."""
    problem = alternative.problem()
    own = Pool(problem, 1, run.pool.tolerance, run.pool.hidden)
    part = run.beside(problem, own)

    def take_partition(labels: Ints) -> None:
        if part.upper <= _promise(alternative)[0] or part.proved:
            alternative.best = own.best[0]
        run.offer(labels, wins_ties=others == math.inf)
        if pool is not None:
            pool.offer(labels)

    def take_bound() -> None:
        alternative.lower = max(alternative.lower, part.lower)
        run.root_bound = max(run.root_bound, min(part.root_bound, others))
        run.raise_lower(min(alternative.lower, others), EVERY_ALTERNATIVE, for_all=True)

    for known in (pool or run.pool).best:
        part.offer(known.labels)
    if others < math.inf and not own.best:
        own.cap(max(run.cutoff, (pool or run.pool).cutoff))
    part.raise_lower(alternative.lower, "an earlier bound", for_all=True)
    if not follow(part, take_partition, take_bound).finished:
        solve(part)
    alternative.finished, alternative.proved = part.finished, part.proved


def settle(
    run: Run,
    alternatives: Sequence[Alternative],
    solve: Callable[[Run], None],
    pool: Pool | None = None,
) -> None:
    """Solve a run whose partitions are those of the alternatives. The most promising go first."""

    def is_open(each: Alternative) -> bool:
        return not (each.finished or each.spent or run.closes(each.lower))

    def lower_but(one: Alternative | None) -> float:
        return min((each.lower for each in alternatives if each is not one), default=math.inf)

    is_first = run.labels is None  # which has its turn even if there is no time
    while waiting := sorted(filter(is_open, alternatives), key=_promise):
        for place, alternative in enumerate(waiting):
            if not (is_first or run.budget.remains()):
                return
            if is_open(alternative):
                with run.budget.share((len(waiting) - place) ** -0.5):
                    take_turn(run, alternative, lower_but(alternative), solve, pool)
                    alternative.spent, is_first = run.budget.remains(), False
    if all(each.finished or run.closes(each.lower) for each in alternatives):
        winner = min(alternatives, key=_promise, default=None)
        is_clear = winner is not None and winner.proved and lower_but(winner) > _ceiling(run)
        run.conclude(lower_but(None), EVERY_ALTERNATIVE, is_clear and _holds_best(run, winner))
    else:
        run.raise_lower(lower_but(None), EVERY_ALTERNATIVE, for_all=True)


def _promise(alternative: Alternative) -> tuple[float, float]:
    return alternative.best.value if alternative.best else math.inf, alternative.lower


def _ceiling(run: Run) -> float:
    return run.upper + run.pool.noise(run.upper)


def _holds_best(run: Run, alternative: Alternative | None) -> bool:
    best = alternative and alternative.best
    return bool(best and run.labels is not None and (best.labels == run.labels).all())
