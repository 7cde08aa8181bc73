"""The names along the sides of a matrix, and the totals along its far sides."""

from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.alignment import share_names
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_number, is_value
from cpp_solver.io.formats.totals import LABEL, ROUNDED_SUM, SAMPLE, is_total, summarises
from cpp_solver.io.names import is_counter, listing

SAMPLE_NAMES = 500


class Margins(NamedTuple):
    """The names above the columns and beside the rows, where there are any."""

    top: list[str] | None
    left: list[str] | None


def margins_of(grid: Grid, header: bool | None = None) -> Margins:
    """Tell names from weights, by their spelling or, where they are numbers, by the shape."""
    if header is None and _starts_with_unused_diagonal(grid):
        return Margins(None, None)
    first_row, first_column, lengths = grid.row(0), grid.column(0), grid.lengths
    height, width = len(grid), grid.width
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
            is_labelled = not is_number(corner) and _are_same_names(left, across)
            has_left = is_labelled or not corner or width > len(first_row) or width == height
            has_left = has_left and (is_full or not corner or share_names(left, first_row))
        else:
            has_left = is_full and width == height + 1
    if not header:
        return Margins(None, left if has_left else None)
    # R gives the column of row names no title.
    is_short = not grid.is_padded and (width > lengths[0] or corner in left)
    has_corner = has_left and not (corner and is_short)
    return Margins(across if has_corner else first_row, left if has_left else None)


def with_names_first(grid: Grid) -> Grid:
    """Where a column repeats the header's names: that column, and then all but those of remarks."""
    titles, body = grid.row(0), grid.part(1)
    if len(titles) == grid.width - 1 and set(body.column(len(titles))) == set(titles):
        titles.append("")  # the names come last, under an empty title
    if not 2 < len(body) < len(titles) == grid.width:
        return grid
    known = set(titles) - {""}
    candidates = (index for index, cell in enumerate(body.row(0)) if cell in known)
    sides = (i for i in candidates if all(body.cell(row, i) in known for row in range(len(body))))
    side = next(sides, None)
    if side is None or not _are_names(names := body.column(side)):
        return grid
    items = set(names)
    extra = [index for index, title in enumerate(titles) if index != side and title not in items]
    remarks = [index for index in extra if not any(map(is_number, body.column(index)))]
    if side == 0 and not remarks:
        return grid
    grid = grid.select_columns([side, *sorted(set(range(len(titles))) - {side, *remarks})])
    return grid.noting(f"not used: {listing(titles[i] for i in remarks)}") if remarks else grid


def without_totals(values: Floats, margins: Margins, totals: bool | None) -> tuple[Floats, Margins]:
    """The matrix without first or last rows and columns of sums or means, as pivot tables have."""
    top, left = margins
    for end, rest in ((-1, slice(-1)), (-1, slice(-1)), (0, slice(1, None))):
        if min(values.shape) < 3 or totals is False:
            break
        if len(values) == values.shape[1] and not (top and left and top[end] != left[end]):
            has_row = has_column = _is_total_item(values, end, (left or top or [""])[end], totals)
        else:  # a name that stands on one side only is no item's
            has_row, has_column = (
                bool(own and own[end] not in (other or own[rest]))
                and summarises(view[end], view[rest], bool(own and LABEL.fullmatch(own[end])))
                for view, own, other in ((values, left, top), (values.T, top, left))
            )
        if has_row:
            values, left = values[rest], left and left[rest]
        if has_column:
            values, top = values[:, rest], top and top[rest]
    return np.ascontiguousarray(values), Margins(top, left)


def _is_total_item(values: Floats, end: int, label: str, totals: bool | None) -> bool:
    """An item's own cell is like the rest of the diagonal. A grand total is not."""
    diagonal, others = np.nan_to_num(values.diagonal()), slice(-1) if end else slice(1, None)
    is_odd = not np.isclose(diagonal[end], diagonal[1], rtol=ROUNDED_SUM)
    is_greatest = (values[end, :SAMPLE] == np.fmax.reduce(values[others, :SAMPLE])).all()
    is_blank = np.isnan(values[end, end]) and not np.isnan(values[1, 1])
    is_called = bool(LABEL.fullmatch(label)) and (is_blank or is_odd)
    adds_up = all(
        summarises(view[end], view[others], is_called or is_blank) for view in (values, values.T)
    )
    place = f"the {'last' if end else 'first'} row" + f" ({label!r})" * bool(label)
    is_suspect = adds_up or is_called or (is_greatest and is_odd)
    return is_suspect and is_total(place, adds_up and (is_called or is_odd), totals)


def diagonal_of(grid: Grid) -> set[str]:
    return {grid.cell(index, index) for index in range(min(len(grid), SAMPLE))}


def _starts_with_unused_diagonal(grid: Grid) -> bool:
    """Whether the corner is a cell of a diagonal without numbers, and no corner between names."""
    corner, *across = grid.row(0)
    if is_number(corner) or not across or not all(map(is_number, across)):
        return False
    if len(grid) < 2 or diagonal_of(grid) != {corner}:
        return False
    if corner or len(set(across)) < len(across) or not all(cell.isdigit() for cell in across):
        return True
    if grid.column(0)[1:] == across and not is_counter(across):
        raise InputError(
            f"{grid.line(0)} may hold weights or the items' numbers. "
            "Say which with --no-header or --header"
        )
    return not any(grid.column(0))


def _are_names(cells: list[str]) -> bool:
    """Whether text prevails. One stray word among numbers is a faulty weight, and no name."""
    cells = cells[:SAMPLE_NAMES]
    words = sum(not is_value(cell) for cell in cells)
    numbers = sum(map(is_number, cells))
    return words > (numbers > 0) and 3 * words > numbers


def _are_distinct(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def _are_same_names(some: list[str], others: list[str]) -> bool:
    """Whether two sides name the same items, but for one that a triangle spares, or a total."""
    shared = len(set(some) & set(others))
    is_shifted = some[:-1] == others[1:] and len(some) > 1
    is_close = shared >= max(len(some), len(others)) - (shared > 2)
    return _are_distinct(some) and (is_close or is_shifted)
