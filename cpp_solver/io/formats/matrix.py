"""Matrices in rows of cells: full or triangular, with names on either side or on none."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.alignment import align, share_names
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_number, is_value
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import complete, from_triangle
from cpp_solver.io.names import is_counter, listing, numbered, require_distinct

SAMPLE_NAMES = 500
DIAGONAL_MARK = re.compile(r"[xX*\\/×]+")


class Margins(NamedTuple):
    """The names above the columns and beside the rows, where there are any."""

    top: list[str] | None
    left: list[str] | None


def find_margins(
    first_row: list[str], first_column: list[str], lengths: list[int], header: bool | None = None
) -> Margins:
    """Tell names from weights, by their spelling or, where they are numbers, by the shape."""
    height, width = len(lengths), max(lengths)
    corner, across, down = first_row[0], first_row[1:], first_column[1:]
    is_full = len(set(lengths[1:])) == 1 and lengths[-1] == width
    if header is None:
        is_labelled = not is_number(corner) and all(across) and all(down) and height > 1
        may_be_pairs = width == 3 and not is_counter(first_row)
        header = (
            _are_names(across)
            or (width == lengths[0] and _are_names(first_row) and not _are_names(down))
            or (is_labelled and (not corner or _are_same_names(down, across)))
            or (is_full and height == width + 1 and _are_distinct(first_row) and not may_be_pairs)
            or (height == width > 2 and lengths[0] < width and _are_same_names(down, first_row))
        )
    left = down if header else first_column
    has_left = _are_names(left)
    if not has_left and _are_distinct(left):
        if header:
            has_left = not corner or width > len(first_row) or width == height
            has_left = has_left and (is_full or not corner or share_names(left, first_row))
        else:
            has_left = is_full and width == height + 1
    if not header:
        return Margins(None, left if has_left else None)
    # R gives the column of row names no title.
    has_corner = has_left and (not corner or not (width > lengths[0] or corner in left))
    return Margins(across if has_corner else first_row, left if has_left else None)


def with_names_first(grid: Grid) -> Grid:
    """Where a column repeats the header's names: that column, and then all but those of remarks."""
    titles, body = list(grid.rows[0]), grid.part(1)
    if len(titles) == grid.width - 1 and set(body.column(len(titles))) == set(titles):
        titles.append("")  # the names come last, under an empty title
    if not 2 < len(body.rows) < len(titles) == grid.width:
        return grid
    known = set(titles)
    repeats = (
        i for i in range(len(titles)) if all(i < len(row) and row[i] in known for row in body.rows)
    )
    side = next(repeats, None)
    if side is None or not _are_names(names := body.column(side)):
        return grid
    others = [index for index in range(len(titles)) if index != side]
    items = set(names)
    remarks = [
        i for i in others if titles[i] not in items and not any(map(is_number, body.column(i)))
    ]
    if side == 0 and not remarks:
        return grid
    grid = grid.select_columns([side, *(index for index in others if index not in remarks)])
    return grid.noting(f"not used: {listing(titles[i] for i in remarks)}") if remarks else grid


def margins_of(grid: Grid, header: bool | None = None) -> Margins:
    if header is None and _starts_with_unused_diagonal(grid):
        return Margins(None, None)
    return find_margins(list(grid.rows[0]), grid.column(0), [len(row) for row in grid.rows], header)


def _starts_with_unused_diagonal(grid: Grid) -> bool:
    """Whether the corner is a cell of a diagonal without numbers, and no corner between names."""
    corner, *across = grid.rows[0]
    if is_number(corner) or not across or not all(map(is_number, across)):
        return False
    if len(grid.rows) < 2 or set(_diagonal(grid.rows)) != {corner}:
        return False
    if corner or len(set(across)) < len(across) or not all(cell.isdigit() for cell in across):
        return True
    if grid.column(0)[1:] == across and not is_counter(across):
        raise InputError(
            f"{grid.line(0)} may hold weights or the items' numbers. "
            "Say which with --no-header or --header"
        )
    return not any(grid.column(0))


def is_matrix(grid: Grid, margins: Margins) -> bool:
    """Whether the rows are shaped like a matrix or a triangle, or named like the columns."""
    top, left = margins
    if top and left and len(top) > 2 and len(left) <= 2 * len(top) and share_names(left, top):
        return True
    if len(grid.rows) > grid.width + 1:
        return False
    rows = _value_rows(grid, margins)
    if not rows or (top and len(top) not in (len(rows), len(rows) + 1)):
        return False
    cells = [cell for row in rows[:3] for cell in row[:100] if not DIAGONAL_MARK.fullmatch(cell)]
    if 3 * sum(not is_value(cell) for cell in cells) > len(cells):
        return False
    # Numbers on one side may be names, or a row or column too many. The diagonal tells.
    if not (top and left) and any(side and all(map(is_number, side)) for side in margins):
        return len(set(_diagonal(rows))) == 1
    lengths = [len(row) for row in rows]
    if top and len(top) > len(rows) and not any(_diagonal(rows)):
        return True  # an upper triangle, whose last row is empty
    is_square = max(lengths) == len(rows) and (not top or len(top) == len(rows))
    return is_square or (_steps(lengths) in ({1}, {-1}) and min(lengths) <= 1)


