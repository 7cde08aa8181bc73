"""True results have certificates that verify, and requests that can have none are refused."""

from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

import cpp_solver as cpp
from tests.certificates import check_agreement, solve_and_verify
from tests.problems import planar, signed, stopping_at_poll
from tests.switches import switched_off

CHAIN = [(item, item + 1) for item in range(20)]


@pytest.mark.parametrize(
    ("matrix", "options"),
    [
        (signed(30), {}),
        (signed(16), {"method": "branch-and-cut", "maximize": True}),
        (signed(9), {"method": "cutting-plane", "min_size": 3}),
        (signed(9), {"method": "enumerate", "sizes": [2, 2, 5]}),
        (signed(20), {"criterion": "cut", "max_clusters": 2}),
        (planar(27), {"method": "branch-and-price", "sizes": [4, 4, 8, 11]}),
        (planar(43), {"min_size": 5}),
        (planar(40), {"criterion": "p-median", "n_clusters": 6, "fixed_centers": [3]}),
        (planar(40), {"criterion": "p-median", "n_clusters": 4, "balanced": True}),
        (planar(20), {"criterion": "p-median", "sizes": [3, 5, 12], "candidates": range(9)}),
        (planar(30), {"criterion": "p-median", "n_clusters": 3, "cannot_link": CHAIN}),
    ],
)
def test_whole_weights_are_proved_exactly(matrix, options):
    result, verdict = solve_and_verify(matrix, **options)
    assert result.status == "optimal"
    assert verdict.lower_bound == verdict.upper_bound == verdict.objective == result.objective
    assert "is optimal" in verdict.statement


def test_real_weights_are_proved_to_the_tolerance():
    points = np.random.default_rng(0).normal(size=(30, 3))
    result, verdict = solve_and_verify(
        points, metric="euclidean", criterion="k-means", n_clusters=3
    )
    assert verdict.objective == pytest.approx(result.objective, rel=1e-14)
    assert 0 < verdict.upper_bound - verdict.lower_bound < 1e-7 * result.objective
    assert "the gap is" in verdict.statement and "metric='euclidean'" in verdict.statement


@pytest.mark.parametrize(
    "rules",
    [
        {"item_weights": [1, 1, 2, 1, 1], "max_size": 2},
        {"attributes": {"kg": [1, 1, 2, 1, 1]}, "limits": {"kg": (None, 2)}},
        {"cannot_link": [(2, 0), (2, 1), (2, 3), (2, 4)]},
    ],
)
def test_a_huge_attraction_that_no_cluster_can_hold_does_not_blur_the_check(rules):
    upper = np.zeros((5, 5))
    upper[np.triu_indices(5, 1)] = np.sqrt([2, 1e25, 3, 5, 1e25, 7, 11, 1e25, 1e25, 13])
    result, verdict = solve_and_verify(
        upper + upper.T, maximize=True, method="branch-and-price", **rules
    )
    assert result.status == "optimal"
    assert verdict.upper_bound - verdict.lower_bound < 1e-7 * result.objective


def test_a_sparse_graph_is_checked_part_by_part():
    graph = nx.disjoint_union_all([nx.cycle_graph(5)] * 20 + [nx.empty_graph(11_000)])
    _, verdict = solve_and_verify(graph, maximize=True, missing=-1)
    assert verdict.lower_bound == verdict.upper_bound == 40


@pytest.mark.parametrize("polls", [0, 3, 30, 100, 300, 1000])
@pytest.mark.parametrize("method", ["branch-and-cut", "branch-and-price"])
def test_a_run_that_stops_early_proves_its_bound(method, polls):
    with stopping_at_poll(polls):
        result, verdict = solve_and_verify(signed(24), method=method)
    assert np.isfinite(verdict.lower_bound)
    check_agreement(result, verdict, signed(24))


def test_a_tree_that_workers_share_is_whole(monkeypatch):
    monkeypatch.setattr("cpp_solver.tree.parallel.NODES_TIMES_PAIRS", 1)
    with switched_off(["2-partition cuts", "odd wheel cuts"]):
        result, verdict = solve_and_verify(signed(18), method="branch-and-cut", workers=2)
    assert result.statistics["nodes"] > 8
    assert verdict.lower_bound == result.objective


def test_the_statement_gives_every_rule():
    rules = {"n_clusters": 2, "min_size": 2, "must_link": [(0, 1)], "cannot_link": [(0, 2)]}
    table = {"attributes": {"kg": [1, 2.5, 0, 0, 1, 1]}, "limits": {"kg": (1, 4.5)}}
    statement = solve_and_verify(signed(6), threshold=0.5, **rules, **table)[1].statement
    for words in (
        "0.5 taken off", "number of clusters is 2", "size is from 2", "together: 0 and 1",
        "apart: 0 and 2", "total of 'kg' is from 1 to 4.5 (0: 1, 1: 2.5, 4: 1, 5: 1, any other: 0)",
    ):  # fmt: skip
        assert words in statement


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": "diameter"},
        {"aggregate": "worst"},
        {"method": "heuristic"},
        {"grant_one": True},
        {"criterion": "p-median", "item_weights": [10**6] * 6, "max_size": 4 * 10**6},
        {"criterion": "k-means", "method": "branch-and-price"},
        {"separators": [lambda x: []]},
    ],
)
def test_what_is_not_covered_is_refused_before_the_search(options, tmp_path):
    options = options | {"n_clusters": 2, "on_progress": pytest.fail}
    with pytest.raises(cpp.InputError, match="no certificate covers"):
        cpp.solve(planar(6), certificate=tmp_path / "proof.json", **options)
    assert not list(tmp_path.iterdir())


def test_threads_write_their_own_certificates(tmp_path):
    def solve(seed):
        return cpp.solve(signed(8, seed), certificate=tmp_path / f"c{seed}.json")

    with ThreadPoolExecutor(4) as threads:
        for seed, result in enumerate(threads.map(solve, range(12))):
            assert (
                cpp.verify(signed(8, seed), tmp_path / f"c{seed}.json").objective
                == result.objective
            )


def test_a_tiny_optimum_beside_ordinary_weights_is_checked_on_a_fine_grid():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        upper = np.triu(rng.integers(3, size=(8, 8)) + 1e-6 * rng.random((8, 8)), 1)
        options = {"criterion": "k-means", "sizes": [2] * 4, "method": "branch-and-price"}
        check_agreement(*solve_and_verify(upper + upper.T, **options), upper)


def test_points_that_coincide_have_a_bound_of_zero():
    options = {"criterion": "k-means", "n_clusters": 3, "metric": "euclidean"}
    verdict = solve_and_verify(np.ones((4, 1)), **options)[1]
    assert verdict.objective == 0 and abs(verdict.lower_bound) < 1e-50
