"""A weighted quantile, for the kernels that price a capacity."""

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.jit import inner_part


@inner_part
def quantile(keys: Floats, counts: Ints, length: int, target: int) -> float:
    """The lowest key up to which the counts reach `target`, or infinity. Spoils both arrays."""
    answer = np.inf
    while length > 0:
        pivot, reached = keys[length // 2], 0
        for index in range(length):
            reached += counts[index] * (keys[index] <= pivot)
        enough = reached >= target
        if enough:
            answer = pivot
        else:
            target -= reached
        kept = 0
        for index in range(length):
            key = keys[index]
            keys[kept], counts[kept] = key, counts[index]
            kept += key < pivot if enough else key > pivot
        length = kept
    return answer
