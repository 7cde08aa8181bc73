from itertools import product

import numpy as np
import pytest

from cpp_solver.solvers.semidefinite.admm import decomposed


def test_a_repeated_top_eigenvalue_is_found():
    for n, top in product(range(4, 40), range(1, 60)):
        found = decomposed(np.tril(np.eye(n) * top - 390.625), None, 1)
        assert found.values == pytest.approx([top])
