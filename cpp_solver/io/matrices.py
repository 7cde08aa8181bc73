"""Square matrices of weights: built, checked, matched by name, and made exactly symmetric."""

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.effort import row_blocks
from cpp_solver.core.errors import InputError
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.names import is_counter, require_distinct

# --------------------------------------------------------------------------------------------------
# Square matrices of weights: built from a triangle, checked, and made exactly symmetric.

ROUNDING_NOISE = 1e-8  # the relative difference that two copies of one weight may have
SINGLE_PRECISION_NOISE = 1e-5

COMBINE: dict[str, Callable[[Floats, Floats], Floats]] = {
    "sum": np.add,
    "mean": lambda one, other: one / 2 + other / 2,
    "min": np.minimum,
    "max": np.maximum,
}
HOW_TO_COMBINE = "Say how the two directions combine with --symmetrize sum, mean, min or max"


def triangle_size(n: int, triangle: str) -> int:
    return n * (n + 1) // 2 if triangle.endswith("diagonal") else n * (n - 1) // 2


def from_triangle(values: Floats, triangle: str = "upper") -> Floats:
    """The symmetric matrix whose `triangle` holds these values, row by row."""
    diagonal = int(triangle.endswith("diagonal"))
    n = (1 + math.isqrt(1 + 8 * len(values))) // 2 - diagonal
    if triangle_size(n, triangle) != len(values):
        raise InputError(
            f"{len(values):,} numbers fill no triangle: {n:,} items need "
            f"{triangle_size(n, triangle):,}, and {n + 1:,} need "
            f"{triangle_size(n + 1, triangle):,}. If they are points, give a metric (--metric)"
        )
    require_dense_limit(n)
    matrix = np.empty((n, n))
    used = 0
    for row in range(n):
        start, stop = (0, row + diagonal) if "lower" in triangle else (row + 1 - diagonal, n)
        matrix[row, start:stop] = matrix[start:stop, row] = values[used : used + stop - start]
        used += stop - start
    np.fill_diagonal(matrix, 0.0)
    return matrix


def is_clean(matrix: Floats) -> bool:
    """Whether a square matrix is finite, exactly symmetric and zero on the diagonal."""
    if matrix.diagonal().any():
        return False
    for rows in row_blocks(len(matrix)):
        upper = matrix[rows, rows.start :]
        if not ((upper == matrix[rows.start :, rows].T).all() and np.isfinite(upper).all()):
            return False
    return True


def fills_lower_half(matrix: Floats) -> bool:
    """Whether every cell above the diagonal is blank."""
    return all(np.isnan(matrix[row, row + 1 :]).all() for row in range(len(matrix)))


def complete(matrix: Floats, names: Sequence[Hashable]) -> bool:
    """Zero the diagonal and require finite weights, in place. True if one half had to be filled."""
    np.fill_diagonal(matrix, 0.0)
    half = next(filter(fills_lower_half, (matrix, matrix.T)), None)
    if half is not None:
        _mirror_lower_half(half)
    for rows in row_blocks(len(matrix)):
        _require_finite(matrix, rows, names)
    return half is not None


def make_symmetric(
    matrix: Floats, names: Sequence[Hashable], symmetrize: str | None, was_single: bool = False
) -> tuple[str, ...]:
    """Make the matrix clean, in place, or name the cell that prevents it. Returns notes."""
    if complete(matrix, names):
        require_directions(False, symmetrize)
    for half, view in (("lower", matrix), ("upper", matrix.T)):
        if not (symmetrize or any(view[row, row + 1 :].any() for row in range(len(view)))):
            _mirror_lower_half(view)
            return (f"only the {half} triangle is filled, so it is mirrored",)
    noise = SINGLE_PRECISION_NOISE if was_single else ROUNDING_NOISE
    for rows in row_blocks(len(matrix)):
        if not symmetrize:
            _require_only_noise(matrix, rows, names, noise)
        upper, mirror = matrix[rows, rows.start :], matrix[rows.start :, rows].T
        upper[:] = mirror[:] = COMBINE[symmetrize or "mean"](upper, mirror)
    return ()


def require_directions(directed: bool | None, symmetrize: str | None) -> None:
    if symmetrize and directed is False:
        raise InputError("symmetrize does not apply: these data give each pair a single weight")


def _mirror_lower_half(matrix: Floats) -> None:
    for row in range(len(matrix)):
        matrix[row, row + 1 :] = matrix[row + 1 :, row]


