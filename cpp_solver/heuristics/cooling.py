"""The schedule of simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983), for any kind of move.

Temperatures are calibrated by trial.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.core.jit import inner_part
from cpp_solver.core.random import below

CALIBRATION_COOLING = 0.6
MAX_CALIBRATION_STAGES = 30
MAX_CALIBRATION_STEPS = 6000  # in a stage
# Below the cold end little is decided, so a short tail cools on to this share of it.
TAIL_SWEEPS, TAIL_COOLING = 1 / 6, 0.15
QUENCH_SWEEPS = 3
SLOW_TO_COOL = 1000  # items; with more, a quench comes first, in case the time is short
EXPONENTIAL = -np.log((np.arange(1024) + 0.5) / 1024)  # that distribution's quantiles


class Stage(NamedTuple):
    """A stretch of an annealing, which one call of a kernel walks."""

    steps: int
    temperature: float  # at its start
    cooling: float  # the factor for each step
    progress: float  # at its start; it runs from 0 to 1 in an annealing
    pace: float  # the progress in each step


class Walker(Protocol):
    n: int  # steps in a sweep
    stride: int  # steps that fit between two polls

    def walk(self, stage: Stage) -> int:
        """Count the uphill moves taken."""


@inner_part
def tolerated(temperature: float, seed: int) -> float:
    """The greatest rise that Metropolis's rule accepts in this draw."""
    return temperature * EXPONENTIAL[below(seed, len(EXPONENTIAL))]


class Calibration:
    """The share of uphill moves that are taken at each temperature."""

    def __init__(self, walker: Walker, hot: float, sweeps: int, budget: Budget) -> None:
        """Measure it in one quick cooling, which leaves the walker in a local optimum."""
        temperatures, rates, steps = [hot], [1.0], min(sweeps * walker.n, MAX_CALIBRATION_STEPS)
        while len(rates) <= MAX_CALIBRATION_STAGES and (rates[-1] > 0 or len(rates) < 4):
            temperatures.append(temperatures[-1] * CALIBRATION_COOLING)
            uphill = _walk(walker, Stage(steps, temperatures[-1], 1.0, 1.0, 0.0), budget)
            rates.append(min(rates[-1], uphill / steps))
        quench(walker, budget)
        self.cut_short = not budget.remains()
        self._logs, self._rates = [math.log(t) for t in temperatures[::-1]], rates[::-1]

    def temperature(self, share: float) -> float:
        """At which this share is left of the uphill moves that a molten state takes."""
        return math.exp(np.interp(share * self._rates[-2], self._rates, self._logs))


def anneal(walker: Walker, hot: float, cold: float, sweeps: float, budget: Budget) -> None:
    steps = math.ceil(sweeps * walker.n)
    _walk(walker, Stage(steps, hot, (cold / hot) ** (1 / steps), 0.0, 1 / steps), budget)
    steps = math.ceil(TAIL_SWEEPS * steps)
    _walk(walker, Stage(steps, cold, TAIL_COOLING ** (1 / steps), 1.0, 0.0), budget)
    quench(walker, budget)


def quench(walker: Walker, budget: Budget) -> None:
    _walk(walker, Stage(QUENCH_SWEEPS * walker.n, 0.0, 1.0, 1.0, 0.0), budget)


def _walk(walker: Walker, whole: Stage, budget: Budget) -> int:
    uphill = 0
    for done in range(0, whole.steps, walker.stride):
        if not budget.remains():
            break
        part = whole._replace(
            steps=min(whole.steps - done, walker.stride),
            temperature=whole.temperature * whole.cooling**done,
            progress=whole.progress + whole.pace * done,
        )
        uphill += walker.walk(part)
    return uphill
