import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import cpp_solver as cpp

GREEDY = [[1, 6], [2, 5], [3, 4]]


def test_the_greedy_is_measured_against_the_optimum():
    found = cpp.assess(cpp.seminar_data(), GREEDY, min_size=2)
    assert (found.objective, found.broken, found.best.status) == (11, [], "optimal")
    assert found.from_best == found.from_bound == pytest.approx(0.3)
    assert [cluster.diameter for cluster in found.clusters] == [0.5, 0.5, 10]


def test_broken_rules_are_named():
    found = cpp.assess(cpp.seminar_data(), GREEDY, must_link=[(1, 2)], compare=False)
    assert found.broken == ["1 and 2 must be together"]
    assert found.best is found.from_best is None


def test_a_column_of_known_labels_is_no_attribute():
    table = pd.DataFrame({"x": [0, 1, 2, 10, 12], "color": list("rrgbb"), "kind": list("aaabb")})
    found = cpp.assess(table, [0, 0, 0, 1, 1], metric="gower", known_labels="kind", compare=False)
    assert found.clusters[0].typical == {"x": 1, "color": "r"}
    assert found.clusters[0].medoid == 1
    assert found.agreement == {"adjusted_rand": 1, "mutual_information": 1, "purity": 1}


def test_the_silhouette_follows_its_definition():
    found = cpp.assess([[0.0], [1.0], [5.0]], [0, 0, 1], metric="euclidean", compare=False)
    assert found.silhouette == pytest.approx((4 / 5 + 3 / 4 + 0) / 3)


@pytest.mark.parametrize(
    ("pairs", "kind", "witness"),
    [
        ([1, 2, 1], "metric", ()),
        ([0, 1, 1], "semimetric", (0, 1)),
        ([1, 3, 1], "distance", (0, 1, 2)),
        ([1, 1, -1], "signed", (1, 2)),
    ],
)
def test_the_first_broken_axiom_has_a_witness(pairs, kind, witness):
    found = cpp.assess(pairs, [0, 0, 1], compare=False).matrix
    assert (found.kind, found.witness) == (kind, witness)


def test_a_search_that_is_cut_short_proves_nothing_of_the_partition():
    weights = np.random.default_rng(0).integers(-9, 10, 120 * 119 // 2)
    good = cpp.solve(weights, method="heuristic", time_limit=0.5)
    found = cpp.assess(weights, good, time_limit=0.01)
    assert "limit of 0.01 s" in found.best.message
    assert found.from_bound > 0 and not found.proved_optimal
    verdict = next(line for line in found.summary().splitlines() if line.startswith("from best"))
    assert "not proved" in verdict and "equal" not in verdict


@pytest.mark.parametrize("missing", [0, 4.5, -1])
def test_a_pair_list_is_described_as_its_matrix_is(missing):
    rng = np.random.default_rng(1)
    listed = np.triu(rng.integers(1, 9, (12, 12)) * (rng.random((12, 12)) < 0.6), 1)
    listed += listed.T
    matrix, labels = np.where(listed, listed, missing) * (1 - np.eye(12)), rng.integers(0, 4, 12)
    found = cpp.assess(csr_array(listed), labels, missing=missing, compare=False)
    assert found.clusters == cpp.assess(matrix, labels, compare=False).clusters


def test_wishes_are_not_judged_as_distances():
    pupils = pd.DataFrame({"friend": ["b", "c", "a", "a"]}, index=list("abcd"))
    found = cpp.assess(pupils, [0, 0, 1, 1], wishes=["friend"], compare=False)
    assert found.matrix.kind == "unknown"
    assert "matrix" not in found.summary()


def test_a_cluster_without_a_candidate_has_its_own_name():
    options = {"criterion": "p-median", "candidates": [0], "compare": False}
    found = cpp.assess([1, 2, 3], ["east", "east", "west"], **options)
    assert found.broken == ["cluster west holds no candidate for its centre"]