def _cell(names: Sequence[Hashable], row: int, column: int) -> str:
    return f"row {names[row]!r}, column {names[column]!r}"


def _require_finite(matrix: Floats, rows: slice, names: Sequence[Hashable]) -> None:
    for row, column in np.argwhere(~np.isfinite(matrix[rows]))[:1] + (rows.start, 0):
        place = _cell(names, row, column)
        if np.isnan(matrix[row, column]):
            raise InputError(
                f"the weight in {place} is missing (empty or NaN). "
                "Fill it in, or give a pair list and say what a pair is worth with --missing"
            )
        raise InputError(
            f"the weight in {place} is infinite. "
            "To keep two items apart, use cannot_link (--cannot-link)"
        )


def _require_only_noise(
    matrix: Floats, rows: slice, names: Sequence[Hashable], noise: float
) -> None:
    upper, mirror = matrix[rows, rows.start :], matrix[rows.start :, rows].T
    # Noise in a weight near zero comes from cancellation, so is as large as in a typical one.
    size = np.maximum(np.abs(upper), np.median(np.abs(upper) / 2))
    apart = np.abs(upper / 2 - mirror / 2) > noise / 2 * size
    for row, column in np.argwhere(apart)[:1] + rows.start:
        raise InputError(
            f"the matrix is not symmetric: {_cell(names, row, column)} holds "
            f"{matrix[row, column]:.12g}, but {_cell(names, column, row)} holds "
            f"{matrix[column, row]:.12g}. {HOW_TO_COMBINE}. If the rows are points, give a metric "
            "(--metric)" + "; if they are pairs, say --input pairs" * (len(matrix) == 3)
        )


# --------------------------------------------------------------------------------------------------
# Match the rows of a matrix with its columns by name.

Names = Sequence[Hashable]


def loose(name: Hashable) -> str:
    """A name without what retyping changes, or R, which makes `X007` and `New.York` of headers."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"^x(?=\d)|[\W_]", "", text)


def share_names(rows: Names, columns: Names) -> bool:
    """Whether at least half of the names on the shorter side are on the other too."""
    shared = set(rows) if rows == columns else set(map(loose, rows)) & set(map(loose, columns))
    return 2 * len(shared) >= max(1, min(len(rows), len(columns)))


def align(values: Floats, rows: Names, columns: Names) -> tuple[Floats, Names]:
    """The matrix with its columns in the order of its rows, and the names of the items."""
    require_distinct(rows, "rows")
    require_distinct(columns, "columns")
    row_keys, column_keys = _keys(rows, columns)
    if row_keys == column_keys:
        return values, rows
    if set(row_keys) == set(column_keys):
        position = {key: index for index, key in enumerate(column_keys)}
        return values.take([position[key] for key in row_keys], axis=1), rows
    if len(rows) == len(columns):
        # A triangle without its diagonal needs no row for one item and no column for another.
        if row_keys[:-1] == column_keys[1:] and fills_lower_half(values):
            return np.pad(values, ((1, 0), (0, 1)), constant_values=np.nan), [columns[0], *rows]
        if row_keys[1:] == column_keys[:-1] and fills_lower_half(values.T):
            return np.pad(values, ((0, 1), (1, 0)), constant_values=np.nan), [*rows, columns[-1]]
        if is_counter(columns) or is_counter(rows) or set(row_keys).isdisjoint(column_keys):
            return values, columns if is_counter(rows) and not is_counter(columns) else rows
    faults = [
        f"the {side} {name!r} has no {other_side} of that name"
        for side, other_side, names, keys, known in (
            ("row", "column", rows, row_keys, set(column_keys)),
            ("column", "row", columns, column_keys, set(row_keys)),
        )
        for name in [x for x, key in zip(names, keys, strict=True) if key not in known][:1]
    ]
    raise InputError(" and ".join(faults) + ". If the rows are points, give a metric (--metric)")


def _keys(rows: Names, columns: Names) -> tuple[list[Hashable], list[Hashable]]:
    """What to match on: the names themselves, unless only their loose forms can match."""
    if set(rows) != set(columns):
        row_keys: list[Hashable] = [loose(name) for name in rows]
        column_keys: list[Hashable] = [loose(name) for name in columns]
        if len(set(row_keys)) == len(rows) and len(set(column_keys)) == len(columns):
            return row_keys, column_keys
    return list(rows), list(columns)
