"""Simulated annealing's schedule, for any kind of move. Temperatures are found by trial."""

import math
from typing import Protocol

import numpy as np

from cpp_solver.core.budget import Budget

FIRST_COOLING = 0.6
MAX_FIRST_STAGES = 30
STAGES = 24
TAIL = (0.75, 0.55, 0.35, 0.15)  # below the cold end little is decided, so it cools fast
QUENCH_SWEEPS = 3
SLOW_TO_COOL = 1000  # items; with more, a quench comes first, in case the time is short


class Walker(Protocol):
    n: int  # steps in a sweep
    stride: int  # steps that fit between two polls

    def walk(self, temperature: float, steps: int, progress: float) -> int:
        """Count the uphill moves taken. `progress` runs from 0 to 1 in an annealing."""


class Thermometer:
    """The share of uphill moves that are taken at each temperature."""

    def __init__(self, walker: Walker, hot: float, sweeps: int, budget: Budget) -> None:
        """Measure it in one quick cooling, which leaves the walker in a local optimum."""
        temperatures, rates = [hot], [1.0]
        while len(rates) <= MAX_FIRST_STAGES and (rates[-1] > 0 or len(rates) < 4):
            temperatures.append(temperatures[-1] * FIRST_COOLING)
            uphill = _walk(walker, temperatures[-1], sweeps, 1.0, budget)
            rates.append(min(rates[-1], uphill / (sweeps * walker.n)))
        quench(walker, budget)
        self.cut_short = not budget.remains()
        self._logs, self._rates = [math.log(t) for t in temperatures[::-1]], rates[::-1]

    def temperature(self, rate: float) -> float:
        return math.exp(np.interp(rate, self._rates, self._logs))

    @property
    def hottest_rate(self) -> float:
        return self._rates[-2]


def anneal(walker: Walker, hot: float, cold: float, sweeps: float, budget: Budget) -> None:
    for stage in range(STAGES):
        progress = stage / (STAGES - 1)
        _walk(walker, hot * (cold / hot) ** progress, sweeps / STAGES, progress, budget)
    for factor in TAIL:
        _walk(walker, cold * factor, sweeps / STAGES, 1.0, budget)
    quench(walker, budget)


def quench(walker: Walker, budget: Budget) -> None:
    _walk(walker, 0.0, QUENCH_SWEEPS, 1.0, budget)


def _walk(walker: Walker, heat: float, sweeps: float, progress: float, budget: Budget) -> int:
    uphill, steps = 0, math.ceil(sweeps * walker.n)
    while steps > 0 and budget.remains():
        uphill += walker.walk(heat, min(steps, walker.stride), progress)
        steps -= walker.stride
    return uphill
