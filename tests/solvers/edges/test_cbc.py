"""The build of CBC that Apple silicon gets gives the same proofs."""

import cbcbox
import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.portfolio import cutting_plane


@pytest.fixture(autouse=True)
def apple_silicon(monkeypatch):
    path = cbcbox.cbc_bin_path()
    monkeypatch.setattr(cbcbox, "cbc_bin_path", lambda: path)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    assert cutting_plane.cbc_path() == path


def test_the_seminar_runs():
    result = cpp.seminar().result
    assert (result.status, result.objective) == ("optimal", pytest.approx(10.7))


@pytest.mark.parametrize("seed", range(3))
def test_branch_and_bound_agrees_with_enumeration(seed):
    weights = np.random.default_rng(seed).integers(1, 20, 28)
    result = cpp.solve(weights, min_size=3, method="cutting-plane")
    assert result.status == "optimal"
    assert result.objective == cpp.solve(weights, min_size=3, method="enumerate").objective
