"""PHYLIP's distance matrices: n, then a row an item, which may run on over further lines.

A strict name fills ten characters, spaces and all. A relaxed one ends at the first space.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import product

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import complete
from cpp_solver.io.names import require_distinct

STRICT_NAME_LENGTH = 10
# The columns that a row fills: square, and each triangle with its diagonal and without.
SHAPES: tuple[Callable[[int, int], range], ...] = (
    lambda row, n: range(n),
    lambda row, n: range(row + 1),
    lambda row, n: range(row, n),
    lambda row, n: range(row),
    lambda row, n: range(row + 1, n),
)


def read_phylip(text: str) -> Dataset:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or not (count := lines.pop(0)[1].strip()).isdecimal() or len(count) > 18:
        raise InputError("a PHYLIP file starts with the number of items, on a line of its own")
    require_dense_limit(n := int(count))
    if len(lines) < n or not n:
        raise InputError(f"the first line counts {n:,} items, but there are {len(lines):,}")
    reached = [lines[0][0]]
    for is_strict, shape in product((False, True), SHAPES):
        with suppress(ValueError, StopIteration):
            names, matrix = _rows(lines, n, shape, is_strict, reached)
            # In `Chimp 1  0.1`, the 1 is part of the name unless the diagonal is constant.
            if shape is SHAPES[0] or len(set(np.nan_to_num(matrix.diagonal()))) == 1:
                break
    else:
        raise InputError(
            f"line {max(reached)} does not fit a PHYLIP matrix of {n:,} items: each row is a name, "
            "and then the numbers of a square or of a triangle"
        )
    require_distinct(names, "items")
    directed = False if complete(matrix, names) else None
    return Dataset("PHYLIP matrix", names, matrix=matrix, directed=directed)


def _rows(
    lines: list[tuple[int, str]],
    n: int,
    shape: Callable[[int, int], range],
    is_strict: bool,
    reached: list[int],
) -> tuple[list[str], Floats]:
    """Raises `ValueError` or `StopIteration` unless the lines have this shape."""
    names, matrix, unread = [], np.full((n, n), np.nan), iter(lines)
    for row in range(n):
        number, line = next(unread)
        reached.append(number)
        name = line[:STRICT_NAME_LENGTH] if is_strict else line.split()[0]
        names.append(name.strip())
        values, columns = line.partition(name)[2].split(), shape(row, n)
        while len(values) < len(columns):
            values += next(unread)[1].split()
        if len(values) > len(columns) or not names[-1]:
            raise ValueError
        matrix[row, columns.start : columns.stop] = values
    for number, _ in unread:
        reached.append(number)
        raise ValueError
    return names, matrix
