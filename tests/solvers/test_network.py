"""Networks that stay sparse: the multilevel search and the cycle relaxation."""

import networkx as nx
import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.networkx import modularity_communities
from cpp_solver.presolve import decomposition
from cpp_solver.solvers import network
from tests import brute_force
from tests.claims import check
from tests.problems import stopping_at_poll, without_local_search


@pytest.fixture
def never_dense(monkeypatch):
    monkeypatch.setattr(decomposition, "SMALL_NETWORK", 1)
    monkeypatch.setattr(network, "MAX_ITEMS", 0)
    monkeypatch.setattr(network, "MAX_COPIED_ITEMS", 0)
    monkeypatch.setattr(network, "PHASES", 3)


@pytest.mark.slow
@pytest.mark.parametrize("missing", [0.0, -1.0, -0.3, "forbid"])
def test_the_bound_holds_and_the_search_finds_the_optimum(missing, never_dense):
    found = 0
    for seed in range(40):
        rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(8, 14, seed=seed)
        for *_, edge in graph.edges(data=True):
            edge["weight"] = rng.normal(1, 2) if seed % 2 else float(rng.integers(-2, 6))
        matrix = nx.to_numpy_array(graph, nonedge=0.0 if missing == "forbid" else missing)
        np.fill_diagonal(matrix, 0)
        rules = [
            {},
            {"max_size": 3},
            {
                "cannot_link": [(0, 1)],
                "must_link": [min(graph.edges)[::-1]][: not graph.has_edge(0, 1)],
            },
        ][seed % 3]
        options = {"maximize": True, "cannot_link": [], **rules}
        whole = cpp.solve(graph, missing=missing, time_limit=np.inf, **options)
        with stopping_at_poll(3 * seed), without_local_search():
            stopped = cpp.solve(graph, missing=missing, time_limit=np.inf, **options)
        options["cannot_link"] += list(nx.non_edges(graph)) * (missing == "forbid")
        optimum = brute_force.optimum(matrix, options)
        for result in (whole, stopped):
            check(result, matrix, 0.0, options, optimum)
        found += whole.objective == pytest.approx(float(optimum))
    assert found >= 38


@pytest.mark.parametrize("directed", [False, True])
def test_modularity_is_bounded_closely_with_no_matrix(directed, request):
    graph = nx.planted_partition_graph(4, 9, 0.6, 0.06, seed=1, directed=directed)
    optimum = modularity_communities(graph).objective
    request.getfixturevalue("never_dense")
    result = modularity_communities(graph, time_limit=np.inf)
    assert result.objective == pytest.approx(optimum)
    assert result.objective == pytest.approx(nx.community.modularity(graph, result.clusters))
    assert optimum - 1e-12 <= result.upper_bound < 1.05 * optimum


def test_one_component_may_have_more_items_than_a_matrix():
    graph = nx.ring_of_cliques(3000, 4)
    result = cpp.solve(graph, maximize=True, missing=-1, time_limit=np.inf, gap=0.02)
    assert result.objective == 3000 * 6 and result.gap <= 0.02


def test_heavy_items_keep_to_max_size_with_no_matrix(never_dense):
    graph, weights = nx.ring_of_cliques(5, 4), [10, 10, 30, 30] * 5
    options = {"maximize": True, "missing": -1, "item_weights": weights, "max_size": 40}
    result = cpp.solve(graph, time_limit=np.inf, **options)
    assert result.objective == 10  # each heavy item with a light one


@pytest.mark.filterwarnings("error")
def test_links_alone_may_hold_a_network_together(never_dense):
    graph = nx.path_graph(6)
    result = cpp.solve(graph, missing=2, must_link=list(graph.edges), time_limit=np.inf)
    assert result.objective == 5 + 10 * 2
