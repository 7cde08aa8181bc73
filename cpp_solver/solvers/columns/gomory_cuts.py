"""Gomory's subadditive cuts, for the LP on clusters: the clusters' shares of a set W add up to W.

Let W weigh q more than a multiple of m, and give a cluster whose share of W leaves the remainder
r the coefficient `min(r / q, (m - r) / (m - q))`. That function is subadditive modulo m and is 1
at q, so a partition's coefficients add up to at least 1. With m the least size, this implies the
flower and rank-1 cuts on W. With m = 2 and three items, it is the subset-row cut
(Jepsen, Petersen, Spoorendonk and Pisinger, 2008).
"""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Flags, Floats, Ints
from cpp_solver.core.jit import inner_kernel, kernel
from cpp_solver.core.random import advance, fraction, new_seed

MIN_VIOLATION = 0.03
MAX_STARTS = 150
NOISE = 0.3
SMALL_SET = 7


class Cuts(NamedTuple):
    """Cut c says that the clusters' `coefficient[c, share of W]` add up to `least[c]` or more."""

    inside: Flags  # cuts by items: W
    coefficient: Floats
    least: Floats
    modulus: Ints

    def __bool__(self) -> bool:
        return len(self.least) > 0

    def select(self, which: Flags | Ints) -> "Cuts":
        return Cuts._make(field[which] for field in self)

    def joined(self, other: "Cuts") -> "Cuts":
        return Cuts._make(map(np.concatenate, zip(self, other, strict=True)))

    def of_clusters(self, members: Flags, size: Ints) -> Floats:
        """Clusters by cuts: the coefficients."""
        shares = members.astype(np.float32) @ (self.inside * size).astype(np.float32).T
        return self.coefficient[np.arange(len(self.least)), shares.astype(np.int64)]


def no_cuts(n: int, max_size: int) -> Cuts:
    return Cuts(
        np.empty((0, n), np.bool_), np.empty((0, max_size + 1)), np.empty(0), np.empty(0, np.int64)
    )


def gomory_cuts(inside: Flags, moduli: Ints, size: Ints, max_size: int) -> Cuts:
    weight, share, m = (inside @ size)[:, None], np.arange(max_size + 1), moduli[:, None]
    q = weight % m
    coefficient = np.minimum(share % m / q, (m - share % m) / (m - q))
    # For a small W most clusters have a small share. Adding the items' rows makes those zero.
    tilt = np.where(weight <= np.minimum(SMALL_SET, 2 * m + 1), 1 / q, 0.0)
    coefficient = np.where(share <= weight, coefficient - tilt * share, 0.0)
    coefficient[np.abs(coefficient) < 1e-12] = 0.0
    return Cuts(inside, coefficient, np.ones(len(inside)) - (tilt * weight)[:, 0], moduli)


def separate(
    members: Flags,
    values: Floats,
    size: Ints,
    min_size: int,
    max_size: int,
    most: int,
    rng: np.random.Generator,
) -> Cuts:
    """The most violated cuts that are unlike each other, for these clusters at these values."""
    fractional = values < 1 - 1e-6
    members, values = members[fractional], values[fractional]
    item, column = members.T.nonzero()
    start, column = np.searchsorted(item, np.arange(len(size) + 1)), column.copy()
    found = [(2, *_triples(members, values, size, 20 * most))]
    for modulus in sorted({2, 3, min(min_size, max_size)} - {1}):
        longest = 10 * modulus if modulus == min_size else 2 * modulus + 1
        starts = rng.permutation(np.unique(item))[:MAX_STARTS]
        found.append(
            (modulus, *_grown(start, column, values, size, modulus, longest, starts, new_seed(rng)))
        )
    moduli = np.concatenate([np.full(len(sets), modulus) for modulus, sets, _ in found])
    inside = np.concatenate([sets for _, sets, _ in found])
    violation = np.concatenate([violation for _, _, violation in found])
    chosen = _diverse(inside, np.argsort(-violation, kind="stable"), most)
    return gomory_cuts(inside[chosen], moduli[chosen], size, max_size)


