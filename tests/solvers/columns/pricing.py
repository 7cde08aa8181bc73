"""Random pricing problems, and the reduced cost of every cluster in them."""

from itertools import combinations

import numpy as np

from cpp_solver.criteria import criterion_named
from cpp_solver.model.problem import Problem
from cpp_solver.model.rules import Rules
from cpp_solver.solvers.columns.gomory_cuts import gomory_cuts
from cpp_solver.solvers.columns.pricing import Duals

N = 13


def setting(seed, cuts):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.normal(rng.choice([0, 2]), 3, (N, N)), 1)
    apart = np.triu(rng.random((N, N)) < rng.choice([0, 0.1]), 1)
    size = rng.integers(1, rng.choice([2, 4]), N)
    low = int(rng.integers(1, 4))
    rules = Rules.on_size(size, low, low + int(rng.integers(3, 12)), 1, N - rng.integers(2))
    problem = Problem(
        weights + weights.T, apart | apart.T, np.arange(N), rules, criterion_named("clique")
    )
    inside = rng.random((cuts, N)) < 0.4
    inside = inside[inside @ size % 3 > 0]
    table = gomory_cuts(inside, np.full(len(inside), 3), size, rules.max_size).coefficient
    multipliers = np.ascontiguousarray((inside * size).T)
    return problem, Duals(rng.normal(0, 3, N), rng.normal(), np.zeros(1), multipliers, 2 * table)


def reduced_costs(problem, duals, attracted):
    costs = {}
    for count in range(1, N + 1):
        for cluster in map(list, combinations(range(N), count)):
            block = np.ix_(cluster, cluster)
            if (
                not problem.rules.min_size
                <= problem.rules.size[cluster].sum()
                <= problem.rules.max_size
            ):
                continue
            pulls = problem.weights[block].sum(axis=0)
            if problem.apart[block].any() or (attracted and count > 1 and pulls.max() >= 0):
                continue
            tallies = duals.cut_multipliers[cluster].sum(axis=0)
            rewards = sum(row[tally] for row, tally in zip(duals.cut_rewards, tallies, strict=True))
            costs[tuple(cluster)] = (
                pulls.sum() / 2 - duals.item[cluster].sum() - duals.cluster - rewards
            )
    return costs
