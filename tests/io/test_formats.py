"""Formats that announce themselves: CP-Lib, OR-Library, TSPLIB, NumPy and graph files."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from cpp_solver import InputError, read
from cpp_solver.cli.files import load
from cpp_solver.io.preparing import prepare
from tests.io.samples import tsplib
from tests.io.weights import weights_by_pair

MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


@pytest.mark.parametrize(
    "text", ["4\n1 2 3\n4 5\n6\n", "4\r\n1 2 3 4\r\n5 6", "4\n1\n2\n3\n4\n5\n6"]
)
def test_cplib_is_maximised(save, text):
    dataset = read(save(text))
    assert dataset.matrix.tolist() == MATRIX
    assert prepare(dataset).maximize
    assert dataset.description == "CP-Lib, 4 items"


def test_orlib_gives_shortest_paths_over_the_last_copy_of_each_edge(save):
    dataset = read(save(" 3 4 2\n 1 2 9\n 2 3 1\n 1 3 20\n 2 1 4\n"))
    assert dataset.matrix.tolist() == [[0, 4, 5], [4, 0, 1], [5, 1, 0]]
    assert dataset.n_clusters == 2


@pytest.mark.parametrize(
    ("form", "body"),
    [
        ("FULL_MATRIX", "9 1 2 3 1 9 4 5\n2 4 9 6 3 5 6 9"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_tsplib_matrices(save, form, body):
    assert read(save(tsplib("EXPLICIT", "EDGE_WEIGHT", body, form=form))).matrix.tolist() == MATRIX


@pytest.mark.parametrize(
    ("distance", "expected"),
    # GEO: 10° and 4° 30' from the origin are 1,219.5 km, and TSPLIB rounds that up.
    [("EUC_2D", 11), ("CEIL_2D", 11), ("MAN_2D", 14), ("MAX_2D", 10), ("ATT", 4), ("GEO", 1220)],
)
def test_tsplib_coordinates_have_their_prescribed_distance(save, distance, expected):
    instance = prepare(read(save(tsplib(distance, "NODE_COORD", "1 0 0\n2 10 4.3", n=2))))
    assert instance.matrix[0, 1] == expected
    assert instance.points is None


def test_k_means_gets_the_raw_coordinates_of_a_tsplib_file(save):
    dataset = read(save(tsplib("EUC_2D", "NODE_COORD", "1 0 0\n2 1 1", n=2)))
    instance = prepare(dataset, wants_points=True)
    assert instance.matrix[0, 1] == np.sqrt(2)
    assert instance.points.tolist() == [[0, 0], [1, 1]]
    assert "raw coordinates" in instance.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1000000000\n1 2 3\n", "past the limit"),
        ("1000000000\na 0 1\n", "past the limit"),
        (tsplib("EUC_2D", "NODE_COORD", "1 0 0", n=10**9), "needs 3,000,000,000 numbers"),
        ("*Vertices 1000000000\n1 a\n", "n from 1 to 10,000,000"),
        ("4\n1 2 3\n4 5\n", "needs 6 weights, but it has 5"),
        ("4\n1 2 3\n4 x\n6\n", r"'x' \(line 3\)"),
        ("3\na 0 1\nb 1 0\n", "counts 3 items, but there are 2"),
        (tsplib("EUC_2D", "NODE_COORD", "1 0 0"), "needs 12 numbers, but it has 3"),
        (tsplib("XRAY1", "NODE_COORD", "1 0 0"), "XRAY1"),
        ("*Vertices 2\n1 a\n2 b\n*Edges\n1 3 2\n", "edge 1 needs two nodes from 1 to 2"),
        ("PK\x03\x04 cut short", "XLSX"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read(save(text))


def test_npy_files_hold_a_matrix_a_condensed_vector_or_points(tmp_path):
    path = tmp_path / "data.npy"
    for array in (MATRIX, [1, 2, 3, 4, 5, 6]):
        np.save(path, array)
        assert read(path).matrix.tolist() == MATRIX
    np.save(path, [[0, 0], [3, 4], [6, 8]])
    assert weights_by_pair(read(path), metric="euclidean")[frozenset("12")] == 5


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
def test_graph_files_keep_names_weights_and_lone_nodes(tmp_path, write):
    graph = nx.Graph([("NA", "007", {"weight": 2.5}), ("007", "Le Mans", {"weight": -1.0})])
    graph.add_node("alone")
    write(graph, tmp_path / "graph")
    dataset = read(tmp_path / "graph")
    assert list(dataset.names) == list(graph)
    assert weights_by_pair(dataset) == weights_by_pair(graph)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("3\nCarp 1\nCarp 2     1\nCarp 3     2 4\n", ["Carp 1", "Carp 2", "Carp 3"]),
        (
            "3\nLactobacil0 1 2\nBacteroide1 0\n4\nE. coli K12 4 0\n",
            ["Lactobacil", "Bacteroide", "E. coli K1"],
        ),
        (
            "3\nLactobacillus_1 1 2\nLactobacillus_2 4\n77\n",
            ["Lactobacillus_1", "Lactobacillus_2", "77"],
        ),
        ("3\n10 0\n20 1 0\n30 2 4 0\n", ["10", "20", "30"]),
        (
            "        Le Mans Lyon 2\nLyon 2        1       \nSt Malo       2      4\n",
            ["Le Mans", "Lyon 2", "St Malo"],
        ),
        ("    a 1\nb 2   1\nc 3   2\n    b 2\nb 2    \nc 3   4\n", ["a 1", "b 2", "c 3"]),
    ],
)
def test_names_in_phylip_and_in_rs_printouts(save, text, names):
    dataset = read(save(text))
    assert (list(dataset.names), dataset.matrix.tolist()) == (names, [x[:3] for x in MATRIX[:3]])


@pytest.mark.parametrize(
    "text", ['"","x"\n"1",1\n"2",2\n"3",4\n', ",0\n0,1\n1,2\n2,4\n", "x\n1\n2\n4"]
)
def test_a_saved_vector_loses_its_title_and_its_numbering(save, text):
    assert read(save(text), triangle="upper").matrix.tolist() == [x[:3] for x in MATRIX[:3]]


GML = "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ] edge [ source 1 target 2 {} ] {} ]"
GRAPHML = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="k" for="edge" '
    'attr.name="Weight" attr.type="double"><default>2e-3</default></key><graph><node id="1"/>'
    '<node id="2"/><node id="3"/><edge source="1" target="2"/><edge source="3" target="2">'
    '<data key="k">1</data></edge></graph></graphml>'
)


@pytest.mark.parametrize(
    "text",
    [
        GML.format("weight 2e-03", "edge [ source 2 target 3 ]"),
        GML.format('label "2e5" value 2E-3', "edge [ source 2 target 3 value 1 ]"),
        GRAPHML,
        "*Vertices 3\n*Edges\n1 2 2e-3 c Blue\n2 3 c Red\n",
        '% roads\n*Network x\n*vertices 3\n2 "2" .1 .2\n*Arcs\n1 2 .002\n*Arcslist\n3 2\n',
        "*Vertices 3\n*Matrix\n0 .002 0\n.002 0 1\n0 1 0\n",
    ],
)
def test_graph_files_follow_their_specifications(save, text):
    assert weights_by_pair(read(save(text))) == {frozenset("12"): 0.002, frozenset("23"): 1}


def test_a_pace_file_asks_for_the_fewest_edits(save):
    dataset = read(save("c a path, and a lone node\np cep 4 2\n1 2\nc more\n3 2\n"))
    instance = prepare(dataset)
    assert (instance.pairs.weight.tolist(), instance.missing, instance.maximize) == (
        [1, 1],
        -1,
        True,
    )
    partitions = np.array([[0, 0, 0, 1], [0, 0, 1, 2], [0, 1, 2, 3], [0, 0, 0, 0]])
    assert [dataset.edits(labels) for labels in partitions] == [1, 1, 2, 4]


@pytest.mark.parametrize(
    ("text", "distance"),
    [
        (" 7 99\n 3 2 10\n 1 0 0 4\n 2 1 1 5\n 3 9 0 6\n", 1),
        ("3 2\n0 0 10 4\n1 1 10 5\n9 0 10 6\n", np.sqrt(2)),
    ],
)
def test_a_capacitated_file_brings_its_rules(save, text, distance):
    given = {"n_clusters": None, "item_weights": None, "max_size": None}
    dataset, keywords = load(str(save(text)), given)
    assert keywords == {"n_clusters": 2, "item_weights": [4, 5, 6], "max_size": 10}
    assert prepare(dataset).matrix[0].tolist() == [0, distance, 9]
    assert load(str(save(text)), given | {"max_size": 11}).keywords["max_size"] == 11


def test_cplib_and_arrays_load_no_heavy_library(save):
    script = (
        "import sys\n"
        "from cpp_solver.io import preparing, reading, side_files, writing\n"
        "preparing.prepare(reading.read(sys.argv[1]))\n"
        "preparing.prepare([[0, 1], [1, 0]])\n"
        "print(sorted({'pandas', 'scipy', 'networkx', 'openpyxl'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, save("3\n1 2\n3\n")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "[]\n"