@kernel
def _diverse(inside: Flags, order: Ints, most: int) -> Ints:
    """Take sets in order, but none that is nearly one already taken or has an overused item."""
    chosen, uses, count = np.empty(most, np.int64), np.zeros(inside.shape[1], np.int64), 0
    for candidate in order:
        row, fresh = inside[candidate], count < most
        for item in range(len(row)):
            fresh &= not (row[item] and uses[item] >= 3 + 4 * most // len(row))
        for other in chosen[: count if fresh else 0]:
            common = either = 0
            for item in range(len(row)):
                common += row[item] & inside[other, item]
                either += row[item] | inside[other, item]
            fresh &= common < 0.85 * either
        if fresh:
            chosen[count], count = candidate, count + 1
            for item in range(len(row)):
                uses[item] += row[item]
    return chosen[:count]


def _triples(members: Flags, values: Floats, size: Ints, most: int) -> tuple[Flags, Floats]:
    """At most one cluster holds two of any three items."""
    items = np.flatnonzero(members.any(axis=0) & (size % 2 == 1))[:400]
    holds = np.ascontiguousarray(members[:, items].T)
    triples, violation = _violated_triples(holds, values, (holds * values) @ holds.T)
    best = np.argsort(-violation, kind="stable")[:most]
    inside = np.zeros((len(best), len(size)), np.bool_)
    inside[np.arange(len(best))[:, None], items[triples[best]]] = True
    return inside, violation[best]


@kernel
def _violated_triples(holds: Flags, values: Floats, x: Floats) -> tuple[Ints, Floats]:
    n, count = len(x), 0
    triples, violation = np.empty((n * n, 3), np.int64), np.empty(n * n, np.float64)
    for i in range(n):
        for j in range(i if count < n * n - n else 0):
            best = MIN_VIOLATION
            for k in range(j if 0 < x[i, j] < 1 - MIN_VIOLATION else 0):
                excess = x[i, j] + x[i, k] + x[j, k] - 1
                if excess > best:
                    for column, value in enumerate(values):
                        excess -= (
                            2 * value * (holds[i, column] & holds[j, column] & holds[k, column])
                        )
                    if excess > best:
                        best = violation[count] = excess
                        triples[count, 0], triples[count, 1], triples[count, 2] = i, j, k
            count += best > MIN_VIOLATION
    return triples[:count], violation[:count]


@inner_kernel
def _coefficient(remainder: int, q: int, m: int) -> float:
    return min(remainder / q, (m - remainder) / (m - q))


@kernel
def _grown(
    start: Ints,
    column: Ints,
    values: Floats,
    size: Ints,
    m: int,
    longest: int,
    starts: Ints,
    seed: int,
) -> tuple[Flags, Floats]:
    """Grow W from each start by the item that least cuts the clusters, and keep its best stage.

    Item i is in the clusters `column[start[i]:start[i + 1]]`.
    """
    n, count = len(size), 0
    sets, violation = np.zeros((len(starts), n), np.bool_), np.empty(len(starts), np.float64)
    share, path = np.empty(len(values), np.int64), np.empty(longest, np.int64)
    mass, taken = np.empty(m, np.float64), np.empty(n, np.bool_)  # mass: of each remainder
    for first in starts:
        share[:], mass[:], taken[:] = 0, 0.0, False
        best, best_length, best_last, weight, chosen = MIN_VIOLATION, 0, 0, 0, first
        for length in range(1, longest):
            path[length - 1], taken[chosen], weight = chosen, True, weight + size[chosen]
            for c in column[start[chosen] : start[chosen + 1]]:
                mass[share[c] % m] -= values[c]
                share[c] += size[chosen]
                mass[share[c] % m] += values[c]
            chosen, least = -1, np.inf
            for item in range(n):
                touches = False
                for c in column[start[item] : start[item + 1]]:
                    touches |= share[c] > 0
                if taken[item] or not touches:
                    continue
                q, seed = (weight + size[item]) % m, advance(seed)
                left, cutting = 0.0, NOISE * fraction(seed)
                for remainder in range(1, m if q else 0):
                    left += mass[remainder] * _coefficient(remainder, q, m)
                for c in column[start[item] : start[item + 1]]:
                    old, new = share[c] % m, (share[c] + size[item]) % m
                    cutting += values[c] * (new * (m - new) - old * (m - old))
                    if q:
                        left += values[c] * (_coefficient(new, q, m) - _coefficient(old, q, m))
                violated = (1 - left) * min(q, m - q) / (m // 2) if q else 0.0
                if violated > best + 1e-6:
                    best, best_length, best_last = violated, length, item
                if cutting < least:
                    chosen, least = item, cutting
            if chosen < 0:
                break
        if best_length:
            for item in path[:best_length]:
                sets[count, item] = True
            sets[count, best_last], violation[count], count = True, best, count + 1
    return sets[:count], violation[:count]
