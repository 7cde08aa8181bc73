"""Find the table among what people put around it: titles, margins, footnotes and totals."""

import math
import re
from collections import Counter
from dataclasses import replace

from cpp_solver.core.errors import InputError
from cpp_solver.data.grid import Grid
from cpp_solver.data.names import listing
from cpp_solver.data.numbers import is_number

MOST_TITLE_ROWS = 20
RULE = re.compile(r"[-=_:+ ]*[-=_]{3}[-=_:+ ]*")
TOTAL = re.compile(r"((grand )?totals?|sum|totale|summe|gesamt):?", re.IGNORECASE)


def trim(grid: Grid) -> Grid:
    """The table alone. Each skipped row that holds anything is named in the notes."""
    kept = [index for index, row in enumerate(grid.rows) if not _is_decoration(row)]
    if not kept:
        raise InputError("the file holds no data")
    grid = replace(grid, rows=[grid.rows[i] for i in kept], lines=[grid.lines[i] for i in kept])
    grid = _without_empty_columns(grid)
    lengths = Counter(map(len, grid.rows))
    usual = max(lengths, key=lambda length: (lengths[length], length))
    start, stop = _title_rows(grid, usual), _first_footnote(grid, usual)
    table = grid.part(start, stop) if start < stop else grid
    if _ends_in_totals(table):
        table = table.part(0, -1)
    if len(table.rows) == len(grid.rows):
        return grid
    skipped = sorted(set(grid.lines) - set(table.lines))
    note = f"skipped as titles, totals or footnotes: line {listing(skipped)}"
    return _without_empty_columns(replace(table, notes=(*grid.notes, note)))


def _is_decoration(row: list[str]) -> bool:
    """A ruled line, a comment, or the hint on the delimiter that Excel takes."""
    if len(row) == 1 and (row[0].startswith("# ") or row[0] in ("#", "sep=", "sep=;", "sep=,")):
        return True
    return bool(RULE.fullmatch(row[-1])) and all(RULE.fullmatch(cell) for cell in row if cell)


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _without_empty_columns(grid: Grid) -> Grid:
    empty = {
        index
        for index in range(grid.width)
        if not any(index < len(row) and row[index] for row in grid.rows)
    }
    if not empty:
        return grid
    rows = [[cell for index, cell in enumerate(row) if index not in empty] for row in grid.rows]
    return replace(grid, rows=rows)


def _title_rows(grid: Grid, usual: int) -> int:
    """How many short rows of text stand above the first row of the usual length."""
    rows = grid.rows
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


def _ends_in_totals(grid: Grid) -> bool:
    """Whether the last row is called a total and does add up a column. `Total` may be a name."""
    last = grid.rows[-1]
    if not any(TOTAL.fullmatch(cell) for cell in last[:2]):
        return False
    for index, cell in enumerate(last):
        if is_number(cell):
            cells = list(filter(is_number, grid.column(index)))
            *values, total = grid.numbers(cells, lambda _: "in a column with a total")
            # The title of a column may be a number too.
            sums = (math.fsum(values), math.fsum(values[1:]))
            if len(values) > 1 and any(math.isclose(one, total, rel_tol=1e-4) for one in sums):
                return True
    return False
