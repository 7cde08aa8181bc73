"""Forests: with at least k clusters, at most n - k edges of a spanning tree are inside them.

Each such edge joins two parts of a cluster, and so takes one from the n singletons.
"""

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.rows import Rows, edge_numbers, no_rows, uniform_rows
from cpp_solver.relaxations.edges.inequalities.family import VIOLATION, Family, RowForm


def forests(min_clusters: int) -> Family:
    def separate(x: Floats) -> Rows:
        from scipy.sparse.csgraph import minimum_spanning_tree

        n = len(x)
        first, second = minimum_spanning_tree(2 - x).nonzero()
        if x[first, second].sum() <= n - min_clusters + VIOLATION:
            return no_rows()
        edges = edge_numbers(first.astype(np.int64), second.astype(np.int64), n)
        return uniform_rows(edges[None], np.ones(1), np.array([n - min_clusters]))

    return Family("forest", separate, RowForm.FOREST)
