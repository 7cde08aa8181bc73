"""Rewrite a binary quadratic cost as a constant plus a sum of squares.

With spins s = 2x - 1 and one more spin fixed at 1, the cost is `constant + s.C.s`. Each spin
squares to 1, so for any y it is also `constant - sum(y) + s.(C + diag(y)).s`. If that matrix has
a Cholesky factor, the last term is a sum of squares. The factor is the whole proof: the search
for a good y, by coordinate descent on a low-rank semidefinite programme, need not be trusted.

Products x[j] * x[k] are never negative, so any multiple of them may be taken off first. For
clusters that hold few of the items, these discounts tighten the bound a great deal.
"""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_part, vector_kernel

RANK = 12  # a multiple of four
LANES = 16  # rows are padded with zeros to a multiple of this, so that loops vectorise whole


class Workspace(NamedTuple):
    """Over the free groups of one node. Single precision where nothing is trusted."""

    weights: Any
    discount: Any
    least_discount: Any  # zero, or no limit for a pair that is apart
    vectors: Any  # rank by groups: (fixed spin + the group's spin) / 2
    gain: Floats
    lengths: Floats  # y
    field: Any
    factor: Floats  # upper triangular, with its rows and columns in `order`
    order: Ints
    free: Ints
    members: Ints  # of the cluster that is being listed
    # While listing, by the number of free groups that have joined:
    joined: Ints  # the last one's row
    used: Floats  # the squares and discounts, if it had stayed out
    rows: Floats  # each row's value if no more join
    owed: Floats  # each group's discounts with those that have


def workspace(n: int) -> Workspace:
    padded = -(-(n + 1) // LANES) * LANES
    return Workspace(
        weights=np.zeros((padded, padded), np.float32),
        discount=np.zeros((padded, padded), np.float32),
        least_discount=np.zeros((padded, padded), np.float32),
        vectors=np.zeros((RANK, padded), np.float32),
        gain=np.zeros(padded),
        lengths=np.zeros(padded),
        field=np.zeros(RANK, np.float32),
        factor=np.zeros((padded, padded)),
        order=np.zeros(padded, np.int64),
        free=np.empty(padded, np.int64),
        members=np.empty(padded, np.int64),
        joined=np.empty(padded, np.int64),
        used=np.empty(padded),
        rows=np.empty((n + 1, n)),
        owed=np.empty((n + 1, n)),
    )


@vector_kernel
def relax(space: Workspace, count: int, sweeps: int, step: float) -> None:
    """Turn each vector against its field, and discount the pairs with negative products."""
    vectors, field, rate = space.vectors, space.field, np.float32(step)
    width = np.uint64(-(-count // LANES) * LANES)
    for _ in range(sweeps):
        for j in range(count):
            weights, discount = space.weights[j], space.discount[j]
            for top in range(0, RANK, 4):
                v0, v1, v2, v3 = vectors[top], vectors[top + 1], vectors[top + 2], vectors[top + 3]
                f0 = f1 = f2 = f3 = np.float32(0)
                for k in range(width):
                    weight = weights[k] - discount[k]
                    f0, f1 = f0 + weight * v0[k], f1 + weight * v1[k]
                    f2, f3 = f2 + weight * v2[k], f3 + weight * v3[k]
                field[top], field[top + 1], field[top + 2], field[top + 3] = f0, f1, f2, f3
            field[0] += space.gain[j]
            square = np.float32(1e-20)
            for axis in range(RANK):
                square += field[axis] * field[axis]
            length = np.sqrt(min(square, np.float32(1e37)))
            space.lengths[j], shrink = length / 4, np.float32(-0.5) / length
            for axis in range(RANK):
                vectors[axis, j] = shrink * field[axis]
            vectors[0, j] += np.float32(0.5)
        for j in range(count if step > 0 else 0):
            discount, least = space.discount[j], space.least_discount[j]
            for top in range(0, RANK, 4):
                v0, v1, v2, v3 = vectors[top], vectors[top + 1], vectors[top + 2], vectors[top + 3]
                f0, f1, f2, f3 = rate * v0[j], rate * v1[j], rate * v2[j], rate * v3[j]
                for k in range(width):
                    discount[k] -= f0 * v0[k] + f1 * v1[k] + f2 * v2[k] + f3 * v3[k]
            for k in range(width):
                discount[k] = max(discount[k], least[k])
            discount[j] = 0


@inner_part
def pair_discount(space: Workspace, j: int, k: int) -> float:
    """One number for each pair, whatever rounding did to the symmetry."""
    return np.float64(space.discount[min(j, k), max(j, k)])


@vector_kernel
def factorise(space: Workspace, weights: Floats, free: Ints, count: int, shift: float) -> float:
    """Return the constant b for which the discounted cost is `b + |factor . spins|²`.

    The fixed spin is the last column. Returns minus infinity if `shift`, which is added to every
    y, is too small for a factor to exist.
    """
    factor, order, constant = space.factor, space.order, 0.0
    for a in range(count):
        j, row, total = order[a], factor[a], 0.0
        exact = weights[free[j]]
        for b in range(count):
            row[b] = (exact[free[order[b]]] - pair_discount(space, j, order[b])) / 8
            total += row[b]
        row[a], row[count] = space.lengths[j] + shift, space.gain[j] / 4 + total
        constant += space.gain[j] / 2 + total - row[a]
    for a in range(count):
        row = factor[a]
        if not row[a] > 0.1 * shift:
            return -np.inf
        scale = 1 / np.sqrt(row[a])
        for b in range(np.uint64(a), np.uint64(count + 1)):
            row[b] *= scale
        constant -= row[count] * row[count]
        for c in range(a + 1, count):
            lower, multiple = factor[c], row[c]
            for b in range(np.uint64(c), np.uint64(count + 1)):
                lower[b] -= multiple * row[b]
    return constant
