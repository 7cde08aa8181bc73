"""Read a matrix from rows of cells, with any labels and totals along its sides."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.find_table import (
    LABEL,
    ROUNDED_SUM,
    SAMPLE,
    SKIPPED_TOTALS,
    is_total,
    summarises,
)
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import END, is_number, is_value
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import align, complete, fills_lower_half, from_triangle, share_names
from cpp_solver.io.names import is_counter, listing, numbered, require_distinct

# --------------------------------------------------------------------------------------------------
# Matrices as programs print them: in brackets, or in blocks of aligned columns as R does.


def without_wrapping(text: str) -> str:
    """The printout with plain names and one line a row. Any other text is returned as it is."""
    if re.match(r"\s*\[\s*\[", text):  # JSON, Python or NumPy
        return "\n".join(re.sub(r"[\s,\[]+", " ", row) for row in text.split("]"))
    if not re.match(r"\n*  ", text):
        return text
    # Each block has an indented header, and then the same rows as the others.
    blocks = [_cells(block) for block in re.split(r"\n+(?= +\S)", text.strip("\n").rstrip())]
    names = [row[0] for row in blocks[0]]
    if names and all([row[0] for row in block] == names for block in blocks):
        rows = (
            [row[0][0], *(x for part in row for x in part[1:])] for row in zip(*blocks, strict=True)
        )
        text = "\n".join(map("\t".join, rows))
    return re.sub(r"\[,?(\d+),?\]", r"\1", text) if text.lstrip().startswith("[,1]") else text


def _cells(block: str) -> list[list[str]]:
    """Cut where a title and a value end together, so that names may hold spaces."""
    header, *lines = block.split("\n")
    last_letters = re.compile(r"\S(?!\S)")
    ends = {found.end() for line in lines for found in last_letters.finditer(line)}
    edges = [found.end() for found in last_letters.finditer(header) if found.end() in ends]
    if not edges or edges[-1] != len(header.rstrip()):
        return []
    rows = [["", *(header[start:stop].strip() for start, stop in pairwise([0, *edges]))]]
    for line in lines:
        name, _, first = line[: edges[0]].ljust(edges[0]).rpartition(" ")
        cells = [first, *(line[start:stop].strip() for start, stop in pairwise(edges))]
        is_cut = any(line[edge : edge + 1].strip() for edge in edges) or line[edges[-1] :].strip()
        if is_cut or not name.strip() or not all(map(is_value, cells)):
            return []
        rows.append([name.strip(), *cells])
    return rows


# --------------------------------------------------------------------------------------------------
# The names along the sides of a matrix, and the totals along its far sides.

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


# --------------------------------------------------------------------------------------------------
# Matrices in rows of cells: full or triangular, with names on either side or on none.

DIAGONAL_MARK = re.compile(r"[xX*\\/×]+|[-–—.?]*")


def is_matrix(grid: Grid, margins: Margins) -> bool:
    """Whether the rows are shaped like a matrix or a triangle, or named like the columns."""
    top, left = margins
    if top and left and len(top) > 2 and len(left) <= 2 * len(top) and share_names(left, top):
        return True
    if len(grid) > grid.width + 1:
        return False
    body = _body(grid, margins)
    if not len(body) or (top and len(top) not in (len(body), len(body) + 1)):
        return False
    cells = [cell for row in range(min(3, len(body))) for cell in body.row(row)[:100]]
    words = sum(not (is_value(cell) or DIAGONAL_MARK.fullmatch(cell)) for cell in cells)
    if 3 * words > len(cells):
        return False
    # Numbers on one side may be names, or a row or column too many. The diagonal tells.
    if not (top and left) and any(side and all(map(is_number, side)) for side in margins):
        return len(diagonal_of(body)) == 1
    if top and len(top) > len(body) and diagonal_of(body) == {""}:
        return True  # an upper triangle, whose last row is empty
    is_square = body.width == len(body) and (not top or len(top) == len(body))
    return is_square or (set(np.diff(body.lengths)) in ({1}, {-1}) and min(body.lengths) <= 1)


def read_matrix(grid: Grid, margins: Margins, totals: bool | None) -> Dataset:
    top, body = margins.top, _body(grid, margins)
    if not len(body):
        raise InputError("the file has a header, but no rows below it")
    require_dense_limit(len(body) - 1)  # one row may hold totals
    width = len(top) if top else len(body)
    is_pushed_left = set(np.diff(body.lengths)) == {-1} and body.lengths[-1] <= 1  # an upper half
    has_marks = not all(map(is_number, diagonal_of(body)))
    rows = list(body.texts)
    for index, length in enumerate(body.lengths):
        if length > width:
            raise InputError(
                f"{body.line(index)} has {length} weights, but there are {width} "
                f"{'names in the header' if top else 'rows'}, so the matrix is not square"
            )
        blanks = END * (width - max(length, 1))
        rows[index] = blanks + rows[index] if is_pushed_left else rows[index] + blanks
        if has_marks and index < width:
            cells = rows[index].split(END, index + 1)
            if DIAGONAL_MARK.fullmatch(cells[index].strip()):
                rows[index] = END.join([*cells[:index], "", *cells[index + 1 :]])

    def place(row: int, column: int) -> str:
        return f"{body.line(row)}, column {top[column] if top else column + 1!r}"

    values = grid.numbers(rows, place)
    kept, margins = without_totals(values, margins, totals)
    notes = (f"{SKIPPED_TOTALS}: the margins",) if kept.size < values.size else ()
    return _named(kept, margins, notes + grid.notes)


def _named(values: Floats, margins: Margins, notes: tuple[str, ...]) -> Dataset:
    top, left = margins
    for side, given in (("column", top), ("row", left)):
        if given and "" in given:
            raise InputError(f"{side} {given.index('') + 1} of the matrix has no name")
    names: Sequence[Hashable]
    if top and left:
        values, names = align(values, left, top)
    else:
        if len(values) == values.shape[1] - 1:  # a triangle whose one empty row went unseen
            rows = (0, 1) if np.isnan(values[-1, 0]) else (1, 0)
            values = np.pad(values, (rows, (0, 0)), constant_values=np.nan)
        elif not (top or left):
            values = _with_diagonal(values)
        if len(values) != values.shape[1]:
            raise InputError(
                f"the matrix has {len(values):,} rows and {values.shape[1]:,} columns. "
                "If the rows are points, give a metric (--metric)"
            )
        names = top or left or numbered(len(values))
        require_distinct(names, "items")
    require_dense_limit(len(names))
    if complete(values, names):
        return Dataset("matrix", names, ("one triangle", *notes), values, directed=False)
    return Dataset("matrix", names, notes, values)


def is_bare_list(grid: Grid) -> bool:
    """Whether the file is one row or one column of numbers."""
    cells = grid.row(0) if len(grid) == 1 else grid.column(0) if grid.width == 1 else []
    return len(cells) > 1 and all(map(is_number, cells))


def read_triangle(grid: Grid, triangle: str | None, header: bool | None) -> Dataset:
    """A run of numbers that fills one triangle, however its lines are broken."""
    if header or (header is None and (not grid.cell(0, 0) or grid.width < 3) and len(grid) > 1):
        is_titled = header or not any(map(is_number, grid.row(0))) or grid.row(0) == ["", "0"]
        grid = grid.part(int(is_titled))
        if is_titled and set(grid.lengths) == {2} and is_counter(grid.column(0)):
            grid = grid.select_columns([1])  # R and pandas number the entries of a vector
    cells = [(row, cell) for row in range(len(grid)) for cell in grid.row(row) if cell]
    if triangle is None or not cells:
        raise InputError(
            f"a bare list of {len(cells):,} numbers is ambiguous. If it is half a matrix, say "
            "which half it fills row by row: --triangle upper (SciPy's pdist, R's dist) or "
            "--triangle lower. If it holds points on a line, give a metric (--metric)"
        )
    text = END.join(cell for _, cell in cells)
    matrix = from_triangle(grid.numbers([text], lambda _, i: grid.line(cells[i][0]))[0], triangle)
    complete(matrix, names := numbered(len(matrix)))
    return Dataset("matrix", names, (f"{triangle} triangle", *grid.notes), matrix, directed=False)


def _with_diagonal(values: Floats) -> Floats:
    """A square without names, grown by one item if it is a triangle that lacks its diagonal."""
    diagonal = np.nan_to_num(values.diagonal())
    for half, view, rows in (("lower", values, (1, 0)), ("upper", values.T, (0, 1))):
        if len(values) > 1 and diagonal.any() and fills_lower_half(view):
            if (diagonal == diagonal[0]).all():
                raise InputError(
                    f"the triangle has {diagonal[0]:.12g} all along its edge, which may or may not "
                    f"be the diagonal. Say --triangle {half}-diagonal if so, or --triangle {half}"
                )
            return np.pad(values, (rows, rows[::-1]), constant_values=np.nan)
    return values


def _body(grid: Grid, margins: Margins) -> Grid:
    """The rows without the names."""
    body = grid.part(int(margins.top is not None))
    if margins.left is None:
        return body
    texts = [text.partition(END)[2] for text in body.texts]
    return replace(body, texts=texts, lengths=[length - 1 for length in body.lengths])
