"""Each group's nearest groups, in one pass over the weights."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_kernel

CHUNK = 64  # entries that are passed over together if none of them is near


@inner_kernel
def find_nearest(weights: Floats, factor: Floats, top: int, near: Ints, kept: Floats) -> None:
    """Fill `near` for the rows from `top` on, by the weights times each column's factor."""
    n, last = len(weights), near.shape[1] - 1
    for at in range(len(near)):
        group, row, nearest = top + at, weights[top + at], near[at]
        for place in range(last + 1):
            kept[place], nearest[place] = np.inf, group
        chunks = -(-n // CHUNK)
        for turn in range(chunks):  # from the group's own on, so that ties do not all go to one
            start = (group // CHUNK + turn) % chunks * CHUNK
            stop, limit, hits = min(n, start + CHUNK), kept[last], 0
            for column in range(np.uint64(start), np.uint64(stop)):
                hits += row[column] * factor[column] < limit
            for other in range(start, stop if hits else 0):
                distance, place = row[other] * factor[other], last
                if distance < kept[last] and other != group:
                    while place > 0 and kept[place - 1] > distance:
                        kept[place], nearest[place] = kept[place - 1], nearest[place - 1]
                        place -= 1
                    kept[place], nearest[place] = distance, other
