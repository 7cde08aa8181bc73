"""Demand, candidates and fixed centres, through every method that takes them."""

import pickle

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.criteria import criterion_named
from tests import brute_force
from tests.claims import check
from tests.problems import distances, random_rules, random_siting, stopping_at_poll
from tests.switches import switched_off

LINE = np.array([[0.0], [1.0], [2.0], [10.0], [11.0], [13.0]])


def on_the_line(**options):
    return cpp.solve(
        LINE, metric="euclidean", **{"criterion": "p-median", "n_clusters": 2} | options
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "branch-and-price", "enumerate", "heuristic"])
@pytest.mark.parametrize("criterion", ["p-median", "radius", "k-means"])
def test_every_method_agrees_with_the_brute_force(criterion, method):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        points = rng.random((7, 2)) if seed % 2 else rng.integers(4, size=(7, 2)).astype(float)
        options = {"criterion": criterion, "max_clusters": 3, **random_rules(rng, 7)}
        options |= random_siting(rng, 7, criterion)
        if seed % 4 == 0 and criterion != "k-means":
            options["aggregate"] = "worst"
        matrix = distances(points)
        best = brute_force.optimum(matrix, options)
        with switched_off(["enumeration of a few items"]):
            result = cpp.solve(points, metric="euclidean", method=method, **options)
            with stopping_at_poll(seed):
                stopped = cpp.solve(points, metric="euclidean", method=method, **options)
        assert method == "heuristic" or result.status in ("optimal", "infeasible"), seed
        check(result, matrix, 0.0, options, best)
        check(stopped, matrix, 0.0, options, best)


def test_demand_draws_the_centre_and_gives_the_load():
    result = on_the_line(demand=[9, 1, 1, 1, 1, 2.5])
    assert (result.centers, result.loads, result.objective) == ([0, 5], [11, 4.5], 8)


def test_a_centre_is_a_candidate_and_a_fixed_one_stays():
    assert on_the_line(candidates=[2, 5]).centers == [2, 5]
    assert on_the_line(candidates=[False, False, True, False, False, True]).centers == [2, 5]
    assert on_the_line(candidates=[4], fixed_centers=[0]).centers == [0, 4]
    assert on_the_line(fixed_centers=[0, 1]).centers == [0, 1]


def test_an_unused_depot_joins_the_nearest_centre():
    with switched_off(["enumeration of a few items"]):
        result = on_the_line(demand=[0, 1, 1, 1, 2, 0])
    assert result.clusters == [[0, 1, 2], [3, 4, 5]]


def test_whole_demands_count_as_copies_in_k_means():
    points, demand = np.random.default_rng(0).random((25, 2)), np.arange(25) % 3
    options = {"metric": "euclidean", "criterion": "k-means", "n_clusters": 3}
    weighted, copied = (
        cpp.solve(points, demand=demand, **options),
        cpp.solve(points.repeat(demand, axis=0), **options),
    )
    assert weighted.status == copied.status == "optimal"
    assert weighted.objective == pytest.approx(copied.objective)


def test_the_criterion_with_masses_survives_pickling():
    criterion = criterion_named("k-means").with_masses
    assert pickle.loads(pickle.dumps(criterion)) is criterion


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"candidates": [3]}, "2 clusters need as many candidates"),
        ({"fixed_centers": [0, 1, 2]}, "3 fixed centres are more than"),
    ],
)
def test_too_few_or_too_many_centres_are_explained(options, words):
    result = on_the_line(**options)
    assert result.status == "infeasible" and words in result.message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"demand": [1, 1, 1, 1, 1, -1]}, "must be a number from 0"),
        ({"demand": [0] * 6}, "every demand is 0"),
        ({"demand": {0: 2}}, "gives nothing for the item 1"),
        ({"demand": [1] * 6, "criterion": "radius"}, "for the criteria p-median and k-means"),
        ({"candidates": [0, 1], "criterion": "k-means"}, "for the criteria p-median and radius"),
        ({"candidates": []}, "names no item"),
        ({"fixed_centers": [7]}, "there is no item 7"),
    ],
)
def test_bad_terms_are_refused(options, words):
    with pytest.raises(cpp.InputError, match=words):
        on_the_line(**options)
