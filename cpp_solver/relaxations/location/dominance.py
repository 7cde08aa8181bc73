"""Which sets of a family lie inside others."""

import numpy as np

from cpp_solver.core.arrays import Bits, Flags, Ints
from cpp_solver.core.bits import pack
from cpp_solver.core.jit import inner_kernel


def containers(sets: Flags) -> Ints:
    """For each row, a maximal row that contains it. Of equal rows, only the first is maximal."""
    order = np.argsort(-np.count_nonzero(sets, axis=1), kind="stable")
    container = np.empty(len(sets), np.int64)
    _find_containers(pack(sets), order, np.empty_like(order), container)
    return container


def maximal(sets: Flags) -> Ints:
    """The rows that are their own containers."""
    return np.flatnonzero(containers(sets) == np.arange(len(sets)))


@inner_kernel
def _find_containers(sets: Bits, order: Ints, found: Ints, container: Ints) -> None:
    """`order` is by falling size, so a set can only lie inside one of those `found` before it."""
    count, words = 0, sets.shape[1]
    for row in order:
        container[row], start = row, 0
        while start < words and sets[row, start] == 0:
            start += 1
        for index in range(count):
            word = start
            while word < words and sets[row, word] & ~sets[found[index], word] == 0:
                word += 1
            if word == words:
                container[row] = found[index]
                break
        if container[row] == row:
            found[count] = row
            count += 1
