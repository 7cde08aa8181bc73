"""Split the pricing problem by what sets a cluster's cost.

An anchor fixes that: the centre and its farthest member for a radius, the pair for a diameter or
a dispersion, the shortest edge that is cut for a split, the centre for a p-median. What is left is
to pack rewards into a cluster, within the rules and without conflicts. Under a cap, a cost that is
a sum becomes a load, and the anchor fixes the number of members.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.groups import Groups, degrees
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.location.spanning_tree import spanning_tree


class Anchors(NamedTuple):
    """Those of one row are adjacent, by falling level."""

    row: Ints  # of `reach`
    first: Ints  # the two pieces that the cluster holds, which may be the same
    second: Ints
    level: Floats  # no less than the cluster's cost; if it has a load, minus infinity
    items: Ints  # how many it holds, if the cluster has a load; otherwise 0
    tariff: Ints  # the row of `CappedLoads` that then applies


class CappedLoads(NamedTuple):
    """A cluster's load is its members' `own`, plus `factor` times the weights between them."""

    own: Floats  # tariffs by pieces
    factor: Floats  # by tariff; never negative
    weights: Floats
    items: Ints  # in each piece
    mates: Ints  # for each piece all others, by rising weight for each item


NO_LOADS = CappedLoads(
    np.empty((0, 0)),
    np.empty(0),
    np.empty((0, 0)),
    np.empty(0, np.int64),
    np.empty((0, 0), np.int64),
)


class PricingLayout(NamedTuple):
    """Clusters are made of pieces: a node's groups, or for a split some unions of them."""

    holds: Flags  # pieces by groups
    reach: Floats  # rows by pieces: a piece may join if this is within the anchor's level
    span: Floats  # two pieces conflict if this is above the level
    anchors: Anchors
    loads: CappedLoads = NO_LOADS
    tolls: Floats = np.zeros((1, 1))  # rows by pieces: what each member adds to the anchor's cost


def layout_of(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    criterion = problem.criterion
    if criterion.one_pair == "outside":
        return _by_tree_edge(problem, group_of, groups)
    if criterion.one_pair == "inside":
        return _by_pair(problem, group_of, groups)
    if criterion.center is np.maximum:
        return _by_ball(problem, group_of, groups)
    return (_by_count if problem.worst else _by_median)(problem, group_of, groups)


def _by_median(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    tolls = _by_group(np.add, problem.weights, group_of)
    anchors = _levels(np.arange(problem.n), group_of, group_of, np.zeros(problem.n))
    reach = np.zeros(tolls.shape)
    return PricingLayout(_each_alone(groups), reach, _never(groups.apart), anchors, tolls=tolls)


def _by_ball(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    reach = _by_group(np.maximum, problem.weights, group_of)
    center, farthest = np.nonzero(reach >= reach[np.arange(problem.n), group_of, None])
    anchors = _levels(center, group_of[center], farthest, reach[center, farthest])
    return PricingLayout(_each_alone(groups), reach, _never(groups.apart), anchors)


def _by_pair(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    costs = problem.criterion.sign * problem.weights
    np.fill_diagonal(costs, -np.inf if problem.criterion.maximised else 0.0)
    span = _by_group(np.maximum, _by_group(np.maximum, costs, group_of).T, group_of)
    span[groups.apart] = np.inf
    widest = np.maximum.outer(span.diagonal(), span.diagonal())
    first, second = np.nonzero(np.triu((span >= widest) & np.isfinite(span)))
    anchors, span = _levels(first, first, second, span[first, second]), np.maximum(span, widest)
    return PricingLayout(_each_alone(groups), span, span, anchors)


def _by_tree_edge(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    """The pieces are the clusters of single linkage. A cluster's split is the length of the first
    merger that it does not follow: it holds one of those two pieces, and any others of that time.
    """
    count, tree = len(groups.size), spanning_tree(problem.weights, group_of)
    holds = np.eye(2 * count - 1, count, dtype=np.bool_)
    piece_of, parts = np.arange(count), np.empty((count - 1, 2), np.int64)
    others = np.zeros((count - 1, len(holds)), np.bool_)
    for merger, edge in enumerate(reversed(range(count - 1))):
        parts[merger] = piece_of[group_of[[tree.first[edge], tree.second[edge]]]]
        holds[count + merger] = holds[parts[merger]].any(axis=0)
        others[merger, piece_of[~holds[count + merger]]] = True
        piece_of[holds[count + merger]] = count + merger
    members = holds.astype(np.float32)
    apart = members @ groups.apart @ members.T > 0
    row, piece, joins = np.arange(parts.size), parts.ravel(), others.repeat(2, axis=0)
    joins[row, piece] = True
    anchors = _levels(row, piece, piece, -tree.length[: count - 1][::-1].repeat(2))
    return PricingLayout(holds, _never(~joins | apart.diagonal()), _never(apart), anchors)


def _by_count(problem: Problem, group_of: Ints, groups: Groups) -> PricingLayout:
    """A row is the centre, if the cost has one, and otherwise the cluster's first group."""
    counts, linear = np.array(problem.rules.member_counts, np.int64), problem.criterion.linear
    leader = group_of if linear is None else np.arange(len(groups.size))
    row, which = np.divmod(np.arange(len(leader) * len(counts)), len(counts))
    if linear is None:
        own, factor = _by_group(np.add, problem.weights, group_of), np.zeros(problem.n)
        barred, tariff = np.zeros(own.shape, np.bool_), row
    else:
        factor = np.array([additive_cost(linear, 1.0, 0.0, m, problem.n) for m in counts])
        outward = np.array([additive_cost(linear, 0.0, 1.0, m, problem.n) for m in counts])
        own = np.outer(factor, groups.inner) + np.outer(outward, degrees(problem, group_of))
        barred, tariff = leader[:, None] > leader, which
    is_mate = ~(groups.apart | _each_alone(groups))
    weights = np.where(is_mate, groups.weights, np.inf)
    loads = CappedLoads(own, factor, weights, groups.items, np.argsort(weights / groups.items))
    level = np.full(len(row), -np.inf)
    anchors = Anchors(row, leader[row], leader[row], level, counts[which], tariff)
    return PricingLayout(_each_alone(groups), _never(barred), _never(groups.apart), anchors, loads)


def _by_group(combine: np.ufunc, matrix: Floats, group_of: Ints) -> Floats:
    """Each row, with the entries of each group combined."""
    order = np.argsort(group_of, kind="stable")
    starts = np.searchsorted(group_of[order], np.arange(group_of.max() + 1))
    return np.ascontiguousarray(combine.reduceat(matrix[:, order], starts, axis=1))


def _levels(row: Ints, first: Ints, second: Ints, level: Floats) -> Anchors:
    order, zeros = np.lexsort((-level, row)), np.zeros(len(row), np.int64)
    return Anchors(row[order], first[order], second[order], level[order], zeros, zeros)


def _each_alone(groups: Groups) -> Flags:
    return np.eye(len(groups.size), dtype=np.bool_)


def _never(barred: Flags) -> Floats:
    """Above every level where barred, and within every level elsewhere."""
    return np.where(barred, np.inf, -np.inf)
