"""Take a huge common part out of all the weights of a clique problem, or out of one item's.

Suppose that the rules put at least t of those pairs inside clusters, and a known partition has
just t. Lower the common part to a level at which one more pair still costs more than the rest
could gain. The better partitions then keep their order, and each has paid t times the difference.
If the common part attracts, read "at most" for "at least".
"""

from dataclasses import replace
from math import comb

import numpy as np

from cpp_solver.core.arrays import Flags
from cpp_solver.core.tolerances import HUGE_RATIO
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.run import Run
from cpp_solver.model.scaling import subtracts_exactly
from cpp_solver.model.support import RULES, SUM, Support
from cpp_solver.presolve.huge_weights import WORTHWHILE, has_partition, rescaled
from cpp_solver.presolve.step import LARGE, PresolveStep


def _serves(problem: Problem) -> bool:
    return problem.is_clique and problem.n <= LARGE and problem.has_huge_weights


def _apply(run: Run) -> Run:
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


COMMON_PART = PresolveStep("common part", Support(SUM | RULES, when=_serves), _apply)
