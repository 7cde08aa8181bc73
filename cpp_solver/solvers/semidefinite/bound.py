"""Turn ADMM's rough multipliers into a true bound."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.budget import Budget
from cpp_solver.core.effort import row_blocks
from cpp_solver.model.run import NO_BOUND, Bound
from cpp_solver.solvers.semidefinite.admm import (
    MAX_DECOMPOSED,
    Admm,
    Eigenpairs,
    Iterate,
    decomposed,
    refined,
    symmetric,
)
from cpp_solver.solvers.semidefinite.cone import UNIT_ROUNDOFF, Cone, Inequalities

# --------------------------------------------------------------------------------------------------
# The bound that any multipliers give, with every rounding error taken off.
#
# With D = diag(mass), split the costs as
#
#   cost = priced rows + (row_sums massᵀ + mass row_sumsᵀ) + trace * D - factor factorᵀ + slack + R
#
# and bound each term's product with Z by what the cone says of Z. The remainder R is bounded entry
# by entry. `slack` must be positive semidefinite. A Cholesky factorisation in floating point proves
# that up to an error which Higham (Accuracy and Stability of Numerical Algorithms, chapter 10)
# bounds.

UNDERFLOW = 1e-200  # more than all underflow can add up to


class SemidefiniteMultipliers(NamedTuple):
    """The reason for a bound. `row_sums` and `factor` are zero unless the cone is normalised."""

    cuts: Ints
    prices: Floats  # of the rows that `inequalities` makes of the cone and the cuts; none negative
    row_sums: Floats
    trace: float
    factor: Floats
    slack: Floats


def proved_bound(cone: Cone, rows: Inequalities, multipliers: SemidefiniteMultipliers) -> float:
    """Minus infinity if the multipliers are not as they should be."""
    _, prices, row_sums, trace, factor, slack = multipliers
    n = len(slack)
    if (prices < 0).any() or (not cone.normalised and (row_sums.any() or factor.any())):
        return -math.inf
    if not np.array_equal(slack, slack.T) or lapack.dpotrf(slack.T, clean=False)[1]:
        return -math.inf
    # The factor is exact for a matrix whose entry (g, h) is off by at most this, times the root of
    # slack[g, g] * slack[h, h]. Cauchy-Schwarz bounds the product of those errors with Z.
    factor_error = _error(2 * n + 4)
    # Each term comes with the sum of the magnitudes that went into it.
    terms = [
        (math.fsum((prices * rows.least).tolist()), prices @ np.abs(rows.least)),
        (2 * math.fsum(row_sums.tolist()), 2 * np.abs(row_sums).sum()),
        (min(trace * cone.trace[0], trace * cone.trace[1]), abs(trace) * cone.trace[1]),
    ]
    bound = sum(value - _error(12) * magnitude for value, magnitude in terms)
    bound -= (factor**2 / cone.mass[:, None]).sum() * (1 + _error(n + factor.size + 12))
    bound -= factor_error * (slack.diagonal() / cone.mass).sum() * cone.trace[1]
    bound += cone.floor * (slack.sum(axis=1).sum() - _error(2 * n + 12) * np.abs(slack).sum())
    bound += _least_remainder(cone, rows, multipliers) - UNDERFLOW
    return float(bound) if math.isfinite(bound) else -math.inf


def _least_remainder(cone: Cone, rows: Inequalities, multipliers: SemidefiniteMultipliers) -> float:
    _, prices, row_sums, trace, factor, slack = multipliers
    n, mass = len(slack), cone.mass
    priced = rows.combined(prices, n)
    left, right = (
        np.column_stack([row_sums, mass, -factor]),
        np.column_stack([mass, row_sums, factor]),
    )
    entry_error = _error(left.shape[1] + 8)
    least = magnitude = 0.0
    for block in row_blocks(n):
        remainder = cone.cost[block] - priced[block] - slack[block] - left[block] @ right.T
        doubt = np.abs(cone.cost[block]) + np.abs(priced[block]) + np.abs(slack[block])
        remainder -= entry_error * (doubt + np.abs(left[block]) @ np.abs(right.T))
        diagonal = remainder[:, block].diagonal() - trace * mass[block]
        diagonal -= entry_error * abs(trace) * mass[block]
        diagonal *= np.where(diagonal < 0, cone.highest[block], cone.lowest)
        np.fill_diagonal(remainder[:, block], 0)
        negative = np.where(cone.apart[block], 0, remainder.clip(max=0)).sum(axis=1)
        losses = negative @ cone.highest[block]
        least += diagonal.sum() + losses
        magnitude += np.abs(diagonal).sum() - losses
    # An entry of `priced` is a sum, of as many terms as there are rows that hold its cell.
    terms = np.bincount(rows.cell)[rows.cell] + 2
    sizes = prices[rows.row] * np.abs(rows.coefficient) * cone.highest[rows.cell // n]
    return least - _error(3 * n + 12) * magnitude - _error(2) * float(terms @ sizes)


def _error(operations: int) -> float:
    """Bounds the relative error of so many roundings, and that of computing with it."""
    return 1.01 * operations * UNIT_ROUNDOFF


# --------------------------------------------------------------------------------------------------
# From any reduced costs, the multipliers that give the best bound: their lowest eigenvalues.

REFINEMENTS = 6  # of the tracked vectors, where no decomposition is made
SPARE = 32  # vectors that are refined beside the wanted ones
ATTEMPTS = 8  # each with a wider margin on the eigenvalues
MARGIN_GROWTH = 5


def bound_of(admm: Admm, iterate: Iterate, budget: Budget) -> Bound:
    cone, root = admm.cone, np.sqrt(admm.cone.mass)
    axis = root / np.linalg.norm(root)
    negated = iterate.reduced / root
    negated /= -root[:, None]
    image = -(negated @ axis)
    # In the normalised form, each cluster but the first takes one eigenvalue.
    fewest, most = (round(end) - 1 for end in cone.trace) if cone.normalised else (1, 1)
    values, vectors, margin = _lowest(
        admm, negated, axis if cone.normalised else None, max(most, 1)
    )
    del negated
    level = min(values[-1], max(0.0, values[fewest - 1]) if fewest else 0.0)
    row_sums, factor = np.zeros(len(root)), np.zeros((len(root), 0))
    if cone.normalised:
        row_sums = (image - axis * (axis @ image + level) / 2) * root / np.linalg.norm(root)
        factor = (vectors * np.sqrt((level - values).clip(0)))[:, values < level] * root[:, None]
    left = np.column_stack([row_sums, cone.mass, -factor])
    slack = iterate.reduced - left @ np.column_stack([cone.mass, row_sums, factor]).T
    slack = symmetric(np.tril(slack))
    diagonal = slack.diagonal().copy()
    for _ in range(ATTEMPTS):
        if not budget.remains():
            break
        trace = float(level - margin)
        np.fill_diagonal(slack, diagonal - trace * cone.mass)
        reason = SemidefiniteMultipliers(
            iterate.cuts, iterate.prices, row_sums, trace, factor, slack
        )
        if (value := proved_bound(cone, admm.rows, reason)) > -math.inf:
            return Bound(value, reason)
        margin *= MARGIN_GROWTH
    return NO_BOUND


def _lowest(
    admm: Admm, negated: Floats, axis: Floats | None, count: int
) -> tuple[Floats, Floats, float]:
    """The lowest eigenvalues, their vectors, and a guess at how much lower the true ones are."""
    margin = 16 * UNIT_ROUNDOFF * float(np.linalg.norm(negated)) + 1e-100
    if len(negated) <= MAX_DECOMPOSED:
        values, vectors = decomposed(np.tril(negated), axis, count)
        return -values, vectors, margin
    pairs = Eigenpairs(np.empty(0), admm.projection.tracked[:, : count + SPARE].astype(float))
    for _ in range(REFINEMENTS):
        pairs = refined(negated, axis, pairs.vectors, pairs.vectors.shape[1])
    values, vectors = -pairs.values[:count], pairs.vectors[:, :count]
    residual = negated @ vectors + vectors * values
    if axis is not None:
        residual -= np.outer(axis, axis @ residual)
    return values, vectors, margin + float(np.linalg.norm(residual, axis=0).max()) / 4
