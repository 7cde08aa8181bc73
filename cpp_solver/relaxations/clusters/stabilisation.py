"""Keep the master's duals from swinging.

They start in a box around what the best partition suggests (Marsten, Hogan and Blankenship,
1975).
"""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import vector_kernel
from cpp_solver.criteria.costs import Cost, additive_cost
from cpp_solver.model.run import Run


def dual_box(run: Run) -> tuple[Floats, Floats, float]:
    """Bounds on each item's dual, and about what a cluster costs."""
    problem, labels = run.problem, run.labels
    if not run.context.is_on("dual box"):  # so wide that it only keeps the LP feasible
        reach = 10.0 * problem.n * (problem.largest_weight + 1)
        return np.full(problem.n, -reach), np.full(problem.n, reach), reach
    if labels is None:
        reach = problem.largest_weight + 1
        return np.full(problem.n, -reach), np.full(problem.n, reach), reach
    costs = problem.costs(labels)
    scale = float(np.abs(costs).mean()) or problem.largest_weight or 1.0
    if problem.rules.bind_clusters or problem.has_groups or not problem.criterion.additive:
        share = (costs / np.bincount(labels))[labels]
        reach = np.abs(share).mean() or scale
        return share - reach / 2, share + reach / 2, scale
    saved, paid = _margins(problem.criterion.cost, problem.weights, labels, len(costs))
    if problem.rules.max_clusters >= problem.n:
        paid = np.minimum(paid, 0.0)
    return saved, np.clip(paid, saved, saved + scale), scale


@vector_kernel
def _margins(cost: Cost, weights: Floats, labels: Ints, clusters: int) -> tuple[Floats, Floats]:
    """What dropping each item saves, and the least that another cluster pays to take it.

    If the partition solves the LP, then every optimal dual lies between the two.
    """
    n = len(labels)
    pull, degree = np.zeros((n, clusters), np.float64), np.zeros(n, np.float64)
    within, outward = np.zeros(clusters, np.float64), np.zeros(clusters, np.float64)
    count = np.zeros(clusters, np.int64)
    for item, own in enumerate(labels):
        for other, label in enumerate(labels):
            pull[item, label] += weights[item, other]
            degree[item] += weights[item, other]
        within[own] += pull[item, own] / 2
        outward[own] += degree[item]
        count[own] += 1
    saved, paid = np.empty(n, np.float64), np.empty(n, np.float64)
    for item, own in enumerate(labels):
        paid[item] = np.inf
        for label in range(clusters):
            sign = -1 if label == own else 1
            sums = within[label] + sign * pull[item, label], outward[label] + sign * degree[item]
            change = additive_cost(cost, sums[0], sums[1], count[label] + sign, n)
            change -= additive_cost(cost, within[label], outward[label], count[label], n)
            if label == own:
                saved[item] = -change
            else:
                paid[item] = min(paid[item], change)
    return saved, paid
