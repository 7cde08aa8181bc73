"""One outlier, big-M or offset among real weights neither spoils a proof nor fakes one."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import cpp_solver as cpp
from tests.brute_force import optimum
from tests.claims import check
from tests.problems import without_local_search
from tests.switches import switched_off

GRID = [(10 * (i % 4), 10 * (i // 4)) for i in range(16)]
EVEN = {"n_clusters": 4, "balanced": True}
RULES = [{}, {"min_size": 3}, {"n_clusters": 3}, EVEN]


def ordinary(n, seed):
    return squareform(np.random.default_rng(seed).normal(size=n * (n - 1) // 2))


def proved(data, **options):
    with switched_off(["enumeration of a few items"]):
        result = cpp.solve(data, **options)
    assert result.status == "optimal"
    return result


@pytest.mark.parametrize("far", [1e5, 1e8, 1e9, 1e14])
@pytest.mark.parametrize("as_points", [False, True])
def test_an_outlier_is_left_alone_by_k_means(far, as_points):
    points = np.array([*GRID, (far, 0)])
    data, metric = (
        (points, "euclidean") if as_points else (squareform(pdist(points)), "precomputed")
    )
    result = proved(data, metric=metric, criterion="k-means", n_clusters=5)
    assert result.objective == pytest.approx(800, rel=1e-12)
    assert 800 - 1e-4 < result.lower_bound <= 800 + 1e-9


@pytest.mark.parametrize("criterion", ["clique", "cut", "p-median", "variance", "diameter"])
def test_an_outlier_changes_nothing_for_the_others(criterion):
    points = np.random.default_rng(1).random((14, 2))
    options = {"metric": "euclidean", "criterion": criterion}
    expected = proved(points, n_clusters=3, **options).clusters
    assert proved([*points, (1e9, 0)], n_clusters=4, **options).clusters == [*expected, [14]]


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("big", [-1e9, 1e9, -1e25, 1e25])
def test_a_big_m_acts_as_a_link(big, rules):
    matrix, pairs = ordinary(17, 0), [(0, 1), (2, 3)]
    expected = proved(matrix, **rules, **{"must_link" if big < 0 else "cannot_link": pairs})
    for i, j in pairs:
        matrix[i, j] = matrix[j, i] = big
    assert proved(matrix, **rules).clusters == expected.clusters


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", [*RULES[1:], {**EVEN, "maximize": True}, {"max_size": 5, "maximize": True}]
)
@pytest.mark.parametrize("rows", [slice(None), slice(1)])
def test_a_common_part_acts_as_a_modest_one_does(rows, rules):
    raised = np.zeros((17, 17))
    raised[rows] = raised[:, rows] = 1
    np.fill_diagonal(raised, 0)
    modest, huge = (proved(ordinary(17, 1) + level * raised, **rules) for level in (200, 1e10))
    assert huge.clusters == modest.clusters


@pytest.mark.parametrize("method", ["auto", "branch-and-cut", "cutting-plane"])
def test_what_doubles_cannot_resolve_is_not_called_optimal(method):
    matrix = ordinary(9, 2)
    for i, j in ((0, 1), (1, 2), (0, 2)):  # two clusters cannot part all three
        matrix[i, j] = matrix[j, i] = 1e18
    result = cpp.solve(matrix, n_clusters=2, balanced=True, method=method)
    assert result.status == "feasible" and "doubles" in result.message
    assert result.lower_bound < result.objective == pytest.approx(1e18)


@pytest.mark.parametrize("criterion", ["cut", "split", "normalized-cut"])
def test_an_offset_does_not_inflate_the_tolerance_between_clusters(criterion):
    matrix = (1e14 + np.rint(5 * ordinary(8, 0))) * (1 - np.eye(8)) / 2**30
    options = {"criterion": criterion, "aggregate": "worst", "n_clusters": 2}
    with switched_off(["local search"]):
        result = cpp.solve(matrix, method="branch-and-price", time_limit=0.5, **options)
    check(
        result, matrix, 2**-30 * (criterion != "normalized-cut"), options, optimum(matrix, options)
    )


def test_the_rounding_of_an_outliers_squares_leaves_room_for_a_proof():
    points = np.random.default_rng(0).normal(size=(24, 2))
    points[0] = 1000, 0
    result = proved(points, metric="euclidean", criterion="k-means", n_clusters=6, balanced=True)
    assert result.upper_bound - result.lower_bound < 1e-5


def test_a_normalized_cut_that_huge_weights_cancel_to_is_not_proved_by_their_size():
    big, matrix = 3e13, np.zeros((7, 7))
    huge = [1, 0, 0, -1, 0, -1, -1, 0, -3, 1, -3, 0, 1, -3, -3, -1, 1, 0, 1, -3, 0]
    small = [1, -3, 2, 0, 2, 1, 1, -2, 1, -1, 1, 3, 1, -3, 2, -3, 0, 3, 3, 3, 0]
    matrix[np.triu_indices(7, 1)] = big * np.array(huge) + small
    matrix, options = matrix + matrix.T, {"criterion": "normalized-cut"}
    claimed = [[0, 1, 2, 4, 5, 6], [3]]  # its value is 1, and the optimum 1.6
    with without_local_search():
        result = cpp.solve(
            matrix, method="branch-and-price", initial=claimed, time_limit=0.3, **options
        )
    check(result, matrix, 0.0, options, optimum(matrix, options))
