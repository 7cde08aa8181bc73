"""Dives find partitions, and leave the proof as it was."""

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.solvers.columns import branch_and_price
from tests.long_runs import with_short_lists
from tests.problems import distances
from tests.switches import switched_off


@pytest.mark.slow
def test_dives_improve_a_poor_partition_and_lose_no_optimum(monkeypatch):
    gains, dive = [], branch_and_price.dive

    def noted(master, source, root, run):
        before = run.upper
        dive(master, source, root, run)
        gains.append(run.upper < before)

    monkeypatch.setattr(branch_and_price, "dive", noted)
    for seed in range(24):
        matrix = np.rint(100 * distances(np.random.default_rng(seed).random((16, 2))))
        options = {"min_size": 3, "max_size": 5, "initial": np.arange(16) % 4}
        with with_short_lists(), switched_off(["local search", "Gomory cuts"]):
            result = cpp.solve(matrix, method="branch-and-price", **options)
        assert result.status == "optimal"
        assert result.objective == cpp.solve(matrix, method="enumerate", **options).objective
    assert any(gains)
