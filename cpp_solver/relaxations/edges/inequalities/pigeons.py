"""Pigeon inequalities: with at most k clusters, some pairs of any k + 1 items are together.

The items of W have the fewest pairs together when they are spread evenly over the k clusters.
"""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import kernel
from cpp_solver.core.random import advance, below, new_seed
from cpp_solver.core.rows import Rows
from cpp_solver.relaxations.edges.inequalities.family import VIOLATION, Family, signed_rows

STARTS_PER_ITEM = 10
MAX_WORK = 20_000_000
MAX_ENTRIES = 500_000


def pigeons(rng: np.random.Generator, max_clusters: int) -> Family:
    def separate(x: Floats) -> Rows:
        n, k = len(x), max_clusters
        starts = 1 + min(STARTS_PER_ITEM * n, MAX_WORK // (n * 2 * k), MAX_ENTRIES // (2 * k * k))
        return signed_rows(*_scattered_sets(x, k, starts, new_seed(rng)))

    return Family("pigeon", separate)


@kernel
def _scattered_sets(x: Floats, k: int, starts: int, seed: int) -> tuple[Ints, Floats]:
    """Grow W by the item least tied to it, until it is violated. Exact on a partition."""
    n = len(x)
    signs, limits = np.zeros((starts, n), np.int64), np.empty(starts, np.float64)
    tie = np.empty(n, np.float64)
    count = 0
    for start in range(starts):
        for item in range(n):
            tie[item], signs[count, item] = 0.0, 0
        inside, needed = 0.0, 0
        for size in range(min(n, 2 * k + 1)):
            seed = advance(seed)
            first = below(seed, n)
            chosen = first
            if size > 1 or start == 0 or signs[count, chosen]:
                for turn in range(n):
                    item = first + turn - (n if first + turn >= n else 0)
                    if tie[item] < tie[chosen]:
                        chosen = item
            inside += tie[chosen]
            needed += size // k  # the next item joins the smallest of k even clusters
            signs[count, chosen], tie[chosen] = 1, np.inf
            for item in range(n):
                tie[item] += x[chosen, item]
            if inside < needed - 10 * VIOLATION:
                limits[count] = -needed
                count += 1
                break
    return signs[:count], limits[:count]
