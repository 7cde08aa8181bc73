"""The combinatorial bound: each item is with its nearest items, as if the others agreed.

A cluster's cost splits into its members' shares. In a cluster of m, an item's share is at least
what its m - 1 lightest weights give. And 1/m, summed over the items, is the number of clusters,
so that the rule on that number can be priced in.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.effort import BLOCK_CELLS, row_blocks
from cpp_solver.core.jit import vector_kernel
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.criteria.costs import Cost, additive_cost
from cpp_solver.criteria.criterion import Partition
from cpp_solver.model.problem import Problem, signed_sums
from cpp_solver.model.run import Evident, Run
from cpp_solver.model.support import CASES, DEMAND, RULES, SITES, SUM, WORST, Features, Support

BISECTIONS = 12
NAME = "combinatorial bound"
SUPPORT = Support(Features(), relaxes=SUM | WORST | DEMAND | RULES | SITES | CASES)


def raise_combinatorial_bound(run: Run) -> None:
    problem, rules, criterion = run.problem, run.problem.rules, run.problem.criterion
    if not SUPPORT.covers(problem):
        return
    if criterion.additive:
        attraction, repulsion = signed_sums(problem.weights)
        _record(run, -repulsion if criterion.looks_outside else -attraction / 2)
    else:
        run.raise_lower(_least_cost(problem), NAME, for_all=True)
    if not (counts := rules.member_counts):
        run.raise_lower(np.inf, "no cluster has an allowed size")
    elif criterion.additive:
        if not (rules.are_void and criterion.sums_pairs):
            _price_shares(run, _additive_shares(problem, counts))
    elif problem.worst:
        return  # the worst cluster has bounds of its own, which are better and quicker
    elif criterion.center is np.maximum:
        _price_shares(run, _ball_shares(run, counts), copies=problem.n)
    elif criterion.one_pair == "inside" and not criterion.maximised:
        _price_shares(run, _diameter_shares(problem, counts))
    elif criterion.one_pair == "inside" and counts[0] > 2:
        _record(run, np.full(rules.max_clusters, -_widest_cell(run, counts[0] - 1)))


def raise_evident_bound(run: Run) -> None:
    """Give a certificate its first bound: no partition gains more than every attraction."""
    problem = run.problem
    if run.context.certifying and SUPPORT.covers(problem):
        negative = float(np.minimum(problem.weights, 0).sum()) / 2
        if problem.criterion.looks_outside:
            negative = -float(np.maximum(problem.weights, 0).sum())
        run.raise_lower(negative * (1 + 100 * ROUNDING), Evident("every attraction"), for_all=True)


def _widest_cell(run: Run, cells: int) -> float:
    """Of a partition into compact cells. A cluster with more members has two in one cell."""
    from cpp_solver.solvers.location.centers import clusters_about, first_centers

    labels = clusters_about(run.problem, first_centers(run.problem, cells, run.rng))
    return float(Partition(run.problem.weights, labels).to_mates(np.maximum).max())


def _record(run: Run, terms: Floats) -> None:
    total, rules = (
        float(terms.sum()) - 100 * ROUNDING * float(np.abs(terms).sum()),
        run.problem.rules,
    )
    if run.problem.worst:  # the worst cluster costs at least the mean
        total /= rules.max_clusters if total > 0 else rules.min_clusters
    run.raise_lower(total, NAME, for_all=True)


def _price_shares(run: Run, blocks: Iterable[Floats], copies: int = 1) -> None:
    """The blocks are items by allowed counts. Each row stands for so many `copies`."""
    n, rules, price, terms = run.problem.n, run.problem.rules, None, []
    fewest = rules.member_counts[0]
    for shares in blocks:
        if price is None:
            low, high = rules.min_clusters / n, rules.max_clusters / n
            price = _price_of_a_cluster(shares, fewest, low, high)
        terms.append(copies * _cheapest_sizes(shares, fewest, price)[0])
        if copies * sum(map(len, terms)) == n:
            paid = price * (rules.max_clusters if price > 0 else rules.min_clusters)
            _record(run, np.append(np.concatenate(terms), -paid))
        elif not run.budget.remains():
            return


def _lightest(problem: Problem, most: int) -> Iterator[tuple[Ints, Floats]]:
    """Some items at a time, each time a fair sample, with their `most` lightest weights."""
    n, blocks = problem.n, -(-problem.n // (1 + BLOCK_CELLS // problem.n))
    for block in range(blocks):
        items = np.arange(block, n, blocks)
        rows = problem.weights[items]
        rows[np.arange(len(items)), items] = np.inf
        if most < n:
            rows = np.partition(rows, most - 1)[:, :most].copy()
        rows.sort()
        yield items, rows


def _additive_shares(problem: Problem, counts: range) -> Iterator[Floats]:
    degree = problem.weights.sum(axis=1)
    for items, rows in _lightest(problem, counts[-1]):
        yield _shares(problem.criterion.cost, rows, degree[items], counts[0], counts[-1], problem.n)


def _diameter_shares(problem: Problem, counts: range) -> Iterator[Floats]:
    """A cluster of m is as wide as any member's way to its (m - 1)-th nearest item."""
    for _, rows in _lightest(problem, counts[-1]):
        yield np.pad(rows, ((0, 0), (1, 0)))[:, counts[0] - 1 : counts[-1]] / np.array(counts)


def _ball_shares(run: Run, counts: range) -> Iterator[Floats]:
    """A cluster of m has at least the radius of the smallest ball that holds m items."""
    weights, least = run.problem.weights, np.full(len(counts), np.inf)
    for rows in row_blocks(len(weights)):
        if rows.start and not run.budget.remains():
            return
        least = np.minimum(least, np.sort(weights[rows])[:, counts[0] - 1 : counts[-1]].min(axis=0))
    yield (least / np.array(counts))[None]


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
