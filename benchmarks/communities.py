"""Modularity on large networks, beside the best of Leiden's restarts in the same time."""

import time

import networkx as nx
import numpy as np

from benchmarks.measuring import Call, measure
from benchmarks.proofs import heading, ours, row

SECONDS = (1, 10)


def leiden(graph, time_limit):
    """Each restart runs until it is stable. One that ends late counts only if it is the first."""
    import igraph
    import leidenalg

    network, deadline = igraph.Graph.from_networkx(graph), time.perf_counter() + time_limit
    values, kind = [], leidenalg.ModularityVertexPartition
    while True:
        value = leidenalg.find_partition(
            network, kind, n_iterations=-1, seed=len(values)
        ).modularity
        if time.perf_counter() > deadline:
            return max(values or [value])
        values.append(value)


def modularity(graph, time_limit):
    return ours(graph, time_limit=time_limit).objective


def networks(seed):
    yield "scale-free, 1,000", nx.powerlaw_cluster_graph(1000, 3, 0.5, seed)
    yield "planted, 5,000", nx.planted_partition_graph(100, 50, 0.1, 0.0006, seed)
    yield "scale-free, 40,000", nx.powerlaw_cluster_graph(40_000, 3, 0.5, seed)


def communities(folder, seed, peer_limit):
    heading("nodes", "limit (s)", "ours", "seconds", "MB", "`leidenalg`", "its seconds", "its MB")
    small = nx.powerlaw_cluster_graph(2500, 2, 0.5, 0)
    for name, given in networks(seed):
        graph = nx.empty_graph(len(given))
        graph.add_edges_from(
            np.random.default_rng(seed).permutation(len(given))[given.edges].tolist()
        )
        for limit in SECONDS:
            cells = []
            for function in (modularity, leiden):
                warm_up = Call(function, small, {"time_limit": 0.5})
                run = measure(Call(function, graph, {"time_limit": limit}), [warm_up], 300)
                cells += [f"{run.answer:.5f}", f"{run.seconds:.1f}", f"{run.megabytes:.0f}"]
            row(name, limit, *cells)


SUITES = {"communities": communities}
