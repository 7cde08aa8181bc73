"""Presolve for weights so large that they would drown the others in rounding errors."""

import math
from dataclasses import replace
from math import comb

import numpy as np

from cpp_solver.core.arrays import Flags, Floats
from cpp_solver.core.effort import MAX_COPIED_ITEMS, SETUP_SHARE
from cpp_solver.core.tolerances import HUGE_RATIO, RESOLUTION, VALUE_NOISE
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.building import subtracts_exactly
from cpp_solver.model.groups import components
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import DEMAND, RULES, SITES, SUM, WORST, Support
from cpp_solver.presolve.embedding import embed, misfit, squared_distances
from cpp_solver.presolve.merging import merged
from cpp_solver.presolve.step import PresolveStep

# --------------------------------------------------------------------------------------------------
# Settle the pairs whose weights are huge, so that they do not drown the others.
#
# A first partition shows what is at stake. A pair that costs more than that, even with every
# attraction, is in no better partition. A pair without which all other attractions fall short is in
# every better one.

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


def _has_huge_weights(problem: Problem) -> bool:
    criterion = problem.criterion
    grows_with_weights = not criterion.maximised and (
        criterion.sums_pairs or problem.least_weight >= 0
    )
    return grows_with_weights and not criterion.has_masses and problem.has_huge_weights


def _settle_huge_weights(run: Run) -> Run:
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
    "huge weights",
    Support(SUM | WORST | DEMAND | RULES | SITES, when=_has_huge_weights),
    _settle_huge_weights,
)


# --------------------------------------------------------------------------------------------------
# Take a huge common part out of all the weights of a clique problem, or out of one item's.
#
# Suppose that the rules put at least t of those pairs inside clusters, and a known partition has
# just t. Lower the common part to a level at which one more pair still costs more than the rest
# could gain. The better partitions then keep their order, and each has paid t times the difference.
# If the common part attracts, read "at most" for "at least".


def _has_common_part(problem: Problem) -> bool:
    return problem.is_clique and problem.n <= MAX_COPIED_ITEMS and problem.has_huge_weights


def _take_out_common_part(run: Run) -> Run:
    problem, rules = run.problem, run.problem.rules
    pairs = ~np.eye(problem.n, dtype=np.bool_)
    if abs(problem.scales.median) > HUGE_RATIO * problem.scales.spread:
        run = _lowered(run, pairs, problem.scales.median, _pair_counts(rules))
    levels = np.sort(run.problem.weights)[:, problem.n // 2]
    outlier, counts = int(np.abs(levels).argmax()), rules.member_counts
    if abs(levels[outlier]) > HUGE_RATIO * run.problem.ordinary_weight and counts:
        is_outlier = np.arange(problem.n) == outlier
        row = is_outlier[:, None] != is_outlier
        run = _lowered(run, row, float(levels[outlier]), (counts[0] - 1, counts[-1] - 1))
    return run


def _pair_counts(rules: Rules) -> tuple[int, int]:
    """At least, and at most, how many pairs lie inside clusters."""
    if rules.size.max() == 1 and (sizes := rules.fixed_sizes):
        return (sum(comb(size, 2) for size in sizes),) * 2
    small, larger = divmod(rules.n, rules.max_clusters)
    counts = rules.member_counts or range(1, 2)
    spare, most = rules.n - rules.min_clusters * counts[0], 0
    for _ in range(rules.min_clusters):
        count = counts[0] + min(spare, counts[-1] - counts[0])
        spare, most = spare - (count - counts[0]), most + comb(max(count, 0), 2)
    return rules.max_clusters * comb(small, 2) + larger * small, most + comb(max(spare, 0), 2)


def _lowered(run: Run, pairs: Flags, level: float, counts: tuple[int, int]) -> Run:
    problem, paid = run.problem, counts[level < 0]
    rest, kept = np.where(pairs, problem.weights - level, problem.weights) * ~problem.apart, 0.0
    if counts[0] != counts[1]:
        if not has_partition(run) or run.labels is None:
            return run
        inside = np.equal.outer(run.labels, run.labels)
        at_stake = rest[inside].sum() - rest.sum(where=rest < 0)  # each pair twice, to be safe
        kept = np.copysign(at_stake + (1 if problem.integral else problem.ordinary_weight), level)
        if np.count_nonzero(pairs & inside) != 2 * paid or abs(level) < WORTHWHILE * abs(kept):
            return run
    # Whatever was rounded off the weights beside the common part would now look like a difference.
    hidden = 0.0 if problem.exact_weights else paid * abs(level)
    stays_exact = (
        problem.exact_weights
        and subtracts_exactly(problem.weights[pairs][None], level)
        and subtracts_exactly(rest[pairs][None], -kept)
    )
    lowered = replace(problem, weights=rest + kept * pairs, exact_weights=stays_exact)
    return rescaled(run, lowered, paid * (level - kept), hidden)


COMMON_PART = PresolveStep(
    "common part", Support(SUM | RULES, when=_has_common_part), _take_out_common_part
)
