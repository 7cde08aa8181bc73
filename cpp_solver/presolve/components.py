"""Solve the components of a clique problem one by one, and add up what they show."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.criteria.costs import members_by_cluster
from cpp_solver.io.instance import PairList
from cpp_solver.model.problem import Problem, Rules
from cpp_solver.model.run import ROUNDING, Run
from cpp_solver.model.sparse import SparseProblem, apart_matrix, to_matrix

MIN_SECONDS = 0.05  # for a component's first turn
REPORT_SECONDS = 0.1


class Parts(NamedTuple):
    component_of: Ints
    floor: Floats  # each component's attracting weights, summed: a bound
    whole: Flags  # nothing in it repels or is apart, so one cluster reaches that bound
    matrices: Callable[[int, Ints], tuple[Floats, Flags]]  # weights and apart, given its members


def dense_parts(problem: Problem, component_of: Ints) -> Parts:
    def matrices(_: int, members: Ints) -> tuple[Floats, Flags]:
        block = members[:, None], members
        return problem.weights[block], problem.apart[block]

    single = np.bincount(component_of) == 1
    floor = np.bincount(component_of, problem.weights.sum(axis=1, where=problem.weights < 0) / 2)
    return Parts(component_of, np.where(single, 0.0, floor), single, matrices)


def sparse_parts(problem: SparseProblem) -> Parts:
    component_of = problem.component_of
    start, members = members_by_cluster(component_of)
    count, counts = len(start) - 1, np.diff(start)
    place = np.empty(problem.n, np.int64)
    place[members] = np.arange(problem.n) - start[component_of[members]]

    def by_component(first: Ints, second: Ints) -> tuple[Ints, Ints]:
        inside = np.flatnonzero(component_of[first] == component_of[second])
        inside = inside[np.argsort(component_of[first[inside]], kind="stable")]
        return np.searchsorted(component_of[first[inside]], np.arange(count + 1)), inside

    first, second, weight = problem.pairs
    pair_start, pair_order = by_component(first, second)
    apart_start, apart_order = by_component(*problem.apart_pairs.T)

    def matrices(component: int, members: Ints) -> tuple[Floats, Flags]:
        own = pair_order[pair_start[component] : pair_start[component + 1]]
        pairs = PairList(place[first[own]], place[second[own]], weight[own])
        apart = problem.apart_pairs[
            apart_order[apart_start[component] : apart_start[component + 1]]
        ]
        return (
            to_matrix(len(members), pairs, problem.missing or 0.0),
            apart_matrix(len(members), place[apart], pairs if problem.missing is None else None),
        )

    owner = component_of[first[pair_order]]
    complete = (np.diff(pair_start) == counts * (counts - 1) // 2) | (problem.missing == 0)
    repelling = np.bincount(owner, weight[pair_order] > 0, count) + np.diff(apart_start)
    floor = np.bincount(owner, np.minimum(weight[pair_order], 0), count).astype(float)
    return Parts(component_of, floor, complete & (repelling == 0), matrices)


def solve_parts(run: Run, parts: Parts, solve: Callable[[Run], None]) -> None:
    """Smallest first, each with its share of the time. Those that ran out get another turn."""
    problem, budget, component_of = run.problem, run.budget, parts.component_of
    start, members = members_by_cluster(component_of)
    counts = np.diff(start)
    proved = parts.whole & (np.bincount(component_of, problem.size) <= problem.rules.max_size)
    # A component numbers its clusters from the place of its first member.
    fallback = problem.group_of if run.labels is None else run.labels
    labels = np.where(proved[component_of], 0, fallback + 1) + component_of * (problem.n + 1)
    labels = np.unique(labels, return_inverse=True)[1] + problem.n
    lower, upper = parts.floor.copy(), np.where(proved, parts.floor, np.inf)
    seed, reported = int(run.rng.integers(2**62)), -math.inf
    # If the parts' values cancel against the rest, they must be that much more precise.
    scale = problem.largest_weight if problem.offset or problem.has_groups else math.inf
    tolerance = run.tolerance * min(1.0, scale / (-parts.floor.sum() or 1.0))

    def report() -> None:
        nonlocal reported
        run.offer(labels)
        doubt = ROUNDING * (abs(problem.offset) + float(np.abs(lower).sum()))
        run.raise_lower(math.inf if proved.all() else problem.offset + float(lower.sum()) - doubt)
        reported = budget.elapsed()

    def take_turn(component: int) -> None:
        own = members[start[component] : start[component + 1]]

        def record(part: Run) -> None:
            # A turn that ends in a proof decides ties too, so that a finished run repeats.
            if part.labels is not None and (part.upper < upper[component] or part.finished):
                labels[own], upper[component] = start[component] + part.labels, part.upper
            lower[component] = max(lower[component], min(part.lower, part.upper))
            proved[component] = part.finished
            if budget.elapsed() > reported + REPORT_SECONDS:
                report()

        weights, apart = parts.matrices(component, own)
        size, group_of = problem.size[own], _restricted(problem.group_of, own)
        rules = Rules(1, min(problem.rules.max_size, int(size.sum())), 1, len(own))
        piece = Problem(
            weights, size, apart, group_of, rules, problem.criterion, integral=problem.integral
        )
        part = Run(
            piece,
            budget,
            np.random.default_rng(seed + component),
            methods=run.methods,
            tolerance=tolerance,
        )
        part.offer(_restricted(fallback, own))
        part.on_change = record
        record(part)
        solve(part)

    waiting = sorted(np.flatnonzero(~proved).tolist(), key=counts.__getitem__)
    try:
        report()
        while waiting and run.goes_on():
            items_left, again = int(counts[waiting].sum()), []
            for component in waiting:
                if not run.goes_on():
                    break
                share = max(counts[component] / items_left, MIN_SECONDS / (budget.left() + 1e-9))
                items_left -= counts[component]
                with budget.share(share):
                    take_turn(component)
                    if not proved[component] and not budget.remains():
                        again.append(component)
            waiting = again
    finally:
        report()


def _restricted(labels: Ints, members: Ints) -> Ints:
    number: dict[int, int] = {}
    return np.array([number.setdefault(label, len(number)) for label in labels[members].tolist()])
