"""Weights are scaled once, on the way in: to whole numbers if they share a step."""

import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.jit import kernel, vector_kernel

LARGEST_SCALED = 1024.0  # with no step; well above the LP solvers' absolute tolerances
EXACT_SUM = 2.0**51  # whole numbers add up exactly below this
MAX_DECIMAL_STEPS = 1e10  # values with more digits are measurements, not multiples
MAX_DIVISOR = 1000
NOISE = 1e-15  # a few roundings of a double


class Scale(NamedTuple):
    unit: float  # one unit inside, in the user's terms; negative when maximising
    integral: bool


def choose_scale(values: Floats, threshold: float, copies: float, exact: bool) -> Scale:
    """For `values - threshold`, of which an objective adds up at most `copies` of each."""
    smallest, largest, total = _magnitudes(values, threshold)
    if largest == 0:
        return Scale(1.0, exact)
    if exact:
        finest = max(total * copies / EXACT_SUM, min(1.0, largest / MAX_DECIMAL_STEPS))
        if step := _common_step(values, threshold, smallest, finest):
            return Scale(step, True)
    return Scale(2.0 ** math.ceil(math.log2(largest)) / LARGEST_SCALED, False)


def scaled(values: Floats, threshold: float, scale: Scale) -> Floats:
    result = values - threshold
    result /= scale.unit
    return np.rint(result, out=result) if scale.integral else result


@vector_kernel
def _magnitudes(values: Floats, threshold: float) -> tuple[float, float, float]:
    """Of a list, or of a symmetric matrix above its diagonal. Zero is not the smallest."""
    smallest, largest, total = np.inf, 0.0, 0.0
    rows, width = values.shape
    for row in range(rows):
        for column in range(row + 1 if rows > 1 else 0, width):
            value = abs(values[row, column] - threshold)
            smallest = min(smallest, value if value > 0 else np.inf)
            largest = max(largest, value)
            total += value
    return smallest, largest, total


@kernel
def _common_step(values: Floats, threshold: float, smallest: float, finest: float) -> float:
    """A simple fraction of the smallest value, or a power of ten, that divides all; or 0."""
    rows, width = values.shape
    witness = values[0, width - 1]  # the last value that did not fit is likely to fail again
    for attempt in range(1, MAX_DIVISOR + 20):
        step = smallest / attempt
        if attempt > MAX_DIVISOR:
            step = 10.0 ** (math.floor(math.log10(smallest)) + 2.0 + MAX_DIVISOR - attempt)
        fits = step >= finest and _divides(step, witness, threshold)
        for row in range(rows):
            if not fits:
                break
            for column in range(row + 1 if rows > 1 else 0, width):
                if not _divides(step, values[row, column], threshold):
                    fits, witness = False, values[row, column]
                    break
        if fits:
            return step
    return 0.0


@kernel
def _divides(step: float, value: float, threshold: float) -> bool:
    steps = (value - threshold) / step
    return abs(steps - np.rint(steps)) <= min(1e-4, NOISE * (abs(value) + abs(threshold)) / step)
