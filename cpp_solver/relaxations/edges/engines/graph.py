"""The seminar's graph builder."""

from itertools import combinations
from typing import Any

from cpp_solver.core.arrays import Flags, Floats, Ints


def complete_graph(weights: Floats, group_of: Ints, apart: Flags) -> Any:
    """The complete networkx graph on 0..n-1. Links set an edge's `lower` and `upper` bounds."""
    import networkx as nx

    weight, group, forbidden = weights.tolist(), group_of.tolist(), apart.tolist()
    graph = nx.empty_graph(len(weight))
    for i, j in combinations(graph, 2):
        lower, upper = int(group[i] == group[j]), int(not forbidden[i][j])
        graph.add_edge(i, j, weight=weight[i][j], lower=lower, upper=upper)
    return graph
