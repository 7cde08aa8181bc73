"""Guess the factors that make the checker's search quick. It trusts nothing from here."""

from typing import Any

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.solvers.columns.signed_pricer import (
    DISCOUNT_STEP,
    FIRST_SHIFT,
    RANK,
    SETTLING_SWEEPS,
    SWEEPS,
    factorise,
    relax,
    workspace,
)

OUTLIER = 20  # times the median weight


def sum_of_squares(
    gain: Ints, weights: Ints, apart: Flags, free: Ints, memory: Any
) -> tuple[Ints, Floats, int, Any]:
    """As at a node of the signed pricer. The memory is its vectors and discounts."""
    count, sweeps = len(free), SWEEPS * (1 if memory else 3)
    space, scale, scaled, apart, known, vectors, discount = memory or _first_memory(
        weights, apart, free
    )
    at = np.searchsorted(known, free)
    own = scaled[free][:, free]
    for array, part in (
        (space.weights, own),
        (space.discount, discount[at][:, at]),
        (space.least_discount, np.where(apart[free][:, free], -np.inf, 0.0)),
        (space.vectors, vectors[:, at]),
    ):
        array[: len(part), :count], array[: len(part), count:] = part, 0.0
    space.gain[:count] = gain[free] / scale
    relax(space, count, sweeps, DISCOUNT_STEP)
    relax(space, count, SETTLING_SWEEPS, 0.0)
    space.order[:count] = order = space.lengths[:count].argsort()
    shift = FIRST_SHIFT
    while not factorise(space, scaled, free, count, shift) > -np.inf and shift < np.inf:
        shift *= 2.5
    # From spins to zeros and ones.
    spins = np.triu(space.factor[:count, : count + 1]) * np.sqrt(scale)
    factor = 2 * spins
    factor[:, count] = spins[:, count] - spins[:, :count].sum(axis=1)
    vectors, discount = space.vectors[:, :count].copy(), space.discount[:count, :count].copy()
    appeal = (vectors[0] + 0.02) * (1.02 - vectors[0]) * np.abs(own).sum(axis=1) ** 2
    memory = space, scale, scaled, apart, free, vectors, discount
    return free[order], factor.round(), int(free[appeal.argmax()]), memory


def _first_memory(weights: Ints, apart: Flags, free: Ints) -> Any:
    """Take a pair that repels more than all else attracts as apart: its weight would drown all.

    The checker computes what the factor leaves of the true weight, so this is only a guess.
    """
    attraction = -np.minimum(weights, 0).sum(axis=1)
    ceiling = np.minimum(attraction[:, None], attraction)
    typical = np.median(np.abs(weights[weights != 0])) if weights.any() else 0
    is_huge = weights > np.maximum(ceiling, OUTLIER * typical)
    weights = np.where(is_huge, 0, weights)
    scale = float(np.sqrt(np.square(weights, dtype=float).mean())) or 1.0
    vectors = np.random.default_rng(0).normal(0, 0.1, (RANK, len(free)))
    space, discount = workspace(len(weights)), np.zeros((len(free),) * 2)
    return space, scale, weights / scale, apart | is_huge, free, vectors, discount
