import signal

import networkx as nx
import numpy as np
import pytest

import cpp_solver as cpp
from tests.conftest import STAR


def test_the_star_lesson_is_bounded_from_above():
    found = cpp.bounds(STAR, maximize=True)
    rows = [found[name] for name in ("size rows", "triangles", "2-partitions")]
    assert [row.value for row in rows] == pytest.approx([3, 1.5, 1])
    assert {row.side for row in rows} == {"upper"}
    assert found["triangles"].gap == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "options",
    [
        {"min_size": 3},
        {"threshold": 0.5},
        {"maximize": True, "n_clusters": 2, "balanced": True},
        {"criterion": "k-means", "n_clusters": 3},
        {"criterion": "diameter", "max_clusters": 3, "cannot_link": [(0, 1)]},
    ],
)
def test_every_bound_lies_on_its_side_of_the_optimum(options):
    distances = np.random.default_rng(1).random(28)
    optimum = cpp.solve(distances, method="enumerate", **options).objective
    found = cpp.bounds(distances, **options)
    assert found["optimum"].value == pytest.approx(optimum)
    for row in found.rows:
        assert row.side != "lower" or row.value <= optimum + 1e-7
        assert row.side != "upper" or row.value >= optimum - 1e-7


def test_a_pair_list_keeps_its_forbidden_pairs():
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 0.95), (1, 2, 0.94), (2, 3, 0.93), (0, 3, 0.01)])
    found = cpp.bounds(graph, maximize=True, threshold=0.5, missing="forbid")
    assert found["triangles"].value == pytest.approx(0.88)
    assert found["optimum"].value == pytest.approx(0.88)


def test_rows_that_had_no_time_say_so():
    found = cpp.bounds(cpp.seminar_data(), min_size=2, time_limit=1e-9)
    assert found.result.status == "unknown"
    assert not any(row.complete for row in found.rows)


def test_ctrl_c_keeps_the_rows_so_far():
    def interrupt(_):
        if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            signal.raise_signal(signal.SIGINT)

    found = cpp.bounds(cpp.seminar_data(), min_size=2, on_progress=interrupt)
    assert found.result.interrupted
    assert found["greedy"].value == pytest.approx(11)


@pytest.mark.parametrize("option", ["checkpoint", "certificate"])
def test_an_option_of_a_single_search_is_refused(option, tmp_path):
    with pytest.raises(cpp.InputError, match=option):
        cpp.bounds([1, 5, 6, 7, 8, 2], min_size=2, **{option: tmp_path / "file"})


def test_the_exact_search_gets_the_workers(monkeypatch):
    seen = []
    monkeypatch.setattr(
        "cpp_solver.portfolio.methods.presolve",
        lambda run, solve: seen.append(run.context.workers.size),
    )
    cpp.bounds([1, 5, 6, 7, 8, 2], min_size=2, workers=2)
    assert seen[-1] == 2
