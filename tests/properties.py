"""Seeded examples for property-based tests, and the property that every exact method has."""

import os
from contextlib import nullcontext

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

import cpp_solver as cpp
from tests import brute_force
from tests.claims import check
from tests.problems import (
    without_local_search,
)
from tests.switches import switched_off

seeds = st.integers(0, 2**32)


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def is_past_doubles(result, matrix):
    """The search ended with no proof, on weights that span more than four orders of magnitude."""
    sizes = np.unique(np.abs(np.append(matrix, 0)))
    sizes **= 2 if result.options.get("criterion") in ("k-means", "variance") else 1
    return "doubles" in result.message and sizes[-1] > 1e4 * np.diff(sizes).min()


def proves(method, matrix, step, options, unaided=False):
    with (
        without_local_search() if unaided else nullcontext(),
        switched_off(["enumeration of a few items"]),
    ):
        result = cpp.solve(matrix, method=method, **options)
    assert result.status in ("optimal", "infeasible") or is_past_doubles(result, matrix)
    check(result, matrix, step, options, brute_force.optimum(matrix, options))


quickly = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 300)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
