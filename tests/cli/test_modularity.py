"""`--modularity` gives a file what networkx gives the same graph."""

from itertools import compress, product

import networkx as nx
import pytest

from cpp_solver.networkx import modularity_communities
from tests.conftest import strict_json


def network(kind):
    graph = kind()
    edges = ["ab3", "bc1", "ca2", "cd1", "de2", "ef4", "fd1", "aa2", *["ba1"] * graph.is_directed()]
    graph.add_weighted_edges_from((tail, head, int(weight)) for tail, head, weight in edges)
    return graph


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "file", "write"),
    [
        (nx.Graph, "a.graphml", nx.write_graphml),
        (nx.DiGraph, "a.graphml", nx.write_graphml),
        (nx.Graph, "a.txt", nx.write_weighted_edgelist),
        (nx.Graph, "a.csv", lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path)),
    ],
)
def test_a_file_has_the_modularity_of_its_graph(command, kind, file, write):
    graph = network(kind)
    if file.endswith(".csv"):  # a matrix has no loops
        graph.remove_edge("a", "a")
    write(graph, file)
    line = f"solve {file} --modularity --resolution 1.5 --max-size 3 --json --report page.html"
    result = strict_json(command(line).stdout)
    best = modularity_communities(graph, resolution=1.5, max_size=3).objective
    assert result["objective"] == pytest.approx(best)
    assert nx.community.modularity(graph, result["clusters"], resolution=1.5) == pytest.approx(best)
    assert best - 1e-9 <= result["statistics"]["root_bound"] < 1
    assert "modularity at resolution 1.5" in result["question"]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_the_several_best_are_those_of_all_partitions(command, kind):
    nx.write_graphml(graph := network(kind), "a.graphml")
    line = "solve a.graphml --modularity --resolution 1.5 --best 6 --json -o best.csv"
    results = strict_json(command(line).stdout)
    nodes = list(graph)
    every = {
        frozenset(frozenset(compress(nodes, [each == c for each in labels])) for c in labels)
        for labels in product(*(range(item + 1) for item in range(len(nodes))))
    }
    values = sorted(nx.community.modularity(graph, each, resolution=1.5) for each in every)
    assert [result["objective"] for result in results] == pytest.approx(values[:-7:-1])
    assert {result["status"] for result in results} == {"optimal"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("matrix.csv --resolution 2", "only to --modularity"),
        ("matrix.csv --modularity --minimize", "maximize does not apply"),
        ("matrix.csv --modularity --certificate proof.json", "no certificate covers"),
        ("points.csv --modularity", "needs a networkx graph or a network file"),
    ],
)
def test_what_modularity_cannot_take_is_refused(command, line, message):
    done = command(f"solve {line}")
    assert done.exit_code == 2 and message in done.stderr
