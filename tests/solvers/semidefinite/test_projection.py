"""The shortcuts follow the exact projection while its input drifts."""

import numpy as np
import pytest
from scipy.optimize import brentq

from cpp_solver.solvers.semidefinite.admm import SpectralProjection


def exact_projection(matrix, axis, cap, trace):
    basis = np.eye(len(matrix)) if axis is None else np.linalg.svd(axis[:, None])[0][:, 1:]
    values, vectors = np.linalg.eigh(basis.T @ matrix @ basis)
    wanted = np.clip(values.clip(0, cap).sum(), *trace)
    shift = brentq(lambda shift: (values - shift).clip(0, cap).sum() - wanted, -99, 99)
    return basis @ vectors @ np.diag((values - shift).clip(0, cap)) @ vectors.T @ basis.T


@pytest.mark.slow
@pytest.mark.parametrize("with_axis", [False, True])
@pytest.mark.parametrize(
    ("cap", "trace"), [(1.0, (3.0, 3.0)), (1.0, (0.0, 2.0)), (1.0, (40.0, 60.0)), (99, (99, 99))]
)
def test_it_follows_a_drifting_matrix(with_axis, cap, trace):
    rng, n = np.random.default_rng(0), 120
    shift = rng.random(n).astype(np.float32)
    axis = shift / np.linalg.norm(shift) if with_axis else None
    matrix, drift = (each + each.T for each in rng.normal(size=(2, n, n)) / 8)
    projection, out = SpectralProjection(shift, axis, cap, trace), np.zeros((n, n), np.float32)
    first = exact_projection(matrix, axis, cap, trace)
    for step in range(8):
        moved = matrix + 1e-3 * step * drift
        projection.project(np.tril(moved).astype(np.float32), out)
        expected = exact_projection(moved, axis, cap, trace)
        error = np.linalg.norm(out - np.tril(expected + np.outer(shift, shift)))
        assert error <= 1e-4 + 0.25 * np.linalg.norm(expected - first)
