"""The bound from disjoint samples."""

import math

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.heuristics.local_search import LocalSearch
from cpp_solver.model.rules import Rules
from cpp_solver.solvers import samples
from tests import brute_force
from tests.problems import distances, without_local_search
from tests.runs import new_run, optimum, problem_of, random_links, squared_distances


def k_means(points, k, **fields):
    return problem_of(squared_distances(points), "k-means", k, points=points, **fields)


@pytest.mark.parametrize("seed", range(24))
def test_stopped_at_any_poll_it_is_below_the_optimum(seed):
    rng, n = np.random.default_rng(seed), 8
    points = rng.integers(3, size=(n, 2)) * 1.0 if seed % 3 == 0 else rng.random((n, 1 + seed % 4))
    k, fields = int(rng.integers(1, 4)), {}
    if seed % 2:
        fields["group_of"], fields["apart"] = random_links(rng, n)
        fields["rules"] = Rules.on_size(np.ones(n, np.int64), 2, n, 1, k)
    problem = k_means(points, k, **fields)
    best = optimum(problem)
    for polls in (0, 1, 5, 40, 70, math.inf):
        run = new_run(problem, polls)
        with without_local_search():
            samples.raise_sample_bound(run, 2 + seed % 2)
        assert run.lower <= best


def test_near_neighbours_go_to_different_samples():
    rng = np.random.default_rng(0)
    order = rng.permutation(64)
    points = np.repeat(100 * rng.random((16, 2)), 4, axis=0)[order] + 1e-6 * rng.random((64, 2))
    sample_of = samples.dealt(points, 4, rng)
    assert len(set(zip(order // 4, sample_of, strict=True))) == 64


def test_larger_samples_close_most_of_the_gap():
    problem = k_means(np.random.default_rng(0).random((360, 2)), 3)
    run = new_run(problem)
    assert samples.serves(problem)
    samples.solve(run, LocalSearch(run))
    assert 0.95 * run.upper < run.lower < run.upper
    assert len(run.bound.reason.bounds) <= 3


@pytest.mark.parametrize("seed", range(12))
def test_with_demand_it_is_below_the_optimum(seed, monkeypatch):
    rng, bounds = np.random.default_rng(seed), []
    points = rng.random((8, 2))
    options = {"criterion": "k-means", "n_clusters": 2, "demand": rng.integers(1, 9, 8).tolist()}

    def by_samples_alone(run, solve):
        assert run.problem.is_weighted_k_means
        samples.raise_sample_bound(run, 2)
        bounds.append(run.lower)

    monkeypatch.setattr("cpp_solver.portfolio.methods.presolve", by_samples_alone)
    result = cpp.solve(points, metric="euclidean", **options)
    assert bounds and 0 < result.lower_bound <= brute_force.optimum(distances(points), options)
