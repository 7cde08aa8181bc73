"""Weights are scaled once, on the way in: to whole numbers if they share a step.

The scale follows the ordinary weights. A few huge ones, which stand for "never", must not make
the others look like rounding errors.
"""

import math
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.jit import kernel, vector_kernel
from cpp_solver.core.tolerances import ORDINARY_WEIGHT

MAX_STEPS = 1e18  # in the largest weight, so that single precision can still hold it
# In the smallest weight. With more, the values are measurements and not multiples.
MAX_WHOLE_STEPS, MAX_FRACTIONAL_STEPS = 1e13, 1e10
ALL_WHOLE = 2.0**53  # past this a double is whole, whatever it measures
SAMPLE = 500
NOISE = 1e-15  # a few roundings of a double
DIVISORS = np.arange(1.0, 1001.0)
SPARE_BITS = 2.0 ** np.arange(3, 21)  # which leave from 2**50 steps down to MAX_FRACTIONAL_STEPS
DECADES = 10.0 ** -np.arange(-1, 15)


class Scale(NamedTuple):
    unit: float  # one unit inside, in the user's terms; negative when maximising
    integral: bool


def choose_scale(values: Floats, threshold: float, exact: bool) -> Scale:
    """For `values - threshold`: a list as one row, or a symmetric matrix."""
    smallest, largest = _magnitudes(values, threshold)
    if largest == 0:
        return Scale(1.0, exact)
    unit = largest / ORDINARY_WEIGHT
    if exact:
        if step := _step(values, threshold, smallest, largest):
            return Scale(step, True)
        sample = _sample(values, threshold, smallest)
        unit = max(min(unit, sample[len(sample) // 20]), largest / MAX_STEPS)
    return Scale(2.0 ** math.ceil(math.log2(unit)), False)


def scaled(values: Floats, threshold: float, scale: Scale) -> Floats:
    result = values - threshold
    result /= scale.unit
    return np.rint(result, out=result) if scale.integral else result


def scales_exactly(values: Floats, threshold: float, scale: Scale) -> bool:
    """Whether `scaled` rounds nothing, or only the noise around a whole number of steps."""
    step = abs(scale.unit)
    if scale.integral:
        if max(values.max(), -values.min(), abs(threshold)) <= MAX_WHOLE_STEPS * step:
            return True
        if math.frexp(step)[0] != 0.5 or not _are_multiples(values, threshold, step):
            return False
    return subtracts_exactly(values, threshold)


def subtracts_exactly(values: Floats, amount: float) -> bool:
    """A rounded difference fails to give back at least one of its terms."""
    return amount == 0 or all(
        ((rest := row - amount) + amount == row).all() and (row - rest == amount).all()
        for row in values
    )


def _step(values: Floats, threshold: float, smallest: float, largest: float) -> float:
    """Zero if the weights share none."""
    finest = min(1.0, smallest / MAX_FRACTIONAL_STEPS)
    finest = max(finest, smallest / MAX_WHOLE_STEPS, largest / MAX_STEPS)
    sample = _sample(values, threshold, smallest)
    if largest + abs(threshold) > MAX_WHOLE_STEPS and _are_multiples(values, threshold, 1.0):
        # Here an allowance for noise would swallow a difference of 1.
        if (step := _common_divisor(values, threshold)) >= finest:
            return step
    else:
        decimals = 10.0 ** math.floor(math.log10(smallest)) * DECADES
        for steps in (smallest / DIVISORS, decimals, _steps_between(sample)):
            if step := _first_that_divides(steps[steps >= finest], values, threshold):
                return step
    # Without a common offset, such a step is only the last bit of the largest measurement.
    for step in (1.0, *(_fine_binary_step(sample) if largest < 2 * smallest else ())):
        fits = smallest < ALL_WHOLE * step and largest <= MAX_STEPS * step
        if fits and _are_multiples(values, threshold, step):
            return step
    return 0.0


def _are_multiples(values: Floats, threshold: float, step: float) -> bool:
    """Of a power of two, which takes no allowance for rounding."""
    rows = (row / step for row in values)
    return (threshold / step).is_integer() and all((row == np.rint(row)).all() for row in rows)


def _fine_binary_step(sample: Floats) -> list[float]:
    """The greatest power of two that divides these, if it is too fine to be found by rounding."""
    steps = np.spacing(sample[0]) * SPARE_BITS
    count = int((sample[:, None] % steps == 0).all(axis=0).sum())
    return [float(steps[count - 1])] if 0 < count < len(steps) else []


def _sample(values: Floats, threshold: float, smallest: float) -> Floats:
    """Magnitudes other than zero, in ascending order."""
    places = np.arange(0, values.size, 1 + values.size // SAMPLE)
    if len(values) > 1:
        places = places[places % (len(values) + 1) > 0]  # off the diagonal
    sample = np.abs(values.ravel()[places] - threshold)
    return np.sort(np.append(sample[sample > 0], smallest))


def _steps_between(ascending: Floats) -> Floats:
    """Simple fractions of the least gap, made precise over the spread and then over a value."""
    gaps = np.diff(ascending)
    gaps = gaps[gaps > 8 * NOISE * ascending[1:]]
    if not len(gaps):
        return gaps
    steps = gaps.min() / DIVISORS
    for length in (ascending[-1] - ascending[0], ascending[0]):
        steps = length / np.maximum(1.0, np.rint(length / steps))
    return steps


@vector_kernel
def _magnitudes(values: Floats, threshold: float) -> tuple[float, float]:
    """Of a list, or of a symmetric matrix above its diagonal. Zero is not the smallest."""
    smallest, largest = np.inf, 0.0
    rows, width = values.shape
    for row in range(rows):
        for column in range(row + 1 if rows > 1 else 0, width):
            value = abs(values[row, column] - threshold)
            smallest = min(smallest, value if value > 0 else np.inf)
            largest = max(largest, value)
    return smallest, largest


@kernel
def _common_divisor(values: Floats, threshold: float) -> float:
    """The greatest, by Euclid's algorithm: the remainder of two doubles is exact."""
    divisor = abs(threshold)
    for value in values.flat:
        rest = float(abs(value))
        while divisor > 0 and rest > 0:
            rest, divisor = divisor, rest % divisor
        divisor = max(divisor, rest)
        if divisor == 1:
            break
    return divisor


@kernel
def _first_that_divides(steps: Floats, values: Floats, threshold: float) -> float:
    """Zero if none does."""
    rows, width = values.shape
    witness = values[0, width - 1]  # the last value that did not fit is likely to fail again
    for step in steps:
        fits = _divides(step, witness, threshold)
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
    noise = NOISE * (abs(value) + abs(threshold)) / step
    # Past that many steps a double cannot show a fraction, unless the threshold made the noise.
    return abs(steps - np.rint(steps)) <= (
        noise if abs(steps) > MAX_WHOLE_STEPS else min(1e-4, noise)
    )
