"""Merge the items of a must-link, and those that some optimal partition keeps together."""

from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import MAX_COPIED_ITEMS, WORK_PER_POLL
from cpp_solver.core.jit import vector_kernel, vector_part
from cpp_solver.core.tolerances import EXACT_VALUE
from cpp_solver.model.groups import find_root, merge, penalised
from cpp_solver.model.problem import Problem, renumbered
from cpp_solver.model.run import Run
from cpp_solver.model.subproblems import equivalent
from cpp_solver.model.support import LINKS, RULES, SUM, Support
from cpp_solver.presolve.step import PresolveStep

MAX_MERGING_WORK = 10 * WORK_PER_POLL
CHUNK = 32  # entries compared between two looks at whether a test has already failed


def merged(run: Run, group_of: Ints, merges: Ints | None = None) -> Run:
    """The clique problem in which each group is one heavier item. Bonds list their `merges`."""
    problem = run.problem
    if group_of.max() + 1 == problem.n:
        return run
    groups, hidden = merge(problem, group_of), 0.0
    if problem.least_weight < 0 and not _adds_exactly(problem):
        # Weights may cancel in a sum, and take smaller ones with them.
        sizes = merge(replace(problem, weights=np.abs(problem.weights)), group_of)
        hidden = float((sizes.weights - np.abs(groups.weights)).sum()) / 2
        if merges is not None:  # bonds were chosen by the sums that are now inside
            hidden += float((sizes.inner - np.abs(groups.inner)).sum())
    contracted = replace(
        problem,
        weights=groups.weights,
        apart=groups.apart,
        group_of=np.arange(len(groups.size)),
        rules=problem.rules.merged(group_of),
        points=None,
        exact_weights=problem.exact_weights and _adds_exactly(problem),
    )
    step, inner = (MUST_LINKS if merges is None else BONDS).name, float(groups.inner.sum())
    return equivalent(run, contracted, group_of, inner, 1.0, hidden, step, merges)


def _adds_exactly(problem: Problem) -> bool:
    return problem.integral and problem.largest_weight * problem.n**2 < 8 * EXACT_VALUE


def _merge_bonds(run: Run) -> Run:
    problem = run.problem
    weights = penalised(problem.weights, problem.apart, np.empty_like(problem.weights))
    exact = _adds_exactly(problem)
    if (
        run.context.certifying and problem.has_huge_weights and not exact
    ):  # the sums are not exact enough
        return run
    return merged(run, *_safe_merges(weights, exact))


def _is_free(problem: Problem) -> bool:
    return problem.is_clique and problem.rules.are_void and not problem.has_groups


MUST_LINKS = PresolveStep(
    "merging links",
    Support(SUM | RULES, when=lambda problem: problem.is_clique and problem.has_groups),
    lambda run: merged(run, run.problem.group_of),
)
BONDS = PresolveStep(
    "merging bonds",
    Support(SUM | LINKS, when=lambda problem: _is_free(problem) and problem.n <= MAX_COPIED_ITEMS),
    _merge_bonds,
)


@vector_kernel
def _safe_merges(weights: Floats, exact: bool) -> tuple[Ints, Ints]:
    """Merge pairs that some optimal partition keeps together, in place: the groups, and those."""
    n = len(weights)
    parent, items = np.empty(n, np.int64), np.empty(n, np.float64)
    attraction, tension = np.empty(n, np.float64), np.empty(n, np.float64)
    for i in range(n):
        parent[i], items[i] = i, 1.0
    margin = 1.0 if exact else 1 - 1e-12
    merges, count, work, changed = np.empty((n, 2), np.int64), 0, 0, True
    while changed and work < MAX_MERGING_WORK:
        changed = False
        for i in range(n):  # merging others only lowers these sums, so old ones stay safe
            attraction[i], tension[i] = _row_sums(weights[i])
        work += n * n
        for i in range(n):
            for j in range(n):
                bond = -weights[i, j] * margin
                if bond <= 0 or work > MAX_MERGING_WORK:
                    continue
                # Moving i to j's cluster gains the bond, and loses at most i's other weights.
                # Or take both out together, which loses at most their other attractions.
                safe = 2 * bond >= tension[i] or 3 * bond >= attraction[i] + attraction[j]
                if not safe and i < j:
                    safe, looked = _are_twins(weights[i], weights[j], items[j], items[i], bond)
                    work += looked
                if safe:
                    for k in range(n):
                        weights[k, i] = weights[i, k] = weights[i, k] + weights[j, k]
                        weights[k, j] = weights[j, k] = 0.0
                    weights[i, i] = 0.0
                    attraction[i], tension[i] = _row_sums(weights[i])
                    parent[j], items[i], changed = i, items[i] + items[j], True
                    merges[count, 0], merges[count, 1], count = i, j, count + 1
    for i in range(n):
        parent[i] = find_root(parent, i)
    return renumbered(parent), merges[:count]


@vector_part
def _row_sums(row: Floats) -> tuple[float, float]:
    attraction = tension = 0.0
    for k in range(len(row)):
        attraction -= min(row[k], 0.0)
        tension += abs(row[k])
    return attraction, tension


@vector_part
def _are_twins(one: Floats, other: Floats, a: float, b: float, bond: float) -> tuple[bool, int]:
    """If the two are apart, move one to the other's cluster, or the other way round.

    Mixed a to b, the moves gain (a + b) bonds and lose at most the rows' mixed difference. The
    sum below also holds the pair's own two entries, which make (a + b) bonds more.
    """
    room = 2 * (a + b) * bond
    if room > 2.0**50:  # too large to be exact
        return False, 1
    for start in range(0, len(one), CHUNK):
        for k in range(np.uint64(start), np.uint64(min(len(one), start + CHUNK))):
            room -= abs(a * one[k] - b * other[k])
        if room < 0:
            return False, start + CHUNK
    return True, len(one)
