"""The one mechanism behind links, reductions and branching: together merges, apart forbids."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, kernel, vector_kernel
from cpp_solver.model.problem import Problem, renumbered


class Groups(NamedTuple):
    """A problem's items, merged. A group that is apart from itself makes it infeasible."""

    weights: Floats  # summed over the pairs between two groups; zero on the diagonal
    inner: Floats  # summed over the pairs inside each
    size: Ints
    items: Ints  # how many items each holds
    apart: Flags


def merge(problem: Problem, group_of: Ints) -> Groups:
    """`group_of` is numbered by first appearance."""
    items = np.bincount(group_of)
    if len(items) == problem.n:
        return Groups(
            problem.weights, np.zeros(problem.n), problem.rules.size, items, problem.apart
        )
    weights, inner, apart = _merge_pairs(problem.weights, problem.apart, group_of, len(items))
    size = np.bincount(group_of, problem.rules.size).astype(np.int64)
    return Groups(weights, inner, size, items, apart)


def degrees(problem: Problem, group_of: Ints) -> Floats:
    """Each group's rows of weights, summed. Only the separation criteria need them."""
    rows = problem.weights.sum(axis=1) if problem.criterion.looks_outside else np.zeros(problem.n)
    return np.bincount(group_of, rows).astype(float)


@kernel
def _merge_pairs(
    weights: Floats, apart: Flags, group_of: Ints, count: int
) -> tuple[Floats, Floats, Flags]:
    merged = np.zeros((count, count), np.float64)
    merged_apart = np.zeros((count, count), np.bool_)
    for i, group in enumerate(group_of):
        for j, other in enumerate(group_of):
            merged[group, other] += weights[i, j]
            if apart[i, j]:
                merged_apart[group, other] = True
    inner = np.empty(count, np.float64)
    for group in range(count):
        inner[group] = merged[group, group] / 2
        merged[group, group] = 0.0
    return merged, inner, merged_apart


@inner_kernel
def find_root(parent: Ints, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@kernel
def connected(n: int, first: Ints, second: Ints) -> Ints:
    """Label the components of the graph with these edges."""
    parent = np.empty(n, np.int64)
    for item in range(n):
        parent[item] = item
    for edge in range(len(first)):
        parent[find_root(parent, first[edge])] = find_root(parent, second[edge])
    for item in range(n):
        parent[item] = find_root(parent, item)
    return renumbered(parent)


@kernel
def components(linked: Flags) -> Ints:
    """Label the components of the graph with this symmetric adjacency matrix."""
    n = len(linked)
    parent = np.empty(n, np.int64)
    for item in range(n):
        parent[item] = item
        for other in range(item):
            if linked[item, other] and parent[other] != item:
                parent[find_root(parent, other)] = item
    for item in range(n):
        parent[item] = find_root(parent, item)
    return renumbered(parent)


@vector_kernel
def penalised(weights: Floats, apart: Flags, out: Any) -> Any:
    """Weights under which, with no rules on clusters, apart pairs part of their own accord.

    A pair that repels more than all else attracts one of its items is split by moving that item
    out alone. So that much repulsion means "apart", and any more changes nothing.
    """
    n = len(weights)
    ceiling = np.empty(n, np.float64)
    for i in range(n):
        attraction = 0.0
        for j in range(n):
            attraction -= min(weights[i, j], 0.0)
        ceiling[i] = 2 * attraction + 1
    for i in range(n):
        for j in range(n):
            out[i, j] = min(np.inf if apart[i, j] else weights[i, j], ceiling[i], ceiling[j])
    return out
