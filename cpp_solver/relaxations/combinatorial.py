"""The combinatorial bound: each item is with its nearest items, as if the others agreed.

An additive cost splits into its members' shares. In a cluster of m, an item's share is at least
what its m - 1 lightest weights give. And 1/m, summed over the items, is the number of clusters,
so that the rule on that number can be priced in.
"""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import BLOCK_CELLS
from cpp_solver.core.jit import vector_kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.costs import Cost, additive_cost
from cpp_solver.model.problem import Problem, signed_sums
from cpp_solver.model.run import Run

BISECTIONS = 12
NAME = "combinatorial bound"


def raise_combinatorial_bound(run: Run) -> None:
    problem, rules, n = run.problem, run.problem.rules, run.problem.n
    criterion = problem.criterion

    def record(terms: Floats) -> None:
        total = float(terms.sum()) - 100 * ROUNDING * float(np.abs(terms).sum())
        if problem.worst:  # the worst cluster costs at least the mean
            total /= rules.max_clusters if total > 0 else rules.min_clusters
        run.raise_lower(total, NAME, for_all=True)

    if not criterion.additive:
        run.raise_lower(_least_cost(problem), NAME, for_all=True)
        return
    attraction, repulsion = signed_sums(problem.weights)
    record(-repulsion if criterion.looks_outside else -attraction / 2)
    if rules.are_void and criterion.sums_pairs:
        return
    if not (counts := problem.rules.member_counts):
        run.raise_lower(np.inf, "no cluster has an allowed size")
        return
    fewest, most = counts[0], counts[-1]
    height, price, terms = 1 + BLOCK_CELLS // n, None, []
    order = np.argsort(np.arange(n) % -(-n // height), kind="stable")  # each block is a fair sample
    for top in range(0, n, height):
        if top and not run.budget.remains():
            return
        items = order[top : top + height]
        rows = problem.weights[items]
        degree = rows.sum(axis=1)
        rows[np.arange(len(items)), items] = np.inf
        if most < n:
            rows = np.partition(rows, most - 1)[:, :most].copy()
        rows.sort()
        shares = _shares(criterion.cost, rows, degree, fewest, most, n)
        if price is None:
            price = _price_of_a_cluster(
                shares, fewest, rules.min_clusters / n, rules.max_clusters / n
            )
        terms.append(_cheapest_sizes(shares, fewest, price)[0])
    assert price is not None
    terms.append(np.array([-price * (rules.max_clusters if price > 0 else rules.min_clusters)]))
    record(np.concatenate(terms))


def _least_cost(problem: Problem) -> float:
    criterion, rules = problem.criterion, problem.rules
    if criterion.least_cost is not None and rules.member_counts:
        counts = rules.member_counts, rules.cluster_counts
        return criterion.least_cost(problem.weights, *counts, problem.worst)
    clusters = 1 if problem.worst else rules.max_clusters
    return -problem.largest_weight * clusters if criterion.maximised else 0.0


def _price_of_a_cluster(shares: Floats, fewest: int, low: float, high: float) -> float:
    """Bisect for the price at which the items' choices make a number of clusters in range."""
    clusters = _cheapest_sizes(shares, fewest, 0.0)[1] / len(shares)
    if low <= clusters <= high:
        return 0.0
    sign, target = (1, high) if clusters > high else (-1, low)
    large = float(np.abs(shares).max()) * (fewest + shares.shape[1]) ** 2
    small = large * 1e-15
    for _ in range(BISECTIONS):
        middle = (small * large) ** 0.5
        clusters = _cheapest_sizes(shares, fewest, sign * middle)[1] / len(shares)
        small, large = (middle, large) if sign * (clusters - target) > 0 else (small, middle)
    return sign * small


@vector_kernel
def _shares(cost: Cost, rows: Floats, degree: Floats, fewest: int, most: int, n: int) -> Floats:
    shares = np.empty((len(rows), most - fewest + 1), np.float64)
    for item in range(len(rows)):
        lightest = 0.0
        for count in range(1, most + 1):
            if count >= fewest:
                share = additive_cost(cost, lightest / 2, degree[item], count, n)
                shares[item, count - fewest] = share
            lightest += rows[item, count - 1]
    return shares


@vector_kernel
def _cheapest_sizes(shares: Floats, fewest: int, price: float) -> tuple[Floats, float]:
    """Each item's least priced share, and the number of clusters that those choices make."""
    least, clusters = np.empty(len(shares), np.float64), 0.0
    for item in range(len(shares)):
        least[item], chosen = np.inf, fewest
        for count in range(fewest, fewest + shares.shape[1]):
            if shares[item, count - fewest] + price / count < least[item]:
                least[item], chosen = shares[item, count - fewest] + price / count, count
        clusters += 1 / chosen
    return least, clusters
