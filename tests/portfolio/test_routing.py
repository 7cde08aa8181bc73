"""The turns that `auto` keeps for large problems, forced on small ones."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpp_solver as cpp
from cpp_solver.portfolio import routing
from tests import brute_force
from tests.claims import check
from tests.problems import planar, random_problem, stopping_at_poll
from tests.properties import examples, seeds
from tests.switches import switched_off

LOWERED = {"SLOW_LP": 1, "MANY_FOR_A_PROOF": 1, "TINY_CLUSTER": 1, "SMALL_CLUSTER": 2}


@pytest.mark.slow
@examples(150)
@given(seeds, st.sampled_from([5, 40, 150, 10**9]))
def test_the_early_bounds_hold(seed, poll):
    matrix, step, options = random_problem(seed, criteria=("clique", "clique", "k-means"))
    with (
        patch.multiple(routing, **LOWERED),
        switched_off(["enumeration of a few items"]),
        stopping_at_poll(poll),
    ):
        result = cpp.solve(matrix, **options)
    check(result, matrix, step, options, brute_force.optimum(matrix, options))


@pytest.mark.parametrize(
    ("n", "options"),
    [
        (100, {"n_clusters": 10, "balanced": True, "maximize": True}),
        (210, {"n_clusters": 20}),
        (210, {"n_clusters": 14, "criterion": "k-means", "demand": 1 + np.arange(210) % 7}),
    ],
)
def test_a_narrow_gap_comes_early(n, options):
    with stopping_at_poll(3000):
        assert cpp.solve(planar(n), gap=0.05, workers=1, **options).gap <= 0.05