def read_matrix(grid: Grid, margins: Margins) -> Dataset:
    top, left = margins
    body = grid.part(1) if top is not None else grid
    rows = _value_rows(grid, margins)
    if not rows:
        raise InputError("the file has a header, but no rows below it")
    require_dense_limit(len(rows))
    lengths = [len(row) for row in rows]
    width = len(top) if top else len(rows)
    for index, length in enumerate(lengths):
        if length > width:
            raise InputError(
                f"{body.line(index)} has {length} weights, but there are {width} "
                f"{'names in the header' if top else 'rows'}, so the matrix is not square"
            )
    is_pushed_left = _steps(lengths) == {-1} and lengths[-1] <= 1  # and an upper triangle

    def cells_of(row: int) -> list[str]:
        blanks = [""] * (width - lengths[row])
        cells = [*blanks, *rows[row]] if is_pushed_left else [*rows[row], *blanks]
        if row < width and DIAGONAL_MARK.fullmatch(cells[row]):
            cells[row] = ""
        return cells

    def place(row: int, column: int) -> str:
        return f"{body.line(row)}, column {top[column] if top else column + 1!r}"

    values = grid.number_rows(cells_of, (len(rows), width), place)
    return named_matrix(values, margins, grid.notes)


def named_matrix(values: Floats, margins: Margins, notes: tuple[str, ...] = ()) -> Dataset:
    top, left = margins
    if "" in (top or ()) or "" in (left or ()):
        side, given = ("column", top) if top and "" in top else ("row", left)
        raise InputError(f"{side} {(given or []).index('') + 1} of the matrix has no name")
    names: Sequence[Hashable]
    if top and left:
        values, names = align(values, left, top)
    else:
        if len(values) == values.shape[1] - 1:  # a triangle whose one empty row went unseen
            is_upper = np.isnan(values[-1, 0])
            values = np.pad(
                values, ((0, 1) if is_upper else (1, 0), (0, 0)), constant_values=np.nan
            )
        elif not (top or left):
            values = _with_diagonal(values)
        if len(values) != values.shape[1]:
            raise InputError(
                f"the matrix has {len(values):,} rows and {values.shape[1]:,} columns. "
                "If the rows are points, give a metric (--metric)"
            )
        names = top or left or numbered(len(values))
        require_distinct(names, "items")
    if complete(values, names):
        return Dataset("matrix", names, ("one triangle", *notes), matrix=values, directed=False)
    return Dataset("matrix", names, notes, matrix=values)


def is_bare_list(grid: Grid) -> bool:
    """Whether the file is one row or one column of numbers."""
    cells = grid.rows[0] if len(grid.rows) == 1 else grid.column(0) if grid.width == 1 else []
    return len(cells) > 1 and all(map(is_number, cells))


def read_triangle(grid: Grid, triangle: str | None) -> Dataset:
    """A run of numbers that fills one triangle, however its lines are broken."""
    cells = [(index, cell) for index, row in enumerate(grid.rows) for cell in row if cell]
    if triangle is None:
        raise InputError(
            f"a bare list of {len(cells):,} numbers is ambiguous. If it is half a matrix, say "
            "which half it fills row by row: --triangle upper (SciPy's pdist, R's dist) or "
            "--triangle lower. If it holds points on a line, give a metric (--metric)"
        )
    values = grid.numbers([cell for _, cell in cells], lambda index: grid.line(cells[index][0]))
    matrix = from_triangle(values, triangle)
    names = numbered(len(matrix))
    complete(matrix, names)
    return Dataset("matrix", names, (f"{triangle} triangle", *grid.notes), matrix, directed=False)


def _with_diagonal(values: Floats) -> Floats:
    """A square without names, grown by one item if it is a triangle that lacks its diagonal."""
    diagonal = np.nan_to_num(values.diagonal())
    if len(values) < 2 or not diagonal.any():
        return values
    for half, view, padding in (
        ("lower", values, ((1, 0), (0, 1))),
        ("upper", values.T, ((0, 1), (1, 0))),
    ):
        if all(np.isnan(view[row, row + 1 :]).all() for row in range(len(view))):
            if (diagonal == diagonal[0]).all():
                raise InputError(
                    f"the triangle has {diagonal[0]:.12g} all along its edge, which may or may not "
                    f"be the diagonal. Say --triangle {half}-diagonal if so, or --triangle {half}"
                )
            return np.pad(values, padding, constant_values=np.nan)
    return values


def _value_rows(grid: Grid, margins: Margins) -> Sequence[Sequence[str]]:
    rows = grid.rows if margins.top is None else grid.rows[1:]
    return rows if margins.left is None else [row[1:] for row in rows]


def _diagonal(rows: Sequence[Sequence[str]]) -> list[str]:
    return [row[index] if index < len(row) else "" for index, row in enumerate(rows)]


def _steps(lengths: list[int]) -> set[int]:
    return {later - earlier for earlier, later in zip(lengths, lengths[1:], strict=False)}


def _are_names(cells: list[str]) -> bool:
    """Whether text prevails. One stray word among numbers is a faulty weight, and no name."""
    cells = cells[:SAMPLE_NAMES]
    words = sum(not is_value(cell) for cell in cells)
    numbers = sum(map(is_number, cells))
    return words > (numbers > 0) and 3 * words > numbers


def _are_distinct(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def _are_same_names(some: list[str], others: list[str]) -> bool:
    """Whether two sides name the same items, except that a triangle may spare one on each."""
    is_shifted = some[:-1] == others[1:] and len(some) > 1
    return _are_distinct(some) and (set(some) == set(others) or is_shifted)
