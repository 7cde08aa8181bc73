"""The bound holds for any multipliers, in exact arithmetic."""

import math

import numpy as np
import pytest

from cpp_solver.solvers.semidefinite.bound import SemidefiniteMultipliers, proved_bound
from cpp_solver.solvers.semidefinite.branch_and_bound import SemidefiniteRelaxation
from cpp_solver.solvers.semidefinite.cone import inequalities
from tests.runs import new_run
from tests.solvers.semidefinite.samples import Sample


def bounds_reported(sample, polls):
    """With no partition in the pool, so that no cutoff trims a bound."""
    run, found = new_run(sample.problem, polls), []
    run.offer = lambda labels: False
    run.raise_lower = lambda value, reason: found.append((value, reason))
    SemidefiniteRelaxation(sample.problem).bound(sample.subproblem, run)
    return [bound for bound in found if isinstance(bound[1], SemidefiniteMultipliers)]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(120))
def test_a_bound_is_true_and_stays_so_when_its_multipliers_are_disturbed(seed):
    sample, rng = Sample(seed), np.random.default_rng(seed)
    found, optimum = bounds_reported(sample, 200), min(sample.values)
    assert found and all(value <= optimum for value, _ in found)
    value, reason = found[-1]
    rows = inequalities(sample.cone, reason.cuts)
    assert proved_bound(sample.cone, rows, reason) == value
    for noise in (1e-15, 1e-9, 1e-3, 1.0):
        for field in ("prices", "row_sums", "trace", "factor", "slack"):
            old = getattr(reason, field)
            new = old * (1 + noise * rng.normal(size=np.shape(old)))
            new = (new + new.T) / 2 if field == "slack" else new
            assert proved_bound(sample.cone, rows, reason._replace(**{field: new})) <= optimum


def test_most_small_roots_are_tight():
    tight = 0
    for seed in range(40):
        sample = Sample(seed)
        best = max(value for value, _ in bounds_reported(sample, 300))
        tight += min(sample.values) - best <= 1e-5 * sample.problem.largest_weight
    assert tight >= 30


def test_multipliers_of_the_wrong_sign_give_no_bound():
    sample = Sample(0)
    _, reason = bounds_reported(sample, 40)[0]
    reason = reason._replace(cuts=np.array([[1, -2]]), prices=np.append(reason.prices, 0.0))
    rows = inequalities(sample.cone, reason.cuts)
    assert proved_bound(sample.cone, rows, reason) > -math.inf
    lowest = np.linalg.eigvalsh(reason.slack)[0] + 1e-9 * np.abs(reason.slack).max()
    for wrong in (
        {"prices": reason.prices - 1},
        {"slack": reason.slack - lowest * np.eye(len(reason.slack))},
        {"slack": np.tril(reason.slack)},
        {"trace": math.nan},
    ):
        assert proved_bound(sample.cone, rows, reason._replace(**wrong)) == -math.inf
