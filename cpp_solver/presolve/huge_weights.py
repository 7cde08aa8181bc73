"""Settle the pairs whose weights are huge, so that they do not drown the others.

A first partition shows what is at stake. A pair that costs more than that, even with every
attraction, is in no better partition. A pair without which all other attractions fall short is in
every better one.
"""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.effort import SETUP_SHARE
from cpp_solver.core.tolerances import RESOLUTION, VALUE_NOISE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import components
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.presolve.embedding import embed, misfit, squared_distances
from cpp_solver.presolve.merging import merged
from cpp_solver.presolve.step import PresolveStep

WORTHWHILE = 100  # the factor by which a step must shrink the largest weight


def has_partition(run: Run) -> bool:
    """Look for one that shuns the huge weights."""
    with run.budget.share(SETUP_SHARE):
        LocalSearch(run).improve(2)
    return run.labels is not None and not run.finished


def rescaled(run: Run, problem: Problem, offset: float = 0.0, hidden: float = 0.0) -> Run:
    """Restate the run as this problem, on a scale that suits the weights that are left."""
    power = 0 if problem.integral else min(0, math.floor(math.log2(problem.ordinary_weight) / 2))
    if power:
        points = None if problem.points is None else problem.points / 2.0**power
        problem = replace(problem, weights=problem.weights / 4.0**power, points=points)
    return equivalent(run, problem, None, offset, 4.0**power, hidden)


def _serves(problem: Problem) -> bool:
    criterion = problem.criterion
    grows_with_weights = not criterion.maximised and (
        criterion.sums_pairs or problem.least_weight >= 0
    )
    return grows_with_weights and not criterion.has_masses and problem.has_huge_weights


def _apply(run: Run) -> Run:
    while run.problem.has_huge_weights and has_partition(run):
        settled = _fixed(run) if run.problem.is_clique else _capped(run)
        if settled is run:
            break
        run = settled
    return run


def _fixed(run: Run) -> Run:
    """Forbid or merge the pairs of a clique problem."""
    problem = run.problem
    weights = problem.weights * ~problem.apart
    attraction = -float(weights.sum(where=weights < 0)) / 2
    stake = run.upper + attraction + RESOLUTION * (abs(run.upper) + attraction)
    settled = np.abs(weights) > max(stake, WORTHWHILE * problem.ordinary_weight)
    apart = problem.apart | (settled & (weights > 0))
    if (problem.weights[apart] != 0).any():
        return rescaled(run, replace(problem, weights=weights * ~apart, apart=apart))
    if settled.any():
        run = merged(run, components(settled | np.equal.outer(problem.group_of, problem.group_of)))
        return rescaled(run, run.problem)
    return run


def _capped(run: Run) -> Run:
    """Lower the hopeless weights to where they are still hopeless. No value rises by that."""
    problem, linear = run.problem, run.problem.criterion.linear
    dilution = problem.n**linear.per_member if linear else 1
    cap = 2 * (abs(run.upper) + problem.pulls[0] + problem.ordinary_weight) * dilution
    if problem.largest_weight < WORTHWHILE * cap:
        return run
    if problem.is_k_means and (nearer := _brought_nearer(problem, problem.weights < cap, cap)):
        points, error = nearer
        problem = replace(problem, weights=squared_distances(points), points=points)
        if WORTHWHILE * problem.largest_weight > 2 * run.problem.largest_weight:
            return run
        return rescaled(run, problem, hidden=problem.n * error / VALUE_NOISE / 2)
    return rescaled(run, replace(problem, weights=problem.weights.clip(max=cap), points=None))


def _brought_nearer(problem: Problem, near: Flags, cap: float) -> tuple[Floats, float] | None:
    """Line up the far-flung clouds of points just out of each other's reach; and the error."""
    cloud_of = components(near)
    clouds = [np.flatnonzero(cloud_of == cloud) for cloud in range(cloud_of.max() + 1)]
    blocks = [problem.weights[np.ix_(cloud, cloud)] for cloud in clouds]
    shapes = []
    for cloud, block in zip(clouds, blocks, strict=True):
        given = problem.points
        if (shape := embed(block) if given is None else given[cloud] - given[cloud[0]]) is None:
            return None
        shapes.append(shape)
    points = np.zeros((problem.n, 1 + max(shape.shape[1] for shape in shapes)))
    for place, (cloud, shape) in enumerate(zip(clouds, shapes, strict=True)):
        points[cloud, 0], points[cloud, 1 : 1 + shape.shape[1]] = place * math.sqrt(cap), shape
    return points, max(map(misfit, shapes, blocks))


HUGE_WEIGHTS = PresolveStep(
    "huge weights", Support(SUM | WORST | DEMAND | RULES | SITES, when=_serves), _apply
)
