"""Under resources, types and wishes, the pricers list just the clusters that the rules allow."""

from dataclasses import replace

import numpy as np
import pytest

from cpp_solver.core.bits import unpack
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.model.groups import merge
from cpp_solver.model.rules import Rules, Wishes
from cpp_solver.solvers.columns import signed_pricer
from cpp_solver.solvers.columns.depth_first_pricer import DepthFirstPricer
from tests.solvers.columns.pricing import N, reduced_costs, setting


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("pricer_class", [DepthFirstPricer, signed_pricer.SignedPricer])
def test_listing_and_the_floor_are_exact(pricer_class, seed, monkeypatch):
    monkeypatch.setattr(signed_pricer, "LISTING_EFFORT", 12.0 * (seed % 2))
    problem, duals = setting(seed, 3 if pricer_class.takes_cuts else 0)
    rng, sizes = np.random.default_rng(seed), problem.rules
    if seed >= 4:  # few pairs attract
        kept = np.triu(rng.random((N, N)) < 0.3, 1)
        problem = replace(problem, weights=-np.abs(problem.weights) * (kept | kept.T))
    usage = np.column_stack((sizes.size, rng.integers(0, 2, N), rng.integers(-4, 6, N) * 10**9))
    low = np.array([[sizes.min_size, 1, -(10**9)], [sizes.min_size + 1, 0, 2 * 10**9]])
    high = np.array([[sizes.max_size - 1, 2, 5 * 10**9], [sizes.max_size, 3, 10**12]])
    owner, wanted = rng.integers(N, size=6), rng.integers(N, size=(6, 3))
    wishes = Wishes(owner, 3 * np.arange(7), wanted.ravel())
    duals, costs = duals._replace(by_type=rng.normal(size=2)), {}
    for cluster, cost in reduced_costs(problem, duals, False).items():
        totals, members = usage[list(cluster)].sum(axis=0), set(cluster)
        fits = ((low <= totals) & (totals <= high)).all(axis=1)
        unmet = [i in members and members.isdisjoint(w) for i, w in zip(owner, wanted, strict=True)]
        if fits.any() and not any(unmet):
            costs[cluster] = cost - duals.by_type[fits].max()
    rules = Rules(usage, low, high, np.zeros(2, int), np.full(2, N), 1, N, wishes)
    problem, ranked = replace(problem, rules=rules), sorted(costs.values())
    pricer = pricer_class(problem, problem.group_of, merge(problem, problem.group_of))
    threshold = ranked[len(ranked) // 3] + 1e-7
    listed = pricer.enumerate_columns(duals, threshold, 10_000, Context(Budget(60)))

    def as_sets(clusters):
        return {tuple(np.flatnonzero(row).tolist()) for row in unpack(clusters, N)}

    assert listed.complete
    assert as_sets(listed.clusters) == {each for each, cost in costs.items() if cost <= threshold}
    assert pricer.cheapest(duals, 1e-6, Context(Budget(60))).floor <= ranked[0] + 1e-9
    assert as_sets(pricer.guess(duals, listed.clusters[:3], Context(Budget(60)))) <= costs.keys()
