"""A random number generator that a kernel can keep in a register."""

import numpy as np

from cpp_solver.core.jit import IS_INTERPRETED, inner_kernel

WORD = 2**64 - 1 if IS_INTERPRETED else -1  # Python's own integers would grow without end


def new_seed(rng: np.random.Generator) -> int:
    return rng.bit_generator.random_raw() >> 1


@inner_kernel
def advance(seed: int) -> int:
    """Knuth's linear congruential step. Only the high bits are good."""
    return (int(seed) * 6364136223846793005 + 1442695040888963407) & WORD


@inner_kernel
def below(seed: int, limit: int) -> int:
    return (((seed >> 33) & 0x7FFFFFFF) * limit) >> 31


@inner_kernel
def fraction(seed: int) -> float:
    """In (0, 1]."""
    return (((seed >> 33) & 0x7FFFFFFF) + 1) / 2147483648.0
