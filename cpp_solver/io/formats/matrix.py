"""Matrices in rows of cells: full or triangular, with names on either side or on none."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.alignment import align, share_names
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.margins import Margins, diagonal_of, without_totals
from cpp_solver.io.formats.numbers import END, is_number, is_value
from cpp_solver.io.formats.totals import SKIPPED_TOTALS
from cpp_solver.io.instance import require_dense_limit
from cpp_solver.io.matrices import complete, fills_lower_half, from_triangle
from cpp_solver.io.names import is_counter, numbered, require_distinct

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
