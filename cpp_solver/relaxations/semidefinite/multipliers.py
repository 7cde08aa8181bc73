"""From any reduced costs, the multipliers that give the best bound: their lowest eigenvalues."""

import math

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.budget import Budget
from cpp_solver.model.run import NO_BOUND, Bound
from cpp_solver.relaxations.semidefinite.admm import Admm, Iterate
from cpp_solver.relaxations.semidefinite.bound import SemidefiniteMultipliers, proved_bound
from cpp_solver.relaxations.semidefinite.cone import UNIT_ROUNDOFF
from cpp_solver.relaxations.semidefinite.spectrum import (
    MAX_DECOMPOSED,
    Eigenpairs,
    decomposed,
    refined,
    symmetric,
)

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
