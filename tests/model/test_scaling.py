"""Weights that share a step become whole numbers."""

import numpy as np
import pytest

from cpp_solver.model.building import choose_scale


@pytest.mark.parametrize("offset", [1e12, 1e13, 1e14, 1e15])
@pytest.mark.parametrize("factor", [2.0**-30, 0.5, 1.0])
def test_a_binary_step_is_found_on_a_huge_offset(offset, factor):
    values = (offset + np.random.default_rng(0).integers(-9, 10, (1, 30))) * factor
    assert choose_scale(values, 0.0, True) == (factor, True)


@pytest.mark.parametrize("offset", [0.0, 1.0, 1e6, 1e12])
def test_the_last_bit_of_a_measurement_is_no_step(offset):
    for seed in range(20):
        values = offset + np.random.default_rng(seed).random((1, 200))
        assert not choose_scale(values, 0.0, True).integral
