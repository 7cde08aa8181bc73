"""The anchored pricer and the pricer by counts, against a look at every subset."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from cpp_solver.core.bits import pack, unpack
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.model.groups import merge
from cpp_solver.model.rules import Rules, Wishes
from cpp_solver.solvers.columns import anchored_pricer, count_pricer
from cpp_solver.solvers.columns.pricing import Duals
from tests import brute_force
from tests.problems import CRITERIA, distances
from tests.runs import StopsAt, problem_of, random_links, random_weights

N = 10
ANCHORED = ("p-median", "radius", "diameter", "split", "dispersion")
OBJECTIVES = [(name, False) for name in ANCHORED] + [(name, True) for name in CRITERIA]


def random_rules(rng, plain):
    """Two types, item weights, a signed resource and wishes. No cluster has one item, or all."""
    size = np.ones(N, np.int64) if plain else rng.integers(1, 3, N)
    low = size.max() + rng.integers(1, 3, 2)
    high = np.minimum(low + rng.integers(0, 9, 2), size.sum() - 1)
    rules = Rules(size[:, None], low[:, None], high[:, None], np.zeros(2, int), np.full(2, N), 2, N)
    if plain:
        return rules
    return replace(
        rules,
        usage=np.column_stack((size, rng.integers(-1, 3, N))),
        low=np.column_stack((low, rng.integers(-2, 2, 2))),
        high=np.column_stack((high, rng.integers(2, 9, 2))),
        wishes=Wishes(np.array([0, 1]), np.array([0, 2, 5]), rng.integers(2, N, 5)),
    )


def setting(seed, name, worst=False, plain=False, points=None):
    """A problem, duals on its groups, and each allowed cluster's cost and rewards."""
    rng = np.random.default_rng(seed)
    matrix = random_weights(rng, N) if points is None else distances(points)
    matrix /= matrix.max()
    group_of, apart = random_links(rng, N)
    apart &= (group_of[:, None] != group_of) & (seed % 3 > 0)
    rules = random_rules(rng, plain)
    problem = problem_of(matrix, name, 2, group_of=group_of, apart=apart, rules=rules, worst=worst)
    if problem.criterion.squares:
        points = None if points is None else points / distances(points).max()
        problem = replace(problem, weights=matrix**2, points=points)
    groups, no_cuts = problem.n_groups, np.empty((0, 1))
    prices = rng.normal(rng.choice([-0.1, 0, 0.2]), 0.2, groups) * (rng.random(groups) < 0.8)
    duals = Duals(prices, rng.normal(), rng.normal(0, 0.1, 2), np.empty((groups, 0), int), no_cuts)
    score, clusters = brute_force.scorer(matrix, {"criterion": name}), {}
    for chosen, flags in subsets(groups):
        members = np.flatnonzero(flags[group_of])
        fits = rules.types_fitted(flags[None, group_of])[0]
        if fits.any() and not apart[np.ix_(members, members)].any():
            rewards = prices[flags].sum() + duals.cluster + duals.by_type[fits].max()
            clusters[chosen] = problem.criterion.sign * float(score([members.tolist()])), rewards
    return problem, duals, clusters


@cache
def subsets(n):
    every = (chosen for count in range(1, n + 1) for chosen in combinations(range(n), count))
    return [(chosen, np.isin(np.arange(n), chosen)) for chosen in every]


def assert_exact(pricer, duals, reduced):
    def as_sets(clusters):
        return {tuple(np.flatnonzero(row).tolist()) for row in unpack(clusters, len(duals.item))}

    ranked = sorted(reduced.values()) or [0.0]
    for least in (-0.3, 0.01):
        shift = ranked[0] - least
        shifted = duals._replace(cluster=duals.cluster + shift)
        priced = pricer.cheapest(shifted, 1e-7, Context(Budget(60)))
        guessed = pricer.guess(
            shifted, pack(np.eye(len(duals.item), dtype=bool)), Context(Budget(60))
        )
        assert all(reduced[each] < shift for each in as_sets(priced.clusters) | as_sets(guessed))
        assert len(priced.clusters) > 0 if least < 0 and reduced else priced.floor > -2e-7
        for floor in (priced.floor, pricer.cheapest(shifted, 1e-7, Context(StopsAt(1))).floor):
            assert not reduced or floor <= least + 1e-9
    threshold = ranked[len(ranked) // 3] + 1e-7
    listed = pricer.enumerate_columns(duals, threshold, 100_000, Context(Budget(60)))
    if listed.complete or pricer.problem.points is None:
        wanted = {cluster for cluster, cost in reduced.items() if cost <= threshold}
        assert listed.complete and as_sets(listed.clusters) == wanted
        assert (
            len(wanted) < 4
            or not pricer.enumerate_columns(duals, threshold, 3, Context(Budget(60))).complete
        )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "worst"), OBJECTIVES)
def test_the_anchored_pricer_is_exact(name, worst, monkeypatch):
    monkeypatch.setattr(anchored_pricer, "FIRST_PATIENCE", 1)
    monkeypatch.setattr(anchored_pricer, "PATIENCE_GROWTH", 2)
    monkeypatch.setattr(anchored_pricer, "GUESS_WORK", 100)
    for seed in range(8):
        problem, duals, clusters = setting(seed, name, worst, plain=seed % 2)
        pricer = anchored_pricer.AnchoredPricer(
            problem, problem.group_of, merge(problem, problem.group_of)
        )
        reduced = {each: cost - rewards for each, (cost, rewards) in clusters.items()}
        if worst and clusters:
            cap = np.quantile([cost for cost, _ in clusters.values()], 0.4) + 1e-9
            reduced = {each: -rewards for each, (cost, rewards) in clusters.items() if cost <= cap}
            pricer.limit_cost(cap)
        assert_exact(pricer, duals, reduced)


@pytest.mark.parametrize("name", ["variance", "normalized-cut", "k-means"])
def test_the_pricer_by_counts_is_exact(name, monkeypatch):
    monkeypatch.setattr(count_pricer, "FEW_MEMBERS", 3)
    for seed in range(12):
        points = np.random.default_rng(seed).random((N, 2)) if seed % 2 else None
        problem, duals, clusters = setting(seed, name, plain=True, points=points)
        pricer = count_pricer.CountPricer(
            problem, problem.group_of, merge(problem, problem.group_of)
        )
        reduced = {each: cost - rewards for each, (cost, rewards) in clusters.items()}
        assert_exact(pricer, duals, reduced)
