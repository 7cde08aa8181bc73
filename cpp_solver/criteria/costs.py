"""The nine criteria, each defined once. A cost is always minimised."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel, kernel

CLIQUE, K_MEANS, VARIANCE, CUT, NORMALIZED_CUT, P_MEDIAN, RADIUS, DIAMETER, SPLIT = range(9)


@inner_kernel
def additive_cost(code: int, within: float, degree: float, count: int, n: int) -> float:
    """The cost of `count` of the `n` items, whose pairs weigh `within` and whose rows `degree`.

    For a given count it is linear in both sums. Pricers and bounds rely on that.
    """
    if code == CLIQUE:
        return within
    if count == 0:
        return 0.0
    if code == K_MEANS:
        return within / count
    if code == VARIANCE:
        return within / (count * count)
    if count == n:
        return 0.0
    cut = degree - 2 * within
    return -cut if code == CUT else -cut / (count * (n - count))


@inner_kernel
def best_center(code: int, weights: Floats, members: Ints) -> tuple[int, float]:
    """The member with the least sum (p-median) or maximum (radius) of distances, and that."""
    best, least = members[0], np.inf
    for center in members:
        reach = 0.0
        for item in members:
            distance = weights[center, item]
            reach = reach + distance if code == P_MEDIAN else max(reach, distance)
            if reach >= least:
                break
        if reach < least:
            best, least = center, reach
    return best, least


@inner_kernel
def cluster_cost(code: int, weights: Floats, members: Ints) -> float:
    """The cost of the cluster of these members, which are in ascending order."""
    n, count = len(weights), len(members)
    if count == 0:
        return 0.0
    if code in (P_MEDIAN, RADIUS):
        return best_center(code, weights, members)[1]
    if code == SPLIT:
        nearest = np.inf
        for item in members:
            start = 0
            for position in range(count + 1):  # the outsiders lie between the members
                stop = members[position] if position < count else n
                for outsider in range(start, stop):
                    nearest = min(nearest, weights[item, outsider])
                start = stop + 1
        return -nearest if count < n else 0.0
    within = degree = widest = 0.0
    for position, item in enumerate(members):
        row = 0.0
        for earlier in range(position):
            row += weights[item, members[earlier]]
            if code == DIAMETER:
                widest = max(widest, weights[item, members[earlier]])
        within += row
        if code in (CUT, NORMALIZED_CUT):
            for other in range(n):
                degree += weights[item, other]
    return widest if code == DIAMETER else additive_cost(code, within, degree, count, n)


@kernel
def members_by_cluster(labels: Ints) -> tuple[Ints, Ints]:
    """Cluster c is `members[start[c]:start[c + 1]]`, in ascending order."""
    start = np.zeros(len(labels) + 2, np.int64)
    clusters = 0
    for label in labels:
        start[label + 2] += 1
        clusters = max(clusters, label + 1)
    for label in range(clusters):
        start[label + 2] += start[label + 1]
    members = np.empty(len(labels), np.int64)
    for item, label in enumerate(labels):
        members[start[label + 1]] = item
        start[label + 1] += 1
    return start[: clusters + 1], members


@kernel
def cluster_costs(code: int, weights: Floats, labels: Ints) -> Floats:
    start, members = members_by_cluster(labels)
    costs = np.empty(len(start) - 1, np.float64)
    for label in range(len(costs)):
        costs[label] = cluster_cost(code, weights, members[start[label] : start[label + 1]])
    return costs


@kernel
def costs_of_squares(code: int, distances: Floats, labels: Ints) -> Floats:
    """What `cluster_costs` gives for the squared distances, without a matrix of those."""
    start, members = members_by_cluster(labels)
    costs = np.empty(len(start) - 1, np.float64)
    for label in range(len(costs)):
        within, count = 0.0, start[label + 1] - start[label]
        for position in range(start[label], start[label + 1]):
            for earlier in members[start[label] : position]:
                within += distances[members[position], earlier] ** 2
        costs[label] = additive_cost(code, within, 0.0, count, len(labels))
    return costs
