"""The steps that restate a goal, or split it. Each returns the goals that imply its own."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from cpp_solver.proof.checker.goals import (
    INFINITE,
    ONE,
    ClusterRules,
    Dense,
    Goal,
    Listed,
    joined,
    renumbered,
    target_in,
)
from cpp_solver.proof.checker.reading import Array, Fields, require


def evident(goal: Goal, _: Fields) -> list[Goal]:
    """The links contradict the rules, or leave one partition, or the attractions are too few."""
    problem = goal.problem
    if problem.is_contradictory:
        return []
    merged, counts = problem.merged(), np.bincount(problem.group).tolist()
    inner, is_open = merged.weights.diagonal(), np.triu(~merged.apart, 1)
    if not is_open.any():
        if not problem.rules.allow(problem.group):
            return []
        divisors = counts if problem.divides else [1] * len(counts)
        return goal.close(sum(map(Fraction, inner, divisors), Fraction()) / 2)
    inner = np.minimum(inner, 0) if problem.divides else inner
    return goal.close(Fraction(inner.sum(), 2) + np.minimum(merged.weights[is_open], 0).sum())


def branch(goal: Goal, step: Fields) -> list[Goal]:
    """Two items are apart, or together."""
    problem, columns = goal.problem, goal.columns
    first, second = step.wholes("pair", 0, problem.n - 1, 2).tolist()
    group = np.where(problem.group == problem.group[first], problem.group[second], problem.group)
    apart = goal.about(replace(problem, parted=(*problem.parted, (first, second))))
    together = goal.about(replace(problem, group=renumbered(group)))
    if columns is None:
        return [apart, together]
    one, other = ((columns[:, item // 8] >> item % 8) & 1 for item in (first, second))
    return [
        replace(apart, columns=columns[one & other == 0]),
        replace(together, columns=columns[one == other]),
    ]


def equal_counts(goal: Goal, _: Fields) -> list[Goal]:
    """If all clusters have one count, a sum of squares is a sum of pairs over that count."""
    problem, rules = goal.problem, goal.problem.rules
    if problem.is_contradictory:
        return [goal.about(replace(problem, divides=False))]
    is_equal = rules.min_size == rules.max_size and np.ptp(rules.size) == 0
    require(problem.divides and is_equal, "the clusters' counts may differ")
    count = rules.max_size // int(rules.size[0])
    return [goal.about(replace(problem, divides=False), goal.target * count)]


def links(goal: Goal, _: Fields) -> list[Goal]:
    """Each group becomes one item, and the pairs inside it a constant."""
    merged = _of_pairs(goal).merged()
    inner = np.diag(merged.weights.diagonal())
    problem = replace(merged, weights=merged.weights - inner)
    return [goal.about(problem, goal.target - inner.trace() // 2)]


def loosen(goal: Goal, _: Fields) -> list[Goal]:
    """Drop every rule on clusters but the greatest size."""
    problem = _of_pairs(goal)
    rules = ClusterRules.capping(problem.rules.size, problem.rules.max_size)
    return [goal.about(replace(problem, rules=rules))]


def bonds(goal: Goal, step: Fields) -> list[Goal]:
    """With no rules, merge one pair after another that some optimal partition keeps together."""
    problem = _of_pairs(goal)
    size, pairs = problem.rules.size, step.pairs("pairs", problem.n)
    # No optimal partition has a pair that repels more than all else attracts one of its items.
    ceiling = ONE - 2 * np.minimum(problem.weights, 0).sum(axis=1)
    ceiling = np.minimum(ceiling[:, None], ceiling)
    weights = np.where(problem.apart, ceiling, np.minimum(problem.weights, ceiling))
    np.fill_diagonal(weights, 0)
    counts, left = [1] * problem.n, np.ones(problem.n, bool)
    for i, j in pairs.tolist():
        is_new = i != j and left[i] and left[j]
        rows = weights[i, left], weights[j, left]
        is_safe = is_new and _is_bond(-weights[i, j], *rows, counts[i], counts[j])
        require(is_safe, f"items {i} and {j} need not be together")
        weights[i, left] = weights[left, i] = rows[0] + rows[1]
        weights[i, i], counts[i], left[j] = 0, counts[i] + counts[j], False
    free = ClusterRules.capping(size, int(size.sum()))
    bonded = Dense(problem.weights, problem.apart, joined(problem.n, pairs), free)
    return links(goal.about(bonded), step)


def _is_bond(bond: int, one: Array, other: Array, count: int, other_count: int) -> bool:
    """If the two are apart, one of these moves joins them at no cost."""
    return bond > 0 and bool(
        2 * bond >= np.abs(one).sum()  # the first goes to the second
        or 3 * bond >= -np.minimum(one, 0).sum() - np.minimum(other, 0).sum()  # both leave
        # Either goes to the other: a mixture of the two moves costs nothing.
        or 2 * (count + other_count) * bond >= np.abs(other_count * one - count * other).sum()
    )


def split(goal: Goal, step: Fields) -> list[Goal]:
    """With no negative weight, a cluster that holds two of the least size may be split."""
    problem = _of_pairs(goal)
    if problem.is_contradictory:
        return [goal]
    rules, low = problem.rules, step.whole("min_size", 1, problem.rules.min_size)
    require(problem.weights.min() >= 0, "a weight is negative")
    heaviest = int(rules.merged(problem.group).size.max())
    high = min(rules.max_size, max(heaviest, 2 * low + heaviest - 2))
    rules = ClusterRules.on_size(rules.size, low, high, rules.fewest).tightened()
    return [goal.about(replace(problem, rules=rules))]


def parts(goal: Goal, step: Fields) -> list[Goal]:
    """A partition of the whole gives one of each part, within the greatest size.

    It costs at least the bounds that the parts state, plus every attraction outside those parts.
    """
    whole = goal.problem
    if isinstance(whole, Listed) and (whole.missing or 0) < 0:
        whole = whole.dense()
    whole = whole.listed() if isinstance(whole, Dense) else whole
    n, pairs, rules = len(whole.group), whole.pairs, whole.rules
    part, stated = step.wholes("part", 0, n - 1, n), step.records("bounds")
    require(not whole.divides, "it holds only for sums of pairs")
    is_apart = np.isin(np.sort(pairs) @ (n, 1), np.sort(whole.apart) @ (n, 1))
    attracts = (whole.weights < 0) & ~is_apart
    numbers = [each.whole("number", 0, n - 1) for each in stated]
    require(len(set(numbers) & set(part.tolist())) == len(numbers), "a part is repeated or empty")
    is_stated = np.equal(*part[pairs.T]) & np.isin(part[pairs[:, 0]], numbers)
    others = whole.weights[attracts & ~is_stated].sum()
    targets = [-(-target_in(each) // goal.grain) * goal.grain for each in stated]
    require(others + sum(targets) >= _reachable(goal), "the parts' bounds add up to too little")
    inside = [_by_part(part[ends], numbers) for ends in (np.arange(n)[:, None], pairs, whole.apart)]
    place, goals = np.zeros(n, np.int64), []
    for items, listed, apart, target in zip(*inside, targets, strict=True):
        place[items] = np.arange(len(items))
        problem = whole._replace(
            pairs=place[pairs[listed]],
            weights=whole.weights[listed],
            apart=place[whole.apart[apart]],
            group=renumbered(whole.group[items]),
            rules=ClusterRules.capping(rules.size[items], rules.max_size),
        )
        goals.append(goal.about(problem, target))
    return goals


def _reachable(goal: Goal) -> int:
    """One part with no partition is enough to show that the whole has none."""
    return min(goal.target, INFINITE * 3 // 4)


def _by_part(ends: Array, numbers: list[int]) -> list[Array]:
    """For each of these parts, the rows whose ends are all in it."""
    part = np.where(ends[:, 0] == ends[:, -1], ends[:, 0], -1)
    order = part.argsort(kind="stable")
    starts, stops = np.searchsorted(part[order], np.array(numbers) + [[0], [1]])
    return [order[start:stop] for start, stop in zip(starts, stops, strict=True)]


def _of_pairs(goal: Goal) -> Dense:
    require(not goal.problem.divides, "it holds only for sums of pairs")
    return goal.problem  # type: ignore[no-any-return]
