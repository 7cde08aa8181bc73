"""What one step rounds away, a later one must not take for a tie, and prove the wrong partition."""

import numpy as np
import pytest

import cpp_solver as cpp
from tests import brute_force

HALVES = {"n_clusters": 2, "balanced": True}
PAIRS = [(item, item + 1) for item in range(0, 8, 2)]


def one_light_item(rng):
    """Its weights lose their last digits when the others' level is taken out."""
    matrix = 1e17 + 1024 * rng.integers(-1, 2, (8, 8))
    matrix[0] = rng.integers(1, 8, 8)
    return matrix, HALVES


def huge_threshold(rng):
    matrix = 1024.0 * rng.integers(-1, 2, (8, 8)) + rng.integers(8, size=(8, 8))
    return matrix, HALVES | {"threshold": 1e17}


def level_of_sums(rng):
    """The linked pairs form a component, whose merged weights share a level."""
    matrix = np.ones((9, 9))
    matrix[:8, :8] = -8e15 + rng.integers(-1, 2, (8, 8))
    matrix[:8:2, :8:2] = -8e15 + 1024 * np.array(
        [[0, 1, 2, 3], [0, 0, 1, 2], [0, 0, 0, 3], [0] * 4]
    )
    matrix[*np.transpose(PAIRS)] = 0
    return matrix, {"max_size": 4, "must_link": PAIRS}


def cancelling_sums(rng):
    """No weight is larger than the others, and those between linked pairs cancel."""
    matrix = 8e15 * np.resize([1, -1], (8, 1)) + rng.integers(-9, 10, (8, 8))
    return matrix, {"must_link": PAIRS}


def nearly_multiples(rng):
    """Within a few roundings of a step of 4e15."""
    return 4e15 * rng.integers(1, 3, (8, 8)) + rng.integers(3, size=(8, 8)), HALVES


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw", [one_light_item, huge_threshold, level_of_sums, cancelling_sums, nearly_multiples]
)
def test_whole_numbers_are_optimal_only_if_nothing_is_better(draw):
    for seed in range(20):
        upper, options = draw(np.random.default_rng(seed))
        matrix = np.triu(upper, 1) + np.triu(upper, 1).T
        result = cpp.solve(matrix, **options)
        loss = brute_force.scorer(matrix, options)(result.clusters)
        loss -= brute_force.optimum(matrix, options)
        assert loss == 0 or (result.status == "feasible" and "doubles" in result.message)
