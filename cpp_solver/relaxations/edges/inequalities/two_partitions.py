"""2-partitions: `x(S:T) - x(within S) - x(within T) <= |S|`, for disjoint S and T.

A cluster with a items of S and b of T adds `a - (b - a)(b - a - 1) / 2` to the left side, which
is at most a.
"""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import vector_kernel
from cpp_solver.core.random import advance, below, fraction, new_seed
from cpp_solver.core.rows import Rows
from cpp_solver.relaxations.edges.inequalities.family import Family, signed_rows

MIN_VIOLATION = 0.02
MOVES = 30
TENURE = 4
ITEM_PRICE = 0.02  # an item must add this much violation to be worth its entries
NOISE = 0.1  # varies the searches from one item
MAX_CELLS = 1_500_000  # starts times items in one round


def two_partitions(rng: np.random.Generator, starts_per_item: int) -> Family:
    def separate(x: Floats) -> Rows:
        starts = min(starts_per_item * len(x), MAX_CELLS // len(x))
        signs = _search(x, starts, new_seed(rng))
        return signed_rows(signs, (signs > 0).sum(axis=1).astype(float))

    return Family("2-partition", separate)


@vector_kernel
def _search(x: Floats, starts: int, seed: int) -> Ints:
    """A short tabu search from each start, among the items near it. Signs: S is 1, T is -1."""
    n = len(x)
    found, count = np.zeros((starts, n), np.int64), 0
    near, sign = np.empty(n, np.int64), np.empty(n, np.int64)
    frozen_until, noise = np.empty(n, np.int64), np.empty(n, np.float64)
    field = np.empty(n, np.float64)  # x(item : S) - x(item : T)
    first = below(advance(seed), n)
    for start in range(starts):
        center, size = (first + start) % n, 1
        near[0] = center
        for item in range(n):
            if MIN_VIOLATION < x[center, item] < 1 - MIN_VIOLATION:
                near[size] = item
                size += 1
        if size < 4:
            continue
        seed = advance(seed)
        leaf = 1 + below(seed, size - 1)
        for item in range(n):  # the other members of S are next to the leaves
            if x[center, item] <= MIN_VIOLATION < x[near[leaf], item] and item != center:
                near[size] = item
                size += 1
        for at in range(size):
            seed = advance(seed)
            sign[at], frozen_until[at], noise[at] = 0, 0, NOISE * fraction(seed)
            field[at] = x[center, near[at]] - x[near[leaf], near[at]]
        sign[0], sign[leaf], frozen_until[0], frozen_until[leaf] = 1, -1, MOVES, MOVES
        score, best = x[center, near[leaf]] - 1, MIN_VIOLATION
        for move in range(MOVES):
            chosen, appeal = -1, -np.inf
            for at in range(size):
                if frozen_until[at] <= move:
                    gain = _gain(sign[at], field[at]) + (noise[at] if sign[at] == 0 else 0.0)
                    if gain > appeal:
                        chosen, appeal = at, gain
            if chosen < 0:
                break
            score += _gain(sign[chosen], field[chosen])
            change = -sign[chosen] if sign[chosen] else (1 if field[chosen] < -0.5 else -1)
            sign[chosen] += change
            frozen_until[chosen] = move + TENURE
            for at in range(size):
                field[at] += change * x[near[chosen], near[at]]
            if score > best + 1e-9:
                best = score
                for at in range(size):
                    found[count, near[at]] = sign[at]
        count += best > MIN_VIOLATION
    return found[:count]


@vector_kernel
def _gain(sign: int, field: float) -> float:
    """What the violation, less the items' price, gains if this item enters or leaves."""
    if sign == 0:
        return max(field, -field - 1) - ITEM_PRICE
    return (field + 1 if sign > 0 else -field) + ITEM_PRICE
