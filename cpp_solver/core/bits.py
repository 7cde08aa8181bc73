"""Sets of items as rows of 64-bit words: item i is bit `i % 64` of word `i // 64`."""

from typing import Any

import numpy as np
from numba import types

from cpp_solver.core.arrays import Bits, Flags, Ints
from cpp_solver.core.jit import inner_kernel, instruction


@inner_kernel
def words_for(n: int) -> int:
    return (n + 63) // 64


def pack(flags: Flags) -> Bits:
    """One row of bits for each row of flags."""
    count, n = flags.shape
    octets = np.zeros((count, 8 * -(-n // 64)), np.uint8)
    octets[:, : -(-n // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return octets.view(np.uint64)


def unpack(rows: Bits, n: int) -> Flags:
    return np.unpackbits(rows.view(np.uint8), axis=1, count=n, bitorder="little").view(np.bool_)


@instruction(lambda word: (int(word) & -int(word)).bit_length() - 1)
def lowest_bit(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), emit


@inner_kernel
def add_bit(row: Bits, item: int) -> None:
    row[item >> 6] |= np.uint64(1) << np.uint64(item & 63)


@inner_kernel
def has_bit(row: Bits, item: int) -> bool:
    return (row[item >> 6] >> np.uint64(item & 63)) & np.uint64(1) != 0


@inner_kernel
def list_bits(row: Bits, members: Ints) -> int:
    """Write the items to `members`, in ascending order, and count them."""
    count = 0
    for index in range(len(row)):
        word = row[index]
        while word:
            members[count] = 64 * index + lowest_bit(word)
            count += 1
            word &= word - np.uint64(1)
    return count
