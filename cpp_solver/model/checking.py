"""The last check: a partition against the user's own data and options, apart from any search."""

import math
from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.criteria.table import CRITERIA, partition_value
from cpp_solver.model.building import given_matrix, missing_weight, omitted_pairs
from cpp_solver.model.request import Request
from cpp_solver.model.sparse import pairs_inside

BLOCK_CELLS = 1_000_000


def broken_rules(request: Request, labels: Ints) -> list[str]:
    """One sentence for each constraint that the partition breaks."""
    options, name = request.options, request.name
    sizes = np.bincount(labels, request.item_weights).astype(int)
    k, smallest, largest = len(sizes), sizes.min(), sizes.max()
    broken = []
    if options.n_clusters not in (None, k):
        broken.append(f"there are {k} clusters, not {options.n_clusters}")
    if options.max_clusters is not None and k > options.max_clusters:
        broken.append(f"there are {k} clusters, more than {options.max_clusters}")
    if request.criterion.sign < 0 and k < 2:
        broken.append(f"{request.criterion.name} needs at least two clusters")
    for label in np.flatnonzero(sizes < options.min_size):
        broken.append(f"cluster {label} has size {sizes[label]}, below {options.min_size}")
    for label in np.flatnonzero(sizes > (options.max_size or largest)):
        broken.append(f"cluster {label} has size {sizes[label]}, above {options.max_size}")
    if options.balanced and largest > smallest + 1:
        broken.append(f"the sizes run from {smallest} to {largest}, so they are not balanced")
    if options.sizes is not None and sorted(options.sizes) != sorted(sizes.tolist()):
        broken.append(f"the sizes are {sorted(sizes.tolist())}, not {sorted(options.sizes)}")
    for a, b in request.together.tolist():
        if labels[a] != labels[b]:
            broken.append(f"{name(a)} and {name(b)} must be together")
    for a, b in request.apart.tolist():
        if labels[a] == labels[b]:
            broken.append(f"{name(a)} and {name(b)} must be apart")
    pairs = request.instance.pairs
    if pairs is not None and options.missing == "forbid" and pairs_inside(pairs, labels)[1]:
        broken.append("a cluster holds a pair that the input omits")
    return broken


def net_matrix(request: Request) -> Floats:
    """The user's weights, less the threshold."""
    matrix = given_matrix(request)
    if request.options.threshold:
        matrix = matrix - request.options.threshold
        np.fill_diagonal(matrix, 0.0)
    return matrix


def objective(request: Request, labels: Ints) -> float:
    options, pairs = request.options, request.instance.pairs
    worst = options.aggregate == "worst"
    if request.criterion.name != "clique":
        return partition_value(request.criterion, net_matrix(request), labels, worst)
    if pairs is not None and not worst:
        inside, omitted = pairs_inside(pairs, labels)
        rest = omitted * (missing_weight(request) - options.threshold)
        return math.fsum(inside - options.threshold) + rest
    matrix, items = given_matrix(request), np.arange(request.n)
    shares = np.zeros(request.n)
    height = 1 + BLOCK_CELLS // request.n
    for top in range(0, request.n, height):
        block = slice(top, top + height)
        row, column = np.nonzero(labels[block, None] == labels[: top + height])
        row, column = row[column < row + top], column[column < row + top]
        weights = matrix[block][row, column] - options.threshold
        shares[block] = np.bincount(row, weights, len(items[block]))
    if not worst:
        return math.fsum(shares) + 0.0
    values = np.bincount(labels, shares)
    return float(values.min() if request.maximize else values.max())


def all_values(request: Request, labels: Ints) -> dict[str, float]:
    """Each criterion's value, or NaN where it is not defined."""
    options, matrix = request.options, net_matrix(request)
    signed = matrix.min() < 0
    unknown_between = options.missing == "forbid" and omitted_pairs(request) > 0
    maximize = request.instance.maximize if options.maximize is None else options.maximize
    values = dict.fromkeys(CRITERIA, math.nan)
    for name, criterion in CRITERIA.items():
        if name == "clique":
            values[name] = objective(
                replace(request, criterion=criterion, maximize=maximize), labels
            )
        elif not (signed and criterion.needs_distances) and not (
            criterion.sign < 0 and (labels.max() == 0 or unknown_between)
        ):
            values[name] = partition_value(criterion, matrix, labels, options.aggregate == "worst")
    return values
