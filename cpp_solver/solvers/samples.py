"""A bound for k-means on thousands of points: the optima of disjoint samples add up to one.

A cluster's sum of squares is at least the sum of those of its parts, each about its own mean
(Croella, Piccialli and Sudoso). Little is lost if every sample looks like the whole, so near
neighbours are dealt to different samples. Rules and links are dropped.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import MAIN_SHARE, SETUP_SHARE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.pool import Pool
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Bound, Run
from cpp_solver.model.support import CASES, DEMAND, RULES, SUM, Support
from cpp_solver.solvers.combinatorial import raise_combinatorial_bound
from cpp_solver.solvers.semidefinite.branch_and_bound import raise_root_bound
from cpp_solver.solvers.solver import Solver, root_bound

FIRST_MEMBERS = 10  # of a cluster, in a sample of the first deal
MAX_SAMPLE = 1200  # points
GROWTH = (1.3, 4.0)  # of the samples from one deal to the next: the least that pays, and the most
EFFORT_EXPONENT = 1.7  # a deal's time grows as about this power of the samples' size
MISFIT = 1e-11  # of the largest weight: more than the weights differ from squared distances


class SampleBounds(NamedTuple):
    """The reason for the bound."""

    sample_of: Ints
    bounds: tuple[Bound, ...]


def serves(problem: Problem) -> bool:
    has_room = FIRST_MEMBERS * problem.rules.max_clusters <= min(MAX_SAMPLE, problem.n // 2)
    is_least_sum = problem.is_k_means or problem.is_weighted_k_means
    return is_least_sum and problem.points is not None and has_room


def solve(run: Run, search: LocalSearch, persists: bool = True) -> None:
    """Deal small samples and, if it `persists`, ever larger ones while there is time."""
    run.journal.methods.append("samples")
    with run.budget.share(SETUP_SHARE):
        search.improve(2)
        raise_combinatorial_bound(run)
    n, budget = run.problem.n, run.budget
    count, fewest = _most_samples(run.problem), max(2, n / MAX_SAMPLE)
    if not persists:
        with budget.share(SETUP_SHARE):
            raise_sample_bound(run, count)
        return
    while run.goes_on():
        began = budget.elapsed()
        raise_sample_bound(run, count)
        affordable = MAIN_SHARE * budget.left() / max(budget.elapsed() - began, 1e-9)
        growth = min(affordable ** (1 / EFFORT_EXPONENT), GROWTH[1])
        if growth < GROWTH[0]:
            search.persist()  # so there is no time to bound the whole problem, either
        if (growth := min(growth, count / fewest)) < GROWTH[0]:
            return
        count = min(math.ceil(count / growth), count - 1)


def _most_samples(problem: Problem) -> int:
    return problem.n // (FIRST_MEMBERS * problem.rules.max_clusters)


def raise_sample_bound(run: Run, count: int) -> None:
    problem = run.problem
    assert problem.points is not None
    sample_of, bounds = dealt(problem.points, count, run.rng), []
    for sample in range(count):
        if not run.budget.remains():
            break
        # One slow sample may take more than its share, since most are quicker.
        with run.budget.share(min(1.0, 1.5 / (count - sample))):
            bounds.append(_bound_of(run, np.flatnonzero(sample_of == sample)))
    run.context.count("samples", len(bounds))
    total = math.fsum(max(0.0, bound.value) for bound in bounds)
    total -= MISFIT * problem.masses.sum() * problem.largest_weight
    run.raise_lower(total, SampleBounds(sample_of, tuple(bounds)), for_all=True)


def dealt(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each point's sample. Every run of neighbours in a k-d tree gives one point to each."""
    n = len(points)
    hands = rng.permuted(np.tile(np.arange(count), (-(-n // count), 1)), axis=1)
    sample_of = np.empty(n, np.int64)
    sample_of[KDTree(points, leafsize=1).indices] = hands.ravel()[:n]
    return sample_of


def _bound_of(run: Run, items: Ints) -> Bound:
    """No more precisely than is worth while: sampling loses about one member of each cluster."""
    whole, n = run.problem, len(items)
    k = min(whole.rules.max_clusters, n)
    rules = Rules.on_size(np.ones(n, np.int64), 1, n - k + 1, k, k)
    problem = whole.on_items(items, rules).unlinked()
    pool = Pool(problem, tolerance=lambda labels: problem.value(labels) * k / n / 3)
    part = run.beside(problem, pool)
    if run.labels is not None:
        part.offer(run.labels[items])
    LocalSearch(part).improve(2)
    raise_root_bound(part)
    return part.bound._replace(value=min(part.bound.value, part.upper))


SOLVER = Solver(
    "samples",
    Support(SUM | DEMAND, RULES | CASES, serves),
    solve,
    root_bounds=root_bound(
        "samples", lambda run: raise_sample_bound(run, _most_samples(run.problem))
    ),
)
