"""The rules that go by columns and by clusters' names, as a user meets them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpp_solver as cpp
from cpp_solver.model.checking import broken_rules
from cpp_solver.model.options import Options
from cpp_solver.model.request import make_request
from tests.problems import planar

ROSTER = pd.DataFrame(
    {
        "sex": ["F", "F", "F", "F", "M", "M"],
        "kg": [0.1, 0.2, 0.3, 0.1, 0.1, 0.1],
        "friend": ["Bea", "Ann", "Dot", "Cat", "Fay", "Ann"],
        "avoid": [None, None, "Fay", None, None, None],
    },
    index=["Ann", "Bea", "Cat", "Dot", "Eli", "Fay"],
)
ROOMS = {"Hall": (0, 4), "Annex": (2, 2), "Attic": (0, 1)}


def solve(**options):
    return cpp.solve(ROSTER, wishes=["friend"], **options)


def test_the_table_by_cluster_adds_up_the_roster():
    result = solve(spread=["sex"], n_clusters=2, limits={"kg": (None, 0.5)}, apart=["avoid"])
    assert result.clusters == [["Ann", "Bea", "Fay"], ["Cat", "Dot", "Eli"]]
    first = {"cluster": 0, "size": 3, "total kg": 0.4, "sex=F": 2, "sex=M": 1, "wishes met": 3}
    assert result.by_cluster[0] == first | {"mean kg": pytest.approx(0.4 / 3)}
    assert result.objective == sum(row["wishes met"] for row in result.by_cluster) == 5


@pytest.mark.parametrize("amounts", [(0.1, 0.2, 0.3), (1e9 + 0.01, 2e9 + 0.02, 3e9 + 0.03)])
def test_decimal_totals_are_exact(amounts):
    def status(most):
        limits = {"kg": (None, most)}
        return cpp.solve(planar(3), attributes={"kg": amounts}, limits=limits, n_clusters=2).status

    assert (status(amounts[2]), status(amounts[2] - 0.001)) == ("optimal", "infeasible")


def test_thirds_reach_their_whole():
    result = cpp.solve(planar(6), attributes={"share": [1 / 3] * 6}, limits={"share": (1, 1)})
    assert list(map(len, result.clusters)) == [3, 3]


def test_named_clusters_take_their_pins_and_may_stay_empty():
    result = solve(named_clusters=ROOMS, pinned={"Dot": "annex"})
    assert dict(zip(result.cluster_names, result.clusters, strict=True)) == {
        "Hall": ["Ann", "Bea", "Eli", "Fay"],
        "Annex": ["Cat", "Dot"],
    }


def test_a_partition_is_held_to_its_own_names():
    request = make_request(ROSTER, Options(wishes=["friend"], named_clusters=ROOMS))
    labels, names = request.partition(["Annex"] * 4 + ["Hall"] * 2, "labels")
    assert broken_rules(request, labels) == []
    assert broken_rules(request, labels, names) == ["Annex has size 4, above 2"]


def test_the_last_check_names_each_broken_rule():
    rules = {"spread": ["sex"], "limits": {"kg": (0.25, 0.6)}, "apart": ["avoid"]}
    rules |= {"grant_one": True, "named_clusters": ROOMS, "pinned": {"Ann": "Annex"}}
    request = make_request(ROSTER, Options(wishes=["friend"], **rules))
    assert broken_rules(request, np.array([0, 0, 0, 1, 1, 0]), ["Hall", "Annex"]) == [
        "Cat and Fay must be apart",
        "the count of sex=F runs from 1 to 3",
        "cluster Hall has 0.7 of kg, above 0.6",
        "cluster Annex has 0.2 of kg, below 0.25",
        "Cat has no wish granted",
        "Dot has no wish granted",
        "Eli has no wish granted",
        "Ann must be in Annex",
    ]


def test_grant_one_goes_by_the_direction_that_was_given():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("a", "b", 1), ("b", "c", 5), ("c", "b", 5), ("d", "c", -1)])
    options = {"symmetrize": "sum", "missing": -2, "maximize": True}
    assert ["a"] in cpp.solve(graph, **options).clusters
    assert cpp.solve(graph, grant_one=True, **options).clusters == [["a", "b", "c"], ["d"]]


def test_a_column_that_a_rule_names_is_no_part_of_the_distances():
    points = pd.DataFrame({"x": [0, 1, 10, 11], "kg": [0, 500, 0, 500]})
    result = cpp.solve(points, metric="euclidean", limits={"kg": (None, 1000)}, n_clusters=2)
    assert result.objective == 2


def test_a_table_may_be_its_own_attributes():
    frame = pd.DataFrame({"id": [2, 0, 3, 1], "x": [0.0, 1, 10, 11], "sex": list("FFMM")})
    options = {"metric": "euclidean", "columns": ["x"], "spread": ["sex"], "n_clusters": 2}
    assert cpp.solve(frame, attributes=frame, **options).objective == 20


def test_item_weights_in_the_millions_are_priced():
    weights = np.random.default_rng(0).integers(2_000_000, 4_000_000, 24)
    options = {"item_weights": weights, "n_clusters": 6, "max_size": int(weights.sum() / 5.7)}
    result = cpp.solve(planar(24), method="branch-and-price", **options)
    assert result.status == "optimal" and result.statistics["columns"] > 0


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"spread": ["sx"]}, "sex"),
        ({"limits": {"sex=X": (1, 2)}}, "no category 'X'"),
        ({"limits": {"sex": (1, 2)}}, "needs a number"),
        ({"limits": {"kg": 3}}, "least, most"),
        ({"limits": {"kg": (3, 2)}}, "above its most"),
        ({"limits": {"kg": ("a", None)}}, "must be numbers"),
        ({"pinned": {"Ann": "Hall"}}, "needs named_clusters"),
        ({"named_clusters": ROOMS, "pinned": {"Ann": "Hal"}}, "nearest is 'Hall'"),
        ({"named_clusters": {"Hall": (0, 2.5)}}, "whole number"),
        ({"metric": "gower"}, "metric cannot apply"),
        ({"maximize": False}, "maximised"),
    ],
)
def test_bad_rules_are_refused_by_name(options, named):
    with pytest.raises(cpp.InputError, match=named):
        solve(**options)
