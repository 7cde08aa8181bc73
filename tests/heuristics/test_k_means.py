"""The local search for the sum of squares."""

import math

import numpy as np
import pytest
from sklearn.datasets import load_iris

from cpp_solver.heuristics.k_means import improve
from tests.runs import new_run, optimum, problem_of, squared_distances


def k_means_run(points, k, polls=math.inf):
    return new_run(problem_of(squared_distances(points), "k-means", k, points=points), polls)


def test_it_finds_small_optima_even_among_equal_points():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        points = rng.integers(2, size=(7, 2)) / 10 if seed % 2 else rng.normal(size=(7, 3))
        improve(run := k_means_run(points, 1 + seed % 7), 4)
        assert run.upper == pytest.approx(optimum(run.problem)), seed


@pytest.mark.parametrize(("k", "published"), [(3, 78.851441), (7, 34.298230), (10, 25.834055)])
def test_it_finds_the_published_optima_of_iris(k, published):
    run = k_means_run(load_iris().data, k)
    for effort in 1, 2, 4, 8, 16, 32:
        improve(run, effort)
    assert run.upper == pytest.approx(published)


@pytest.mark.parametrize("polls", range(8))
def test_it_leaves_a_partition_wherever_it_stops(polls):
    improve(run := k_means_run(load_iris().data, 5, polls), 1)
    assert run.labels.max() == 4
