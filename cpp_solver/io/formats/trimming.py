"""Find the table among what people put around it: titles, margins, footnotes and totals."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_number, is_value
from cpp_solver.io.names import listing

MOST_TITLE_ROWS = 20
ROUNDED_SUM = 1e-3  # how far a printed total may be from the sum of the printed numbers
RULE = re.compile(r"[-=_:+ ]*[-=_]{3}[-=_:+ ]*")
TOTAL = re.compile(r"((grand )?totals?|sum|totale|summe|gesamt):?", re.IGNORECASE)


def trim(grid: Grid, may_have_totals: bool = True) -> Grid:
    """The table alone. Each skipped row that holds anything is named in the notes."""
    kept = [index for index, row in enumerate(grid.rows) if not _is_decoration(row)]
    if not kept:
        raise InputError("the file holds no data")
    grid = _without_empty_columns(grid.select_rows(kept))
    lengths = Counter(map(len, grid.rows))
    usual = max(lengths, key=lambda length: (lengths[length], length))
    start, stop = _title_rows(grid, usual), _first_footnote(grid, usual)
    table = grid.part(start, stop) if start < stop else grid
    if may_have_totals and _ends_in_totals(table):
        table = table.part(0, -1)
    if _has_group_titles(table):
        table = table.part(1)
    if _has_units_row(table):
        table = table.select_rows([0, *range(2, len(table.rows))])
    if len(table.rows) == len(grid.rows):
        return grid
    skipped = sorted(set(grid.lines) - set(table.lines))
    note = f"skipped as titles, units, totals or footnotes: line {listing(skipped)}"
    return _without_empty_columns(table.noting(note))


def _is_decoration(row: Sequence[str]) -> bool:
    """A ruled line, a comment, or the hint on the delimiter that Excel takes."""
    if len(row) == 1 and (row[0].startswith("# ") or row[0] in ("#", "sep=", "sep=;", "sep=,")):
        return True
    return bool(RULE.fullmatch(row[-1])) and all(RULE.fullmatch(cell) for cell in row if cell)


def _filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell]


def _without_empty_columns(grid: Grid) -> Grid:
    width = grid.width
    filled = [i for i in range(width) if any(i < len(row) and row[i] for row in grid.rows)]
    return grid if len(filled) == width else grid.select_columns(filled)


def _title_rows(grid: Grid, usual: int) -> int:
    """How many short rows of text stand above the first row of the usual length."""
    rows = grid.rows
    if usual > 2 and list(rows[0]) == [str(len(rows) - 1)] and len(rows[1]) == usual:
        return 1  # the number of items
    if grid.delimiter == " " and (paragraph := _opening_paragraph(grid)):
        return paragraph
    start = next(index for index, row in enumerate(rows) if len(row) >= usual)
    if not 0 < start <= min(MOST_TITLE_ROWS, len(rows) - 2):
        return 0
    # R gives the column of row names no title, so its header is one cell short.
    is_adjacent = grid.lines[start] == grid.lines[start - 1] + 1
    is_data = grid.delimiter == " " or any(map(is_number, rows[start]))
    if len(rows[start - 1]) == usual - 1 and is_data and (is_adjacent or usual > 3):
        start -= 1
    titles = [_filled(row) for row in rows[:start]]
    most_cells = usual if grid.delimiter == " " else max(2, usual // 2)
    if any(is_number(cells[0]) or len(cells) > most_cells for cells in titles):
        return 0
    # Above a row of data, a longer row is more likely a header or an item than a title.
    is_header = not any(map(is_number, rows[start])) or not rows[start][0]
    return start if is_header or all(len(cells) == 1 for cells in titles) or not is_adjacent else 0


def _opening_paragraph(grid: Grid) -> int:
    """How many rows of prose, which splits into any number of words, precede a spaced header."""
    for index in range(1, min(MOST_TITLE_ROWS, len(grid.rows) - 1)):
        above, row, below = grid.rows[index - 1 : index + 2]
        if 2 * sum(map(is_number, above)) >= len(above):
            break
        is_header = not any(map(is_number, row)) and any(map(is_number, below))
        if is_header and grid.lines[index] > grid.lines[index - 1] + 1:
            return index
    return 0


def _first_footnote(grid: Grid, usual: int) -> int:
    """Where the lone texts begin that follow the table after an empty line."""
    stop = len(grid.rows)
    for index in range(len(grid.rows) - 1, 1, -1):
        row = grid.rows[index]
        if usual < 2 or len(row) > 1 or " " not in row[0]:
            break
        if grid.lines[index] > grid.lines[index - 1] + 1:
            stop = index
    return stop


def _has_group_titles(grid: Grid) -> bool:
    """Whether titles that span several columns stand above a complete header."""
    if len(grid.rows) < 4:
        return False
    groups, titles, first = grid.rows[:3]
    is_header = len(titles) == grid.width and not any(map(is_value, titles))
    return (
        "" in groups[1:]
        and is_header
        and not any(map(is_number, groups))
        and any(map(is_number, first))
    )


def _has_units_row(grid: Grid) -> bool:
    """Whether the row below the header has no name, and only words where numbers follow."""
    if len(grid.rows) < 4 or grid.rows[1][0] or any(map(is_number, grid.rows[0])):
        return False
    units = [(unit, cell) for unit, cell in zip(*grid.rows[1:3], strict=False) if unit]
    return bool(units) and all(not is_number(unit) and is_number(cell) for unit, cell in units)


def _ends_in_totals(grid: Grid) -> bool:
    """Whether the last row is called a total and does add up. `Total` may be an item's name."""
    last = grid.rows[-1]
    if not any(TOTAL.fullmatch(cell) and cell not in grid.rows[0] for cell in last[:2]):
        return False
    sums = [_adds_up(grid, index) for index, cell in enumerate(last) if is_number(cell)]
    return bool(sums) and all(sums)


def _adds_up(grid: Grid, column: int) -> bool:
    cells = list(filter(is_number, grid.column(column)))
    *values, total = grid.numbers(cells, lambda _: f"column {column + 1}").tolist()
    # The title of a column may be a number too.
    sums = (sum(values), sum(values[1:]))
    return len(values) > 1 and any(math.isclose(one, total, rel_tol=ROUNDED_SUM) for one in sums)
