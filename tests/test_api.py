"""What users bring, and the right answer."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cpp_solver as cpp
from tests.problems import CRITERIA, planar


def line(*places):
    return np.abs(np.subtract.outer(places, places)).astype(float)


def named(matrix):
    names = list("ABCDEFGHIJ"[: len(matrix)])
    return pd.DataFrame(matrix, names, names)


def hard(n=70):
    upper = np.triu(np.random.default_rng(n).integers(-100, 101, (n, n)), 1)
    return upper + upper.T


@pytest.mark.parametrize(
    "method", ["auto", "cutting-plane", "branch-and-cut", "branch-and-price", "heuristic"]
)
def test_a_hard_instance_with_no_time_is_not_proved(method):
    result = cpp.solve(hard(), method=method, time_limit=0.01)
    assert result.status in ("feasible", "unknown")
    assert result.lower_bound < result.upper_bound


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 3, "max_size": 3}, "3 clusters of at most 3 hold 9 items, not 10"),
        ({"n_clusters": 4, "min_size": 3}, "4 clusters of at least 3 need 12 items, not 10"),
        ({"min_size": 4, "max_size": 4}, "hold 8 items, and 3 of at least 4 need 12"),
        ({"sizes": [4, 4]}, "add up to 8 items, not 10"),
        (
            {"must_link": ["AB", "BC"], "cannot_link": ["AC"]},
            "must-link A-B and B-C contradicts cannot-link A-C",
        ),
        ({"must_link": ["AB", "BC"], "max_size": 2}, "A, B, C must be together"),
        ({"cannot_link": ["AB", "BC", "AC"], "max_clusters": 2}, "A, B, C must all be apart"),
    ],
)
def test_infeasibility_is_explained(options, message):
    options = {
        key: list(map(tuple, value)) if "link" in key else value for key, value in options.items()
    }
    result = cpp.solve(named(planar(10)), **options)
    assert (result.status, result.labels, result.objective) == ("infeasible", None, None)
    assert message in result.message


def test_unconstrained_distances_give_singletons_and_say_why():
    result = cpp.solve(planar(30))
    assert (result.status, result.objective, len(result.clusters)) == ("optimal", 0, 30)
    assert "singletons" in result.message and "min_size" in result.message


def test_the_best_summed_split_need_not_be_singletons():
    result = cpp.solve(line(0, 1, 100, 101), criterion="split")
    assert result.objective == 198 and "singletons" not in result.message


@pytest.mark.parametrize(
    "method", ["auto", "cutting-plane", "branch-and-cut", "branch-and-price", "enumerate"]
)
def test_degenerate_inputs_are_answered(method):
    assert cpp.solve([[0]], method=method).clusters == [[0]]
    assert cpp.solve([[0, -1], [-1, 0]], method=method).clusters == [[0, 1]]
    for weight in (0, 1):
        result = cpp.solve(weight * (1 - np.eye(12)), min_size=3, method=method)
        assert (result.status, result.objective) == ("optimal", 12 * weight)
    with pytest.raises(ValueError):
        cpp.solve(np.empty((0, 0)), method=method)


@pytest.mark.parametrize(
    ("places", "options", "value"),
    [
        ((-1, 0.99, 1, 1.01), {"criterion": "k-means", "n_clusters": 2, "balanced": True}, 1.9801),
        ((1, 2, 3, 4, 10, 11, 12, 13, 14), {"criterion": "k-means", "min_size": 3}, 15),
        ((2, 6, 7, 10, 11), {"criterion": "k-means", "n_clusters": 2, "balanced": True}, 14.5),
        ((*range(6), 100, 101, 102), {"min_size": 3, "must_link": [(0, 1), (2, 3), (4, 5)]}, 39),
        ((0, 1, 10, 11), {"min_size": 2, "item_weights": [2, 2, 2, 2]}, 0),
    ],
)
@pytest.mark.parametrize("method", ["auto", "branch-and-price"])
def test_shortcuts_keep_to_their_conditions(places, options, value, method):
    result = cpp.solve(line(*places), method=method, **options)
    assert (result.status, result.objective) == ("optimal", pytest.approx(value))


@pytest.mark.parametrize(
    ("aggregate", "values"),
    [
        ("sum", (17, 14, 12, 14, 55.1667, 26.8056, 8, 298, 27.8167)),
        ("worst", (10, 10, 10, 10, 50, 25, 2, 91, 8.1667)),
    ],
)
def test_the_nine_criteria_on_a_line(aggregate, values):
    matrix = line(0, 1, 3, 7, 8, 10, 20)
    for criterion, value in zip(CRITERIA[:9], values, strict=True):
        result = cpp.solve(
            matrix, criterion=criterion, aggregate=aggregate, n_clusters=3, min_size=2
        )
        assert result.objective == pytest.approx(value, abs=1e-4)
        assert cpp.score(matrix, result, aggregate=aggregate)[criterion] == result.objective


def test_omitted_pairs_are_forbidden_or_asked_about():
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        [("A", "B", 0.95), ("B", "C", 0.94), ("C", "D", 0.93), ("A", "D", 0.01)]
    )
    result = cpp.solve(graph, maximize=True, threshold=0.5, missing="forbid")
    assert (result.objective, result.clusters) == (pytest.approx(0.88), [["A", "B"], ["C", "D"]])
    with pytest.raises(ValueError, match="2 of the 6 pairs.*--missing"):
        cpp.solve(graph, maximize=True, threshold=0.5)


@pytest.mark.slow
def test_components_are_solved_without_a_full_matrix():
    graph = nx.disjoint_union_all([nx.cycle_graph(4)] * 3000)
    result = cpp.solve(graph, maximize=True, missing="forbid", time_limit=math.inf)
    assert (result.status, result.objective) == ("optimal", 6000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"must_link": [("A", "b")]}, "no item 'b'; the nearest is 'B'"),
        ({"must_link": ("A", "B")}, "must_link must be a list of 2 names each"),
        ({"min_size": 0}, "min_size must be a whole number of at least 1, not 0"),
        ({"n_clusters": 2.5}, "n_clusters must be a whole number"),
        ({"time_limit": math.nan}, "time_limit"),
        ({"minsize": 2}, "the nearest is 'min_size'"),
        ({"balanced": True}, "balanced needs n_clusters"),
        ({"criterion": "diameter", "maximize": True}, "maximize is for clique and k-means only"),
        ({"criterion": "k-means", "threshold": 900}, "needs distances"),
        ({"item_weights": [1, 2], "min_size": 2}, "2 values for 10 items"),
        ({"initial": {"A": 0}}, "nothing for the item 'B'"),
        ({"missing": 0}, "missing is for pair lists"),
        (
            {"method": "greedy", "must_link": [("A", "B")]},
            "cannot serve links. Use the method auto",
        ),
        ({"method": "cutting-plane", "n_clusters": 3}, "cannot serve a number of clusters"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(cpp.InputError, match=message):
        cpp.solve(named(planar(10)), **options)


@pytest.mark.parametrize(
    ("method", "n"), [("enumerate", 21), ("cutting-plane", 251), ("auto", 10_001)]
)
def test_too_many_items_are_refused(method, n):
    with pytest.raises(cpp.InputError, match=f"{n:,}"):
        cpp.solve(np.arange(n)[:, None], metric="euclidean", min_size=2, method=method)


@pytest.mark.parametrize(
    ("n", "s", "value"), [(21, 4, 7871), (30, 4, 7665), (41, 4, 9747), (61, 4, 11832)]
)
def test_planar_optima(n, s, value):
    result = cpp.solve(planar(n), min_size=s)
    assert (result.status, result.objective) == ("optimal", value)


def test_a_gap_stops_the_search_early():
    result = cpp.solve(hard(), gap=0.5)
    assert result.status == "feasible" and 0 < result.gap <= 0.5


def test_a_finished_run_repeats_and_leaves_its_arguments_alone(capsys):
    matrix = np.sign(hard(24)) * 1.0
    copy, seen = matrix.copy(), []
    first, second = (cpp.solve(matrix, seed=3, on_progress=seen.append) for _ in range(2))
    assert first.labels.tolist() == second.labels.tolist()
    assert seen[-1].gap == 0 and (matrix == copy).all()
    assert capsys.readouterr() == ("", "")


def test_an_initial_partition_is_the_first_incumbent():
    labels = np.arange(30) % 5
    result = cpp.solve(planar(30), min_size=4, initial=labels)
    assert result.history[0].objective == cpp.score(planar(30), labels)["clique"]
    assert "not used" in cpp.solve(planar(30), min_size=7, initial=labels).message


def test_medoids_are_in_the_result():
    result = cpp.solve(line(0, 1, 2, 10, 11, 12), criterion="p-median", n_clusters=2)
    assert result.centers == [1, 4]


def test_threads_do_not_disturb_each_other():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda seed: cpp.solve(planar(30), min_size=4, seed=seed), range(8))
    assert {(result.status, result.objective) for result in results} == {("optimal", 7665)}


@pytest.mark.parametrize(("step", "never"), [(1, 1e15), (0.01, 1e12), (math.pi, 1e14 * math.pi)])
@pytest.mark.parametrize("rules", [{}, {"n_clusters": 6, "balanced": True}])
def test_huge_weights_do_not_drown_the_others(step, never, rules):
    matrix, pairs = hard(24) * float(step), [(0, 1), (2, 3), (4, 5)]
    expected = cpp.solve(matrix, cannot_link=pairs, **rules).objective
    for i, j in pairs:
        matrix[i, j] = matrix[j, i] = never
    result = cpp.solve(matrix, **rules)
    assert (result.status, result.objective) == ("optimal", pytest.approx(expected))


def test_a_step_is_found_under_a_huge_offset():
    matrix, rules = (hard(20) % 10 + 1e9) * (1 - np.eye(20)), {"n_clusters": 5, "balanced": True}
    thirds = cpp.solve(matrix / 3, **rules)
    assert thirds.status == "optimal"
    assert round(3 * thirds.objective) == cpp.solve(matrix, **rules).objective


def test_an_outlier_does_not_lose_the_proof():
    points = np.random.default_rng(0).random((200, 2))
    points[0] = 10
    assert cpp.solve(points, metric="euclidean", min_size=3).status == "optimal"


def test_couples_do_not_fit_tables_of_five():
    couples = [(2 * i, 2 * i + 1) for i in range(15)]
    assert (
        cpp.solve(planar(30), must_link=couples, n_clusters=6, balanced=True).status == "infeasible"
    )


def test_large_equal_clusters_end_with_no_gainful_cycle():
    from scipy.optimize import linear_sum_assignment

    points = np.random.default_rng(0).random((240, 2))
    options = {"metric": "sqeuclidean", "n_clusters": 6, "balanced": True, "method": "heuristic"}
    labels = cpp.solve(points, **options).labels
    centres = np.array([points[labels == label].mean(axis=0) for label in labels])
    cost = np.square(points[:, None] - centres).sum(axis=2)
    assert cost[linear_sum_assignment(cost)].sum() == pytest.approx(cost.trace())


@pytest.mark.parametrize("target", ["weights.csv", "roster.csv"])
def test_a_certificate_overwrites_no_file_that_was_read(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    named(line(0, 1, 5, 6)).to_csv("weights.csv")
    (tmp_path / "roster.csv").write_text("name,age\nA,1\nB,2\nC,3\nD,5\n")
    data, before = cpp.read("weights.csv"), (tmp_path / target).read_text()
    with pytest.raises(cpp.InputError, match="is no certificate"):
        cpp.solve(data, min_size=2, attributes="roster.csv", certificate=tmp_path / target)
    assert (tmp_path / target).read_text() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 2}, "workers does not apply"),
        ({"checkpoint": "search.gz"}, "checkpoint does not apply"),
        ({"time_limit": 1}, "time_limit does not apply"),
        ({"min_size": 3}, "breaks a rule: cluster 0 has size 2"),
        ({"spread": ["sex"], "attributes": {"sex": list("FFMM")}}, "breaks a rule"),
    ],
)
def test_score_ignores_no_option(options, message):
    assert cpp.score(line(0, 1, 5, 6), [0, 0, 1, 1], min_size=2)["clique"] == 2
    with pytest.raises(cpp.InputError, match=message):
        cpp.score(line(0, 1, 5, 6), [0, 0, 1, 1], **options)


@pytest.mark.parametrize("scheduler", [8786, True, ""])
def test_a_scheduler_is_checked_even_if_no_tree_needs_it(scheduler):
    with pytest.raises(cpp.InputError, match="scheduler must be"):
        cpp.solve(line(0, 1), scheduler=scheduler)


def test_explain_takes_no_second_core():
    with pytest.raises(cpp.InputError, match="workers.*does not apply"):
        cpp.explain(line(0, 1), workers=2)
