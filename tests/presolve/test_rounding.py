"""What one step rounds away, a later one must not take for a tie, and prove the wrong partition."""

import numpy as np
import pytest

import cpp_solver as cpp
from tests import brute_force

HALVES = {"n_clusters": 2, "balanced": True}
PAIRS = [(item, item + 1) for item in range(0, 8, 2)]


def cancelling_sums(rng):
    """No weight is larger than the others, and those between linked pairs cancel."""
    matrix = 8e15 * np.resize([1, -1], (8, 1)) + rng.integers(-9, 10, (8, 8))
    return matrix, {"must_link": PAIRS}


def nearly_multiples(rng):
    """Within a few roundings of a step of 4e15."""
    return 4e15 * rng.integers(1, 3, (8, 8)) + rng.integers(3, size=(8, 8)), HALVES


@pytest.mark.parametrize("draw", [cancelling_sums, nearly_multiples])
def test_whole_numbers_are_optimal_only_if_nothing_is_better(draw):
    for seed in range(20):
        upper, options = draw(np.random.default_rng(seed))
        matrix = np.triu(upper, 1) + np.triu(upper, 1).T
        result = cpp.solve(matrix, **options)
        loss = brute_force.scorer(matrix, options)(result.clusters)
        loss -= brute_force.optimum(matrix, options)
        assert loss == 0 or (result.status == "feasible" and "doubles" in result.message)
