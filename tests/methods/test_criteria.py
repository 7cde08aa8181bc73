"""Branch-and-price agrees with the brute force on every objective, and when it is stopped."""

from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpp_solver as cpp
from tests import brute_force
from tests.claims import check
from tests.methods.test_exact import examples, proves, seeds
from tests.problems import CRITERIA, random_problem, stopping_at_poll, without_local_search

ANCHORED = ("p-median", "radius", "diameter", "split", "dispersion")
OBJECTIVES = [(criterion, 0) for criterion in ANCHORED] + [(criterion, 1) for criterion in CRITERIA]


@pytest.mark.parametrize(("criterion", "worst"), OBJECTIVES)
@examples(20)
@given(seeds, st.booleans())
def test_branch_and_price_proves_it(criterion, worst, seed, unaided):
    proves("branch-and-price", *random_problem(seed, criteria=[criterion], worst=worst), unaided)


@examples(150)
@given(seeds, st.integers(0, 60), st.booleans())
def test_stopped_at_any_poll_the_bounds_still_hold(seed, poll, unaided):
    matrix, step, options = random_problem(seed, criteria=CRITERIA, worst=0.6)
    with stopping_at_poll(poll), without_local_search() if unaided else nullcontext():
        result = cpp.solve(matrix, method="branch-and-price", **options)
    check(result, matrix, step, options, brute_force.optimum(matrix, options))
