"""Metrics on tables of points."""

from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import cpp_solver as cpp
from cpp_solver import InputError
from cpp_solver.io.choices import METRICS, YES_NO_METRICS
from cpp_solver.io.preparing import prepare

OWN_METRICS = {"precomputed", "haversine", "gower", "regnier"}
PEOPLE = pd.DataFrame(
    {
        "age": [20, 30, 60, None],
        "eyes": ["blue", "grey", "green", "blue"],
        "size": ["S", "L", "M", "S"],
    },
    index=list("abcd"),
)


def condensed(data, **options):
    return squareform(prepare(data, **options).matrix)


@pytest.mark.parametrize("metric", sorted(set(METRICS) - OWN_METRICS))
def test_scipys_metrics_agree_with_scipy(metric):
    points = np.random.default_rng(0).random((40, 12))
    if metric in YES_NO_METRICS:
        points = points > 0.5
    expected = pdist(points, metric.replace("manhattan", "cityblock"))
    assert condensed(points, metric=metric) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("shape", [(500, 2), (20, 30)])
def test_euclidean_distances_come_with_their_points(shape):
    points = np.asfortranarray(np.random.default_rng(0).random(shape))
    instance = prepare(points, metric="euclidean")
    assert np.allclose(squareform(instance.matrix), pdist(points), rtol=1e-14, atol=0)
    assert np.array_equal(instance.points, points) and instance.points.flags.c_contiguous
    assert prepare(points, metric="sqeuclidean").points is None


def test_haversine_gives_kilometres_and_finds_the_latitude_by_its_title():
    places = pd.DataFrame({"lon": [2.3522, -0.1278], "lat": [48.8566, 51.5074]})
    paris_to_london = pytest.approx([343.56], abs=0.01)
    assert condensed(places, metric="haversine") == paris_to_london
    assert condensed(places[["lat", "lon"]].to_numpy(), metric="haversine") == paris_to_london


def test_gower_averages_over_the_attributes_that_both_items_have():
    expected = [(0.25 + 1 + 1) / 3, (1 + 1 + 0.5) / 3, 0, (0.75 + 1 + 0.5) / 3, 1, 0.75]
    levels = ["S", "M", "L"]
    assert condensed(PEOPLE, metric="gower", ordinal={"size": levels}) == pytest.approx(expected)
    ordered = PEOPLE.astype({"size": pd.CategoricalDtype(levels, ordered=True)})
    assert condensed(ordered, metric="gower") == pytest.approx(expected)


def test_regnier_counts_disagreements_minus_agreements():
    assert condensed(PEOPLE, metric="regnier").tolist() == [3, 3, -2, 3, 2, 2]
    assert condensed([["x", 1], ["x", 2], ["x", None]], metric="regnier").tolist() == [0, -1, -1]


def test_numbers_can_be_categories_or_ranks():
    codes = pd.DataFrame({"code": [1, 2, 101]})
    assert condensed(codes, metric="gower").tolist() == [0.01, 1, 0.99]
    assert condensed(codes, metric="gower", nominal=["code"]).tolist() == [1, 1, 1]
    assert condensed(codes, metric="gower", ordinal=["code"]).tolist() == [0.5, 1, 0.5]


def test_yes_and_no_are_truth_values():
    assert condensed([["yes", "No"], ["yes", "Yes"]], metric="jaccard").tolist() == [0.5]


def test_standardised_columns_have_unit_variance_or_none():
    instance = prepare([[0, 7, 100], [2, 7, 300]], metric="euclidean", standardize=True)
    assert instance.points.tolist() == [[-1, 0, -1], [1, 0, 1]]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (PEOPLE, {"metric": "euclidean"}, "column 'age', item 'd' has no value"),
        (PEOPLE, {"metric": "euclidean", "columns": ["eyes"]}, "'eyes' is nominal"),
        (PEOPLE, {"metric": "gower", "columns": ["eye"]}, "Did you mean 'eyes'"),
        (PEOPLE, {"metric": "gower", "columns": ["age"]}, "'a' and 'd' .* no attribute"),
        (PEOPLE, {"metric": "gower", "ordinal": ["size"]}, "list its levels"),
        (PEOPLE, {"metric": "gower", "ordinal": {"size": ["S", "M"]}}, "'b' has 'L'"),
        (PEOPLE, {"metric": "gower", "standardize": True}, "does not apply"),
        (PEOPLE, {"metric": "haversine"}, "two columns"),
        ([[1, None], [None, 2]], {"metric": "gower"}, "0 and 1 .* no attribute"),
        ([[120, 10], [0, 0]], {"metric": "haversine"}, "item 0 .* no latitude"),
        ([[0, 0], [1, 2]], {"metric": "cosine"}, "cosine distance of 0 and 1"),
        ([[0, 2], [1, 1]], {"metric": "jaccard"}, "needs 0 or 1"),
        ([[0, 0], [1, 2]], {"metric": "mahalanobis"}, "not defined"),
    ],
)
def test_a_column_is_never_dropped_or_retyped_in_silence(data, options, cause):
    with pytest.raises(InputError, match=cause):
        prepare(data, **options)


@pytest.mark.parametrize(
    "cells",
    [
        [Decimal(1), Decimal("2.0"), Decimal(5)],
        [Fraction(1, 2), 1, 2.5],
        [date(2024, 1, day) for day in (1, 2, 5)],
        pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-05"], utc=True),
        pd.to_timedelta([1, 2, 5], unit="h"),
    ],
)
def test_decimals_and_dates_are_quantities(cells):
    assert condensed(pd.DataFrame({"x": cells}), metric="gower") == pytest.approx([0.25, 1, 0.75])


def test_euclidean_points_are_kept_beside_their_matrix():
    points = np.random.default_rng(0).random((9, 2))
    instance = prepare(points, metric="euclidean")
    assert np.array_equal(instance.points, points)
    assert np.array_equal(instance.matrix, squareform(pdist(points)))


@pytest.mark.parametrize(
    "titles", [("decimalLongitude", "decimalLatitude"), ("POINT_X", "POINT_Y")]
)
def test_the_longitude_may_come_first(titles):
    places = pd.DataFrame([[2.3522, 48.8566], [-0.1278, 51.5074]], columns=titles)
    assert condensed(places, metric="haversine") == pytest.approx([343.56], abs=0.01)


def test_a_rules_column_is_an_attribute_only_if_it_is_listed():
    frame = pd.DataFrame({"x": [0, 3], "kg": [0, 4]})
    assert condensed(frame, metric="euclidean", rule_columns=["kg"]) == [3]
    assert condensed(frame, metric="euclidean", rule_columns=["kg"], columns=["x", "kg"]) == [5]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_decimals_far_from_the_origin_keep_their_step(metric):
    points = np.array([[-1.7], [10000001.5], [10000001.7], [0.0], [-0.1], [0.0]])
    rules = {"item_weights": [43, 11, 10, 13, 41, 42], "max_size": 72, "n_clusters": 3}
    assert cpp.score(points, [0, 1, 1, 2, 3, 4], metric=metric)["clique"] == 0.2
    result = cpp.solve(points, metric=metric, maximize=True, **rules)
    assert result.lower_bound == result.upper_bound == pytest.approx(30000008.4, abs=1e-7)
