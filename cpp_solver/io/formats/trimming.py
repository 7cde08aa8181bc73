"""Find the table among what people put around it: titles, units, side notes and footnotes."""

import re
from collections import Counter
from itertools import groupby

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import END, is_number, is_value, without_unit
from cpp_solver.io.names import listing

MOST_TITLE_ROWS = 20
MOST_HEADER_ROWS = 3
SAMPLE_CELLS = 50
# A sentence, a caption or a footnote's mark in the first cell, or a comma followed by a space.
PROSE = re.compile(rf"[*†(©]|[^{END}]*?(:( |{END}|$)|{END} )|([^ {END}]+ ){{3}}")


def trim(grid: Grid) -> Grid:
    """The table alone. Each skipped row that holds anything is named in the notes."""
    if not len(grid := _without_side_notes(grid)):
        raise InputError("the file holds no data")
    counts = Counter(grid.lengths)
    usual = max(counts, key=lambda length: (counts[length], length))
    table = _with_one_header(_without_footnotes(grid.part(_title_rows(grid, usual)), usual))
    if skipped := sorted(set(grid.lines) - set(table.lines)):
        table = table.noting(f"skipped as titles, units or footnotes: line {listing(skipped)}")
        table = _without_side_notes(table)
    titled = table.lengths[0]
    if table.is_padded and 1 < titled < table.width and not any(map(is_number, table.row(0))):
        beside = [cell for cells in table.columns[titled:] for cell in cells if cell]
        if len(beside) < len(table) - 1 and not any(map(is_number, beside)):
            return table.select_columns(range(titled)).noting("skipped notes beside the table")
    return table


def _without_side_notes(grid: Grid) -> Grid:
    """Drop the empty columns, and what they set apart if it stands beside few of the rows."""
    empty = set(range(grid.width))
    for row in sorted(range(len(grid)), key=grid.lengths.__getitem__, reverse=True):
        empty -= {index for index, cell in enumerate(grid.row(row)) if cell}
        if not empty:
            return grid
    runs = groupby(range(grid.width), empty.__contains__)
    blocks = [list(run) for is_empty, run in runs if not is_empty]
    heights = (
        [len(grid.select_columns(block)) for block in blocks] if blocks[1:] else [1] * len(blocks)
    )
    kept = [block for block, n in zip(blocks, heights, strict=True) if 3 * n > 2 * max(heights)]
    grid = grid.select_columns([index for block in kept for index in block])
    return grid if kept == blocks else grid.noting("skipped notes beside the table")


def _title_rows(grid: Grid, usual: int) -> int:
    """How many rows stand above the header, or above the first row of data."""
    if usual > 2 and grid.row(0) == [str(len(grid) - 1)] and grid.lengths[1] == usual:
        return 1  # the number of items
    rows = [grid.row(index) for index in range(min(MOST_TITLE_ROWS, len(grid) - 1))]
    # After a gap, words above numbers start the table, unless rows like its own came before.
    shapes = [list(map(is_number, row[:SAMPLE_CELLS])) for row in (*rows, grid.row(-1))]
    for index in filter(grid.follows_gap, range(1, len(rows))):
        is_full = len(rows[index]) >= usual - (grid.delimiter == " ")
        is_header = (
            is_full
            and not any(map(is_value, rows[index]))
            and all(map(any, shapes[index + 1 :][:3]))
        )
        if is_header and shapes[:index].count(shapes[index + 1]) < 2:
            return index
    start = next((index for index, row in enumerate(rows) if len(row) >= usual), 0)
    if not start:
        return 0
    # R gives the column of row names no title, so its header is one cell short.
    is_adjacent, has_numbers = not grid.follows_gap(start), any(map(is_number, rows[start]))
    is_data = grid.delimiter == " " or (has_numbers and not grid.is_padded)
    if len(rows[start - 1]) == usual - 1 and is_data and (is_adjacent or usual > 3):
        start -= 1
    titles = [[cell for cell in row if cell] for row in rows[:start]]
    most_cells = usual if grid.delimiter == " " else max(2, usual // 2)
    if any(is_number(cells[0]) or len(cells) > most_cells for cells in titles):
        return 0
    # Above a row of data, a longer row is more likely a header or an item than a title.
    is_header = not any(map(is_number, rows[start])) or not rows[start][0]
    return start if is_header or all(len(cells) == 1 for cells in titles) or not is_adjacent else 0


def _without_footnotes(grid: Grid, usual: int) -> Grid:
    """Footnotes are short rows at the end, in prose or after a gap, and unlike the rows above."""
    start = len(grid)
    while start > 2 and (grid.lengths[start - 1] < usual or PROSE.match(grid.texts[start - 1])):
        start -= 1
    is_terse = not any(map(PROSE.match, grid.texts[1:start]))
    for index in range(start, len(grid)):
        is_prose = is_terse and PROSE.match(grid.texts[index])
        is_lone = grid.lengths[index] == 1 < min(grid.lengths[1:start], default=0)
        if is_prose and grid.lengths[index] < usual:
            return grid.part(0, index)
        if is_lone and grid.follows_gap(index) and grid.lengths[index - 1] >= usual:
            return grid.part(0, index)
        if is_prose and ":" in grid.cell(index, 0) and f"{END} " in grid.texts[index]:
            raise InputError(
                f"{grid.line(index)} ({grid.cell(index, 0)[:40]!r}) may be a footnote or an item. "
                "Delete the line, or the colon"
            )
    return grid


def _with_one_header(grid: Grid) -> Grid:
    """Above the first complete row of words stand groups of titles, and below it units."""
    rows = [grid.row(index) for index in range(min(MOST_HEADER_ROWS + 1, len(grid) - 1))]
    data = next((index for index, row in enumerate(rows) if any(map(without_unit, row))), 0)
    complete = (i for i in range(data) if len(set(rows[i][1:]) - {""}) >= len(rows[data]) - 1)
    if data < 2 or (header := next(complete, None)) is None:
        return grid
    numeric = [index for index, cell in enumerate(rows[data]) if without_unit(cell)]
    is_units = [
        rows[row][0] in ("", rows[header][0]) and any(grid.cell(row, i) for i in numeric)
        for row in range(data)
    ]
    below = [row for row in range(header + 1, data) if 0 in numeric or not is_units[row]]
    return grid.select_rows([header, *below, *range(data, len(grid))])
