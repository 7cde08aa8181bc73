from dataclasses import replace
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import cpp_solver as cpp
from cpp_solver.analysis.items import Items
from cpp_solver.report.drawing import MAX_LABEL_WIDTH, short_labels, width
from cpp_solver.report.partitions import partition_drawing
from tests.report.samples import INSTANCES, LONG_NAMES


@pytest.fixture
def ax():
    return Figure((5, 4.2), layout="constrained").add_subplot()


def test_a_picture_goes_on_the_callers_axes(blobs, ax):
    assert cpp.plot_partition(blobs, [0] * 6 + [1] * 6, ax, metric="euclidean") is ax
    assert ax.collections[-1].get_offsets().tolist() == blobs.tolist()


def test_a_plot_states_the_question_and_marks_the_centres(blobs, ax):
    result = cpp.solve(blobs, metric="euclidean", criterion="p-median", n_clusters=3)
    cpp.plot_partition(blobs, result, ax, metric="euclidean")
    assert "exactly 3 clusters" in " ".join(ax.get_title().split())
    assert ax.collections[-2].get_offsets().tolist() == blobs[result.centers].tolist()


def test_the_plot_of_an_explanation_states_the_question(command):
    command("explain matrix.csv -s 2 --plot steps.svg")
    assert "at least 2" in Path("steps.svg").read_text("utf-8")


def test_a_gap_stays_visible_beside_a_poor_first_partition(seminar, ax):
    history = [cpp.Progress(0.0, 0.0, 1e6, 1e6), cpp.Progress(1.0, 75.0, 100.0, 100.0)]
    bounds = {"history": history, "lower_bound": 75, "upper_bound": 100, "seconds": 2}
    unproved = replace(seminar.result, status=cpp.Status.FEASIBLE, **bounds)
    bottom, top = cpp.plot_history(unproved, ax).get_ylim()
    assert bottom < 75 and top > 100 and top - bottom <= 100
    assert "gap 25%" in [text.get_text() for text in ax.texts]


def test_unscored_pairs_are_left_blank(ax):
    pairs = pd.DataFrame({"from": list("aab"), "to": list("bcd"), "weight": [0.9, 0.5, 0.2]})
    cpp.plot_matrix(pairs, [0, 1, 2, 3], ax, maximize=True, threshold=0.5, missing="forbid")
    cells = ax.images[0].get_array()
    assert sorted(cells.compressed()) == [0.2, 0.2, 0.5, 0.5, 0.9, 0.9]
    assert ax.images[0].cmap.get_bad()[3] == 0


def test_a_step_names_its_41_items_and_no_label_covers_another(ax):
    explanation = cpp.explain(cpp.read(INSTANCES / "planar-41.csv"), min_size=4, gap=0.1)
    cpp.plot_step(explanation.steps[-1], ax).figure.draw_without_rendering()
    assert {text.get_text() for text in ax.texts} > set(explanation.result.names)
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_long_names_leave_the_graph_large(blobs, ax):
    explanation = cpp.explain(pd.DataFrame(blobs, LONG_NAMES), metric="euclidean", min_size=3)
    cpp.plot_step(explanation.steps[0], ax).figure.draw_without_rendering()
    dots = ax.transData.transform(ax.collections[-1].get_offsets())
    assert (np.ptp(dots, axis=0) > 0.6 * ax.figure.bbox.size).all()


def test_labels_keep_what_tells_names_apart():
    labels = short_labels(LONG_NAMES)
    assert labels[:3] == ["…di Milano", "…di Milano-Bicocca", "…di Roma"]
    assert "東京" in labels[7] and "京都" in labels[8]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["a" * 30, "word ", "東", "7", " ", "-"])).map("".join)))
def test_different_names_get_different_short_labels(names):
    labels = short_labels(set(names))
    assert len(set(labels)) == len(set(names))
    assert all(width(label.split(" #")[0]) <= MAX_LABEL_WIDTH for label in labels)


def test_neighbouring_clusters_differ_in_colour():
    grid = np.argwhere(np.ones((12, 12))).astype(float)
    drawing = partition_drawing(Items.of(grid, {"metric": "euclidean"}), np.arange(144), None)
    colors = np.array(drawing.colors).reshape(12, 12)
    assert (colors[1:] != colors[:-1]).all() and (colors[:, 1:] != colors[:, :-1]).all()


def test_a_column_that_a_rule_names_is_no_coordinate(blobs, ax):
    people = pd.DataFrame(blobs, columns=["x", "y"]).assign(sex=list("FM") * 6, kg=range(12))
    rules = {"spread": ["sex"], "limits": {"kg": (None, 50)}}
    cpp.plot_partition(people, np.arange(12) // 4, ax, metric="euclidean", **rules)
    assert ax.collections[-1].get_offsets().tolist() == blobs.tolist()


def test_a_network_is_drawn_with_its_edges():
    items = Items.of(nx.path_graph(4), {"missing": 0, "maximize": True})
    (edges,) = partition_drawing(items, np.array([0, 0, 1, 1]), None).lines
    assert edges.pairs == [[0, 1], [1, 2], [2, 3]]


def test_a_network_past_the_dense_limit_is_drawn_cluster_by_cluster():
    items = Items.of(nx.caveman_graph(4000, 3), {"missing": "forbid", "maximize": True})
    places = partition_drawing(items, np.arange(12_000) // 3, None).places.reshape(-1, 3, 2)
    assert np.ptp(places, axis=1).max() < np.ptp(places[:2].mean(axis=1), axis=0).max()
