"""The rows that state the rules on sizes."""

from math import comb

import numpy as np

from cpp_solver.core.rows import Rows, edge_numbers, no_rows, uniform_rows
from cpp_solver.model.problem import Problem


def size_rows(problem: Problem) -> Rows:
    """Each item's mates weigh between the bounds, less the item itself."""
    n, size, rules = problem.n, problem.rules.size, problem.rules
    rows = no_rows()
    if n < 2:
        return rows
    items, mates = (index.reshape(n, n - 1) for index in np.nonzero(~np.eye(n, dtype=bool)))
    edges, weight = edge_numbers(items, mates, n), size.astype(float)
    if rules.min_size > size.min():
        rows = rows.joined(uniform_rows(edges, -weight[mates], weight - rules.min_size))
    if rules.max_size < problem.rules.total_size:
        rows = rows.joined(uniform_rows(edges, weight[mates], rules.max_size - weight))
    sizes = rules.fixed_sizes
    if len(set(sizes)) > 1:  # sizes of t or t + 1 alone do not fix the number of clusters
        pairs = sum(comb(each, 2) for each in sizes) - sum(comb(each, 2) for each in size.tolist())
        first, second = np.triu_indices(n, 1)
        sides = np.array([1.0, -1.0])
        both = np.tile(first * n + second, (2, 1))
        rows = rows.joined(
            uniform_rows(both, np.outer(sides, size[first] * size[second]), sides * pairs)
        )
    return rows
