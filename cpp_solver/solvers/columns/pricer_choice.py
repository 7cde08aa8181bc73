"""Which pricer to use, of those that serve a problem."""

from collections.abc import Iterator

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.model.problem import Problem
from cpp_solver.solvers.columns import depth_first_pricer
from cpp_solver.solvers.columns.pricing import Pricer

SMALL_CLUSTERS = 12  # the size up to which depth-first pricing is the fastest


def pricer_for(
    problem: Problem, labels: Ints | None = None, off: frozenset[str] = frozenset()
) -> type[Pricer] | None:
    """Choose a pricer, given the best partition known. One that is `off` is the last resort."""
    serving = (each for each in _ranked(problem, labels) if each.serves(problem))
    if (first := next(serving, None)) is None or first.name not in off:
        return first
    return next((each for each in serving if each.name not in off), first)


def presses_on_the_cap(problem: Problem, labels: Ints | None) -> bool:
    """Whether this partition has a cluster of the greatest size. If not, that rule is idle."""
    rules = problem.rules
    if labels is None or rules.max_size >= rules.total_size:
        return rules.max_size < rules.total_size
    return bool(np.bincount(labels, rules.size).max() >= rules.max_size)


def _ranked(problem: Problem, labels: Ints | None) -> Iterator[type[Pricer]]:
    """Each is imported when its turn comes, since setting up a module's kernels takes time."""
    if not problem.criterion.additive:
        from cpp_solver.solvers.columns.anchored_pricer import AnchoredPricer

        yield AnchoredPricer
    if _suits_depth_first(problem, labels):
        yield depth_first_pricer.DepthFirstPricer
    from cpp_solver.solvers.columns.signed_pricer import SignedPricer

    yield SignedPricer
    from cpp_solver.solvers.columns.center_pricer import CenterPricer

    yield CenterPricer
    from cpp_solver.solvers.columns.count_pricer import CountPricer

    yield CountPricer
    yield depth_first_pricer.DepthFirstPricer


def _suits_depth_first(problem: Problem, labels: Ints | None) -> bool:
    """Its bound is strong on distances, and it alone prunes by size."""
    rules = problem.rules
    if rules.max_size <= SMALL_CLUSTERS:
        return rules.max_size < rules.total_size or not problem.is_clique
    on_distances = rules.bind_clusters and problem.least_weight >= 0
    by_size = on_distances or presses_on_the_cap(problem, labels)
    return problem.is_clique and rules.max_size <= depth_first_pricer.MAX_SIZE and by_size
