"""Subgradient steps with momentum, after the volume algorithm (Barahona and Anbil, 2000).

A relaxation's kernel calls `step_ahead`, works out its bound and subgradient at the trial prices,
and calls `take_stock`. The steps go on from the trial, even a worse one: from the best prices they
would stall at a kink.
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.jit import inner_part

# The step, as a share of what would reach the target: at most, and at least.
LONGEST_STEP, SHORTEST_STEP = 2.0, 1e-4


class Pace(NamedTuple):
    first_step: float
    growth: float  # of the step, after a success
    shrinkage: float  # and after a failure
    newest: float  # the newest subgradient's share of the direction


class Climb(NamedTuple):
    pace: Pace
    prices: Floats  # the best so far
    trial: Floats
    floor: float  # under every price
    ceiling: Floats  # over each
    subgradient: Floats
    direction: Floats


class Height(NamedTuple):
    value: float  # the bound at the best prices
    step: float


def start_climb(prices: Floats, pace: Pace, floor: float = 0.0) -> tuple[Climb, Height]:
    ceiling, subgradient, direction = np.zeros((3, len(prices)))
    climb = Climb(pace, prices.copy(), prices.copy(), floor, ceiling, subgradient, direction)
    return climb, Height(-np.inf, pace.first_step)


@inner_part
def step_ahead(climb: Climb, height: Height, target: float) -> None:
    """Move the trial prices, and set the subgradient to what it is if nothing is served."""
    norm = 0.0
    for item in range(len(climb.trial)):
        norm += climb.direction[item] ** 2
    length = height.step * (target - height.value) / norm if norm > 0 else 0.0
    for item in range(len(climb.trial)):
        price = climb.trial[item] + length * climb.direction[item]
        climb.trial[item] = min(max(price, climb.floor), climb.ceiling[item])
        climb.subgradient[item] = 1.0


@inner_part
def take_stock(climb: Climb, height: Height, reached: float) -> Height:
    newest = climb.pace.newest if height.value > -np.inf else 1.0
    for item in range(len(climb.trial)):
        climb.direction[item] += newest * (climb.subgradient[item] - climb.direction[item])
    if reached <= height.value:
        return Height(height.value, max(height.step * climb.pace.shrinkage, SHORTEST_STEP))
    for item in range(len(climb.trial)):
        climb.prices[item] = climb.trial[item]
    return Height(reached, min(height.step * climb.pace.growth, LONGEST_STEP))
