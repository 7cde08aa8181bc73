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
# What no row of data looks like: a mark, a caption or a sentence alone, or a caption and its text.
NOTE = re.compile(
    rf"([*†(©]|[^{END}]*:( |$)|([^ {END}]+ ){{3,}}[^A-Z {END}][^ {END}]*$)[^{END}]*$"
    rf"|[^{END}]*(:{END}|: [^{END}]*{END} )"
)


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
    heights = [len(grid.select_columns(block)) if blocks[1:] else 1 for block in blocks]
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
        is_header = is_full and not any(map(is_value, rows[index]))
        below = shapes[index + 1 : index + 4]
        if is_header and all(map(any, below)) and shapes[:index].count(below[0]) < 2:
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
    while start > 2 and (grid.lengths[start - 1] == 1 or NOTE.match(grid.texts[start - 1])):
        start -= 1
    is_terse = usual > 1 and not any(map(NOTE.match, grid.texts[1:start]))
    for index in range(start, len(grid)) if is_terse else ():
        is_apart = grid.follows_gap(index) and min(grid.lengths[1:index]) > 1
        if grid.lengths[index] < usual and (is_apart or NOTE.match(grid.texts[index])):
            return grid.part(0, index)
    # Only prose has a space after its commas, where the other rows have none.
    is_split = [f"{END} " in text for text in (*grid.texts[:SAMPLE_CELLS][:-1], *grid.texts[-1:])]
    is_unfit = grid.lengths[-1] < usual or start < len(grid)
    if is_unfit and is_split[-1] and not any(is_split[:-1]):
        raise may_be_footnote(grid)
    return grid


def may_be_footnote(grid: Grid) -> InputError:
    return InputError(
        f"{grid.line(-1)} ({grid.cell(-1, 0)[:40]!r}) may be a footnote or an item. "
        "Delete the line, or write it like the others, with ? for an empty cell"
    )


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
