"""The components of a clique problem, each a problem of its own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.context import Context
from cpp_solver.criteria.costs import members_by_cluster
from cpp_solver.io.instance import MAX_DENSE_ITEMS, PairList
from cpp_solver.model.groups import components
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.model.sparse import SparseProblem
from cpp_solver.model.support import LINKS, PAIR_LIST, SIZES, SUM, Support
from cpp_solver.presolve.step import LARGE

SMALL_NETWORK = 300  # items, up to which a component of a pair list gets a matrix at once
NAME = "components"
SUPPORT = Support(
    SUM | SIZES | LINKS | PAIR_LIST,
    when=lambda problem: problem.is_clique and problem.rules.are_local,
)

Piece = TypeVar("Piece", bound=Problem)


class Parts(NamedTuple):
    component_of: Ints
    floor: Floats  # each component's attracting weights, summed: a bound
    whole: Flags  # nothing in it repels or is apart, so one cluster reaches that bound
    piece: Callable[[int, Ints], Problem]  # from a component's number and members


def parts_of(problem: Problem, context: Context) -> Parts | None:
    """Splitting a cluster between the components of the attracting pairs costs nothing."""
    if not SUPPORT.covers(problem):
        return None
    if isinstance(problem, SparseProblem):
        is_one_network = _stays_sparse(problem, context) and not problem.component_of.any()
        return None if is_one_network else sparse_parts(problem, context)
    if not context.is_on(NAME):
        return None
    linked = (problem.weights < 0) & ~problem.apart
    if problem.has_groups:
        linked |= np.equal.outer(problem.group_of, problem.group_of)
    component_of = components(linked)
    if np.bincount(component_of).max() > min(problem.n - 1, max(LARGE, problem.n // 2)):
        return None
    return dense_parts(problem, component_of)


def _stays_sparse(problem: Problem, context: Context) -> bool:
    return problem.n > MAX_DENSE_ITEMS or (
        problem.n > SMALL_NETWORK and context.is_on("sparse networks")
    )


def dense_parts(problem: Problem, component_of: Ints) -> Parts:
    def piece(_: int, members: Ints) -> Problem:
        block = members[:, None], members
        return _on(problem, members, weights=problem.weights[block], apart=problem.apart[block])

    single = np.bincount(component_of) == 1
    attracts = (problem.weights < 0) & ~problem.apart
    floor = np.bincount(component_of, problem.weights.sum(axis=1, where=attracts) / 2)
    return Parts(component_of, np.where(single, 0.0, floor), single, piece)


def sparse_parts(problem: SparseProblem, context: Context) -> Parts:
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

    def piece(component: int, members: Ints) -> Problem:
        own = pair_order[pair_start[component] : pair_start[component + 1]]
        pairs = PairList(place[first[own]], place[second[own]], weight[own])
        apart = problem.apart_pairs[
            apart_order[apart_start[component] : apart_start[component + 1]]
        ]
        if (model := problem.null_model) is not None:
            model = model._replace(out=model.out[members], into=model.into[members])
        part = _on(problem, members, pairs=pairs, apart_pairs=place[apart], null_model=model)
        return part if _stays_sparse(part, context) else part.dense()

    owner = component_of[first[pair_order]]
    complete = (np.diff(pair_start) == counts * (counts - 1) // 2) | (
        problem.missing == 0 and not problem.null_model
    )
    repelling = np.bincount(owner, weight[pair_order] > 0, count) + np.diff(apart_start)
    floor = np.bincount(owner, np.minimum(weight[pair_order], 0), count).astype(float)
    return Parts(component_of, floor, complete & (repelling == 0), piece)


def _on(problem: Piece, members: Ints, **fields: Any) -> Piece:
    size, group_of = problem.rules.size[members], restricted(problem.group_of, members)
    rules = Rules.on_size(size, 1, min(problem.rules.max_size, int(size.sum())), 1, len(members))
    return replace(problem, group_of=group_of, rules=rules, points=None, **fields)


def restricted(labels: Ints, members: Ints) -> Ints:
    number: dict[int, int] = {}
    return np.array([number.setdefault(label, len(number)) for label in labels[members].tolist()])
