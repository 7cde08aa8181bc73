"""Modularity is what networkx says it is, and its maximum is what enumeration finds."""

import networkx as nx
import numpy as np
import pytest

from cpp_solver import InputError
from cpp_solver.networkx import modularity_communities


def partitions(items):
    if not items:
        yield []
        return
    first, *rest = items
    for partition in partitions(rest):
        yield [[first], *partition]
        for index, cluster in enumerate(partition):
            yield [*partition[:index], [first, *cluster], *partition[index + 1 :]]


def random_graph(kind, weights):
    """Six nodes with tuples for names, with loops, parallel edges and a lone node."""
    random = np.random.default_rng(0)
    graph = kind()
    graph.add_node("alone")
    for one, other in [(0, 0), *random.integers(5, size=(10, 2)).tolist()]:
        graph.add_edge(("node", one), ("node", other), strength=random.choice(weights))
    return graph


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize(
    ("weights", "resolution"),
    [([1, 2, 5], 1), ([0.1, 0.25], 1.5), ([np.pi, 1e-3], 1), ([1e12, 3e12 + 1], 2**0.5)],
)
def test_the_optimum_is_the_greatest_modularity(kind, weights, resolution):
    graph = random_graph(kind, weights)

    def modularity(clusters):
        return nx.community.modularity(graph, clusters, "strength", resolution)

    best = pytest.approx(max(map(modularity, partitions(list(graph)))))
    result = modularity_communities(graph, "strength", resolution)
    assert result.status == "optimal"
    assert modularity(result.clusters) == best
    assert [result.objective, result.lower_bound, result.upper_bound] == [best] * 3


def test_progress_and_history_are_in_modularity_too():
    seen = []
    result = modularity_communities(nx.karate_club_graph(), weight=None, on_progress=seen.append)
    assert result.objective == pytest.approx(0.4197896)
    assert seen and result.history
    for progress in (*seen, *result.history):
        assert progress.lower_bound - 1e-12 <= result.objective <= progress.upper_bound + 1e-12


def test_rules_name_the_callers_nodes():
    graph = nx.florentine_families_graph()
    result = modularity_communities(graph, must_link=[("Medici", "Strozzi")])
    assert any({"Medici", "Strozzi"} <= set(cluster) for cluster in result.clusters)
    assert modularity_communities(graph, n_clusters=2, max_size=3).status == "infeasible"


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (nx.empty_graph(3), {}, "not defined"),
        (nx.Graph([(0, 1, {"weight": np.nan})]), {}, "from 0 to 1"),
        (nx.path_graph(3), {"threshold": 1}, "threshold does not apply"),
        (nx.path_graph(3), {"resolution": np.inf}, "resolution"),
        ([[0, 1], [1, 0]], {}, "networkx graph"),
    ],
)
def test_unusable_input_is_refused(graph, options, cause):
    with pytest.raises(InputError, match=cause):
        modularity_communities(graph, **options)
