"""Triangles: `x[i, j] + x[i, k] - x[j, k] <= 1`. If i is with j and with k, then j is with k."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import kernel
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.core.rows import Rows
from cpp_solver.relaxations.edges.inequalities.family import VIOLATION, Family

MAX_LOOKS = 60_000_000  # pairs of neighbours in one round, which keeps it short at any size


def triangles(rng: np.random.Generator, per_edge: int, most: int) -> Family:
    """At most `most` a round, no edge in more than `per_edge`: a diverse batch."""

    def separate(x: Floats) -> Rows:
        return triangle_rows(_violated(x, per_edge, most, new_seed(rng)), len(x))

    return Family("triangle", separate)


@kernel
def triangle_rows(triples: Ints, n: int) -> Rows:
    """One row for each (i, j, k), with i at the apex."""
    count = len(triples)
    start, limit = np.zeros(count + 1, np.int64), np.empty(count, np.float64)
    edge, coefficient = np.empty(3 * count, np.int64), np.empty(3 * count, np.float64)
    for row in range(count):
        start[row + 1], limit[row] = 3 * row + 3, 1.0
        for side in range(3):
            a, b = triples[row, side // 2], triples[row, min(side + 1, 2)]
            edge[3 * row + side] = min(a, b) * n + max(a, b)
            coefficient[3 * row + side] = 1.0 if side < 2 else -1.0
    return Rows(start, edge, coefficient, limit)


@kernel
def _violated(x: Floats, per_edge: int, most: int, seed: int) -> Ints:
    """Finds one whenever there is one. Only the apex's neighbours in x need be looked at."""
    n = len(x)
    triples = np.empty((most, 3), np.int64)
    uses = np.zeros((n, n), np.int16)
    neighbours = np.empty(n, np.int64)
    found = looks = 0
    first = below(advance(seed), n)
    for turn in range(n):
        i, degree = (first + turn) % n, 0
        for j in range(n):
            if x[i, j] > VIOLATION:  # placed at random, which varies the batch
                seed = advance(seed)
                place = below(seed, degree + 1)
                neighbours[degree] = neighbours[place]
                neighbours[place] = j
                degree += 1
        for position in range(degree):
            j = neighbours[position]
            slack = 1 + VIOLATION - x[i, j]
            for k in neighbours[position + 1 : degree]:
                if x[i, k] - x[j, k] > slack:
                    if uses[i, j] >= per_edge:
                        break
                    if uses[i, k] < per_edge and uses[j, k] < per_edge:
                        for a, b in ((i, j), (i, k), (j, k)):
                            uses[b, a] = uses[a, b] = uses[a, b] + 1
                        triples[found, 0], triples[found, 1], triples[found, 2] = i, j, k
                        found += 1
                        if found == most:
                            return triples
        looks += degree * degree // 2
        if looks > MAX_LOOKS and found:
            break
    return triples[:found]
