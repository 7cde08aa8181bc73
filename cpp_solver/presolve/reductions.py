"""Shortcuts that keep an optimal partition. Their conditions are checked here, and only here."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import vector_kernel
from cpp_solver.criteria.costs import CUT, additive_cost
from cpp_solver.criteria.table import CRITERIA
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.groups import components, contract, find_root, penalised
from cpp_solver.model.problem import Problem, renumbered
from cpp_solver.model.run import EXACT_VALUE, Run
from cpp_solver.presolve.components import dense_parts, solve_parts
from cpp_solver.presolve.embedding import embed

MAX_MERGING_WORK = 200_000_000
LARGE = 4000  # items; past this, a copy of the weights costs more than merging is likely to save
HUGE_WEIGHT = 1e6  # once scaled
CHUNK = 32  # entries compared between two looks at whether a test has already failed


def solve_reduced(run: Run, solve: Callable[[Run], None]) -> None:
    """Hand `solve` the smallest problems that settle this one."""
    if (as_clique := _as_clique(run.problem)) is not None:
        run = run.on(as_clique)
    elif run.problem.criterion.name == "k-means" and run.problem.points is None:
        run = run.on(replace(run.problem, points=embed(run.problem.weights)))
    if run.problem.is_clique and run.problem.has_groups:
        run = _merged(run, run.problem.group_of)
    if run.problem.is_clique and run.problem.largest_weight > HUGE_WEIGHT:
        run = _without_huge_weights(run)
    problem = run.problem
    if problem.is_clique and problem.is_free and problem.n <= LARGE:
        weights = penalised(problem.weights, problem.apart, np.empty_like(problem.weights))
        run = _merged(
            run,
            _safe_merges(
                weights, problem.integral and problem.largest_weight * problem.n < EXACT_VALUE
            ),
        )
        problem = run.problem
    if problem.n == 1:
        run.offer(np.zeros(1, np.int64))
        run.raise_lower(np.inf)
        return
    if problem.is_clique and problem.rules.are_local(problem.size):
        # Splitting a cluster between the components of the attracting pairs costs nothing.
        component_of = components((problem.weights < 0) & ~problem.apart)
        if np.bincount(component_of).max() <= min(problem.n - 1, max(LARGE, problem.n // 2)):
            solve_parts(
                run, dense_parts(problem, component_of), lambda part: solve_reduced(part, solve)
            )
            return
    solve(_without_large_clusters(run))


def _merged(run: Run, group_of: Ints) -> Run:
    if group_of.max() + 1 == run.problem.n:
        return run
    return run.on(contract(run.problem, group_of), group_of)


def _without_huge_weights(run: Run) -> Run:
    """A pair that costs more than the best partition, even with every attraction, is apart.

    Saying so keeps its weight, which would drown the others, out of the LPs.
    """
    problem, weights = run.problem, run.problem.weights
    with run.budget.share(0.3):
        LocalSearch(run).improve()
    attraction = -float(weights.sum(where=weights < 0))  # each pair twice, to be safe
    hopeless = weights > 2 * (abs(run.upper) + abs(problem.offset) + attraction)
    if not hopeless.any():
        return run
    return run.on(replace(problem, weights=weights * ~hopeless, apart=problem.apart | hopeless))


def _as_clique(problem: Problem) -> Problem | None:
    """The summed cut is a clique problem. So is any additive sum with equal counts."""
    criterion, rules, n = problem.criterion, problem.rules, problem.n
    equal_counts = rules.min_size == rules.max_size and problem.size.min() == problem.size.max()
    if problem.worst or problem.is_clique or not criterion.additive:
        return None
    if criterion.code != CUT and not equal_counts:
        return None
    count = 1 if criterion.code == CUT else max(1, rules.min_size // int(problem.size[0]))
    return replace(
        problem,
        criterion=CRITERIA["clique"],
        weights=problem.weights * additive_cost(criterion.code, 1.0, 0.0, count, n),
        offset=additive_cost(criterion.code, 0.0, float(problem.weights.sum()), count, n),
        points=None,
    )


def _without_large_clusters(run: Run) -> Run:
    """Where splitting never costs, no cluster need be large enough to split.

    Take groups from a cluster until they weigh s. With groups of at most g they weigh under
    s + g, so in a cluster of 2s + g - 1 the rest weighs s too.
    """
    problem, rules = run.problem, run.problem.rules
    heaviest = int(np.bincount(problem.group_of, problem.size).max())
    largest = max(heaviest, 2 * rules.min_size + heaviest - 2)
    free_number = rules.max_clusters >= min(problem.n, problem.total_size // rules.min_size)
    if largest >= rules.max_size or not free_number or rules.sizes or problem.worst:
        return run
    if problem.criterion.name == "k-means":
        # Without points, it is a split drawn at random that costs no more on average.
        splits = problem.points is not None or heaviest == 1
    else:
        splits = problem.is_clique and problem.weights.min() >= 0
    if not splits:
        return run
    fewest = max(rules.min_clusters, -(-problem.total_size // largest))
    rules = replace(rules, max_size=largest, min_clusters=min(fewest, rules.max_clusters))
    return run.on(replace(problem, rules=rules))


@vector_kernel
def _safe_merges(weights: Floats, exact: bool) -> Ints:
    """Merge pairs that some optimal partition keeps together, in place, and label the groups."""
    n = len(weights)
    parent, items = np.empty(n, np.int64), np.empty(n, np.float64)
    attraction, tension = np.empty(n, np.float64), np.empty(n, np.float64)
    for i in range(n):
        parent[i], items[i] = i, 1.0
    margin = 1.0 if exact else 1 - 1e-12
    work, changed = 0, True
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
    for i in range(n):
        parent[i] = find_root(parent, i)
    return renumbered(parent)


@vector_kernel
def _row_sums(row: Floats) -> tuple[float, float]:
    attraction = tension = 0.0
    for k in range(len(row)):
        attraction -= min(row[k], 0.0)
        tension += abs(row[k])
    return attraction, tension


@vector_kernel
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
