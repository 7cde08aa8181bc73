"""The seminar's method, where CBC cannot be taken at its word."""

import numpy as np

import cpp_solver as cpp
from tests import brute_force
from tests.claims import check


def test_a_huge_offset_does_not_make_a_problem_infeasible():
    upper = np.zeros((8, 8))
    upper[np.triu_indices(8, 1)] = 1e15 + np.array([
        -8, 9, 2, 3, 1, 8, -5,
        -6, 3, 4, 0, 8, -8,
        7, -1, -6, -6, 7,
        6, 9, -6, 7,
        3, -6, 9,
        9, 9,
        -3,
    ])  # fmt: skip
    matrix, options = upper + upper.T, {"n_clusters": 3, "balanced": True}
    result = cpp.solve(matrix, method="cutting-plane", **options)
    assert result.status == "optimal"
    check(result, matrix, 1.0, options, brute_force.optimum(matrix, options))
