"""The exact pricers find exactly the clusters that a look at every subset finds."""

import numpy as np
import pytest

from cpp_solver.core.bits import unpack
from cpp_solver.core.budget import Budget
from cpp_solver.core.context import Context
from cpp_solver.model.groups import merge
from cpp_solver.solvers.columns import signed_pricer
from cpp_solver.solvers.columns.depth_first_pricer import DepthFirstPricer
from tests.solvers.columns.pricing import N, reduced_costs, setting


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("pricer_class", [DepthFirstPricer, signed_pricer.SignedPricer])
def test_listing_and_the_floor_are_exact(pricer_class, seed, monkeypatch):
    monkeypatch.setattr(signed_pricer, "LISTING_EFFORT", 0.0)  # so that it branches
    problem, duals = setting(seed, 5 if pricer_class.takes_cuts else 0)
    pricer = pricer_class(problem, problem.group_of, merge(problem, problem.group_of))
    costs = reduced_costs(problem, duals, getattr(pricer, "members_may_leave", False))
    ranked = sorted(costs.values())
    threshold = ranked[min(len(ranked) - 1, 150)] + 1e-7
    listed = pricer.enumerate_columns(duals, threshold, 10_000, Context(Budget(60)))
    found = sorted(tuple(np.flatnonzero(row).tolist()) for row in unpack(listed.clusters, N))
    assert listed.complete
    assert found == sorted(cluster for cluster, cost in costs.items() if cost <= threshold)
    assert listed.floor == pytest.approx(ranked[0])
    assert pricer.cheapest(duals, 1e-6, Context(Budget(60))).floor <= ranked[0] + 1e-9
    cut_short = pricer.enumerate_columns(duals, threshold, 3, Context(Budget(60)))
    assert not cut_short.complete and cut_short.floor == -np.inf
