"""A cheap bound at any size: each item is with its nearest items, as if the others agreed.

An additive cost splits into its members' shares. In a cluster of m, an item's share is at least
what its m - 1 lightest weights give. And 1/m, summed over the items, is the number of clusters,
so that the rule on that number can be priced in.
"""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.jit import vector_kernel
from cpp_solver.criteria.costs import additive_cost
from cpp_solver.model.run import ROUNDING, Run

BLOCK_CELLS = 1_000_000
BISECTIONS = 12


def raise_profile_bound(run: Run) -> None:
    problem, rules, n = run.problem, run.problem.rules, run.problem.n
    criterion = problem.criterion

    def record(terms: Floats) -> None:
        total = float(terms.sum()) - 100 * ROUNDING * float(np.abs(terms).sum())
        if problem.worst:  # the worst cluster costs at least the mean
            total /= rules.max_clusters if total > 0 else rules.min_clusters
        run.raise_lower(problem.offset + total - ROUNDING * abs(problem.offset))

    if not criterion.additive:
        if criterion.sign > 0:
            run.raise_lower(problem.offset)
        else:
            run.raise_lower(-problem.largest_weight * (1 if problem.worst else rules.max_clusters))
        return
    record(_favourable_sums(problem.weights, criterion.sign) / (2 if criterion.sign > 0 else 1))
    if problem.is_free and criterion.name == "clique":
        return
    if not (counts := problem.member_counts):
        run.raise_lower(np.inf)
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
        shares = _shares(criterion.code, rows, degree, fewest, most, n)
        if price is None:
            price = _price_of_a_cluster(
                shares, fewest, rules.min_clusters / n, rules.max_clusters / n
            )
        terms.append(_cheapest_sizes(shares, fewest, price)[0])
    assert price is not None
    terms.append(np.array([-price * (rules.max_clusters if price > 0 else rules.min_clusters)]))
    record(np.concatenate(terms))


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
def _favourable_sums(weights: Floats, sign: int) -> Floats:
    sums = np.empty(len(weights), np.float64)
    for item in range(len(weights)):
        total = 0.0
        for other in range(len(weights)):
            total += min(0.0, sign * weights[item, other])
        sums[item] = total
    return sums


@vector_kernel
def _shares(code: int, rows: Floats, degree: Floats, fewest: int, most: int, n: int) -> Floats:
    shares = np.empty((len(rows), most - fewest + 1), np.float64)
    for item in range(len(rows)):
        lightest = 0.0
        for count in range(1, most + 1):
            if count >= fewest:
                share = additive_cost(code, lightest / 2, degree[item], count, n)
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
