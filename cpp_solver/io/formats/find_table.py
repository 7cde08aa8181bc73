"""Find the table in a grid of cells: without the notes around it, its header and its totals."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import (
    END,
    is_blank,
    is_number,
    is_value,
    mostly_numbers,
    without_unit,
)
from cpp_solver.io.names import is_counter, listing, numbered

# --------------------------------------------------------------------------------------------------
# Find the table among what people put around it: titles, units, side notes and footnotes.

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


# --------------------------------------------------------------------------------------------------
# Whether the first row of a table holds titles, and which.

NAME_TITLE = re.compile(r"(.*[ _.])?name|item", re.IGNORECASE)
ID_TITLE = re.compile(r"(?i:(.*[ _.])?id|no\.|nr\.?|#|unnamed: 0|)|.*[a-z]I[Dd]")
YEAR = re.compile(r"(19|20)\d\d")
SAMPLE_ROWS = 200
SHAPE = str.maketrans(ascii_uppercase + ascii_lowercase + digits, "A" * 26 + "a" * 26 + "0" * 10)


def has_header(grid: Grid) -> bool:
    """A header has words above numbers, or words that never come again below."""
    first, body = grid.row(0), grid.part(1, SAMPLE_ROWS)
    if not len(body):
        return not any(map(is_number, first))
    columns = list(zip(first, body.columns, strict=False))
    numeric = [(title, cells) for title, cells in columns if mostly_numbers(cells)]
    words = sum(not is_value(title) for title, _ in numeric)
    is_titled = first[0] or words or is_counter(first[1:]) or is_counter(body.column(0))
    if not is_titled and len(numeric) > 1 and mostly_numbers(body.column(0)):
        raise may_be_header(grid)  # or it is a point that lacks its first value
    if ID_TITLE.fullmatch(first[0]) or NAME_TITLE.fullmatch(first[0]):
        return True
    if words and 2 * words >= len(numeric):
        return True
    if not any(map(is_number, first)):
        return not (numeric and not words) and not any(title in cells for title, cells in columns)
    is_mixed = any(not is_value(title) and all(map(is_number, cells)) for title, cells in numeric)
    if is_mixed or _stands_apart(grid, [pair for pair in numeric if is_number(pair[0])]):
        years = [title for title, cells in numeric if not any(map(YEAR.fullmatch, cells))]
        if len(years) == len(numeric) > 1 and all(map(YEAR.fullmatch, years)):
            return True
        raise may_be_header(grid)
    return False


def may_be_header(grid: Grid) -> InputError:
    return InputError(
        f"{grid.line(0)} ({listing(grid.row(0))}) is unlike the rows below it, so may be a header "
        "or data. Say which with --header or --no-header"
    )


def _stands_apart(grid: Grid, columns: Sequence[tuple[str, Sequence[str]]]) -> bool:
    """Whether the first row alone runs like titles: years, doses, wavelengths."""
    if not columns or len(grid) < 3:
        return False
    texts = [END.join(c if is_number(c) else "" for c in (x, *cells)) for x, cells in columns]
    values = grid.numbers(texts, lambda _, row: grid.line(row)).T
    first, rest = values[0], values[1:]
    steps = np.diff(values, axis=1)
    is_sorted = (steps[0] > 0).all() or (steps[0] < 0).all()
    is_even = np.asarray((np.isclose(steps, steps[:, :1]) & (steps != 0)).all(axis=1))
    low, high = np.nanmin(rest), np.nanmax(rest)
    is_far = ((first < 2 * low - high) | (first > 2 * high - low)).all()
    is_outside = ((first < low) | (first > high)).all()
    is_rounder = not (first % 1).any() and (rest % 1 > 0).mean() > 0.5
    is_years = all(YEAR.fullmatch(x) and not any(map(YEAR.fullmatch, c)) for x, c in columns)
    # Beside names, a title is the one that is spelt unlike them: `gene` above `G1` and `G2`.
    side = grid.part(0, SAMPLE_ROWS).column(0)
    name, *names = (re.sub(r"(.)\1+", r"\1", cell.translate(SHAPE)) for cell in side)
    is_named = not is_number(grid.cell(0, 0))
    if is_named and is_sorted and len(set(names)) == 1 and name not in names:
        return True
    if len(first) == 1:  # a lone number can only be a title beside another title
        return grid.width > 1 and bool(is_years or is_far)
    is_scale = len(first) > 2 and is_even[0] and not is_even[1:].any()
    is_index = first.tolist() == list(range(grid.width)) and not (first[2:].size and is_even.all())
    if len(values) == len(first) and not values.diagonal().any():
        return False  # a matrix
    is_unlike = is_far or (is_named and is_outside) or is_rounder or is_years
    return bool(is_sorted and (is_unlike or is_scale or is_index))


def split_header(grid: Grid, header: bool) -> tuple[list[str], Grid]:
    """A title for each column, and the rows. Only a first column may stay untitled."""
    titles, body = grid.row(0), grid.part(1)
    if not header:
        titles, body = list(map(str, numbered(grid.width))), grid.noting("no header")
    if not len(body):
        raise InputError("the file has a header, but no rows below it")
    if grid.is_padded:
        titles += [""] * (body.width - len(titles))
    elif body.width == len(titles) + 1 == min(body.lengths):
        # R gives the column of row names no title. But commas may have split decimal numbers.
        first = body.column(0)
        is_text = not mostly_numbers(first) or (is_counter(first) and len(titles) > 1)
        if grid.delimiter != "," or is_text:
            titles = ["", *titles]
    for row, length in enumerate(body.lengths):
        if length > len(titles) or (grid.delimiter == " " and length < len(titles)):
            raise InputError(
                f"{body.line(row)} has {length} cells instead of {len(titles)}. "
                "Quote any cell that holds the delimiter, or name another with --delimiter"
            )
    return [title or (str(index + 1) if index else "") for index, title in enumerate(titles)], body


# --------------------------------------------------------------------------------------------------
# Rows and columns that are the sum or the mean of the others.
#
# The numbers decide. A label such as `Total` only confirms them, or prompts a question.

LABEL = re.compile(r"((.* |sub)?totals?|sum|totale|summe|gesamt|mean|avg|average|median):?", re.I)
SKIPPED_TOTALS = "skipped as totals"
ROUNDED_SUM = 1e-3  # how far a printed total may be from the sum of the printed numbers
COINCIDENCE = 2e-3  # a match that is likelier than this proves nothing
SAMPLE = 50  # columns that a row is tested on
ROW_SAMPLE = 6  # fewer in a table, where every row is tested
MOST_SUMMARIES = 5  # rows at the foot of a table


def summarises(row: Floats, others: Floats, is_labelled: bool = False) -> bool:
    """Whether the row holds the sums or means of the others, and not by coincidence."""
    row, others = row[:SAMPLE], others[:, :SAMPLE]
    given = np.isfinite(row) & (np.isfinite(others).sum(axis=0) > 1)
    if not given.any():
        return False
    row, others = row[given], others[:, given]
    step = 10.0 ** -sum(np.round(row, decimals) != row for decimals in range(9))
    is_sum = np.abs(row - np.nansum(others, axis=0)) <= ROUNDED_SUM * np.abs(row)
    fits = is_sum | (np.abs(row - np.nanmean(others, axis=0)) <= 0.501 * step)
    # How often a normal variable, rounded to the row's last digit, hits its own mean.
    chance = np.minimum(step / (2.5 * np.nanstd(others, axis=0)), 1).prod()
    stands_out = is_sum & (np.abs(row) > 1.01 * np.nanmax(np.abs(others), axis=0))
    terms = np.count_nonzero(np.nan_to_num(others), axis=0)
    additions = (terms - 1)[stands_out].sum()
    if is_labelled:
        return bool(fits.mean() > 0.5)
    if fits.all() and (terms.max() > 2 or len(row) > 3):
        return bool(additions >= 2 or chance < COINCIDENCE)
    return bool(additions >= 4 and 2 * stands_out.sum() >= len(row))


def is_total(place: str, is_settled: bool, totals: bool | None) -> bool:
    """Whether a row that looks like a total is one. `totals` is what the user says."""
    if totals is None and not is_settled:
        raise InputError(
            f"{place} may be a total or mean of the other rows, or an item. "
            "Say --totals to leave it out, or --no-totals to keep it"
        )
    return totals is not False


def without_total_rows(body: Grid, totals: bool | None) -> Grid:
    head = [list(map(without_unit, cells)) for cells in body.part(0, SAMPLE).columns[:SAMPLE]]
    numeric = [index for index, cells in enumerate(head) if 2 * cells.count("") < len(cells)]
    numeric = numeric[-ROW_SAMPLE:]
    if totals is False or not numeric:
        return body
    cells = [map(without_unit, body.columns[index]) for index in numeric]
    values = body.numbers(list(map(END.join, cells)), lambda _, row: body.line(row)).T
    labels = [
        next((cell for cell in pair if not (is_blank(cell) or without_unit(cell))), "")
        for pair in zip(body.column(0), body.column(1), strict=True)
    ]
    is_named = 2 * sum(map(bool, labels)) > len(labels)
    kept, foot = list(range(len(body))), len(body)
    while found := _suspects(values[kept], [labels[row] for row in kept]):
        rows, adds_up = [kept[index] for index in found[0]], found[1]
        label = labels[rows[0]]
        is_settled = adds_up and bool(LABEL.fullmatch(label) or (is_named and not label))
        is_total(body.line(rows[0]) + f" ({label!r})" * bool(label), is_settled, totals)
        kept = [row for row in kept if row not in rows]
        above = [row for row in kept if row < rows[0]]
        if adds_up and len(above) > 2 and summarises(values[rows[0]], values[above], True):
            foot = min(foot, rows[0])
    for row in (row for row in kept if row > foot):
        raise InputError(
            f"{body.line(row)} ({labels[row]!r}) stands below a total or mean of the rows above "
            "it, so may be no item. Delete the line, or move it up among the items"
        )
    if skipped := sorted(set(body.lines) - {body.lines[row] for row in kept}):
        return body.select_rows(kept).noting(f"{SKIPPED_TOTALS}: line {listing(skipped)}")
    return body


def _suspects(values: Floats, labels: Sequence[str]) -> tuple[list[int], bool] | None:
    """Rows that may be totals, and whether they add up all others or all above them."""
    n = len(values)
    if n < 3:
        return None
    labelled = [row for row, label in enumerate(labels) if LABEL.fullmatch(label)]
    # Sorting moves a total anywhere. With a single column, the largest row proves too little.
    largest = [int(np.nan_to_num(values[:, -1]).argmax())] * (values.shape[1] > 1)
    for row in (*labelled, n - 1, 0, *largest):
        if summarises(values[row], np.delete(values, row, axis=0), row in labelled):
            return [row], True
    if rows := _subtotals(values) or [n - 1 - row for row in _subtotals(values[::-1])]:
        return rows, False
    for row in range(max(3, n - MOST_SUMMARIES), n - 1):
        if summarises(values[row], values[:row], row in labelled):
            return [row], True
        extremes = np.array([values[:row].min(axis=0), values[:row].max(axis=0)])
        if np.ptp(extremes, axis=0).min() > 1 and (values[row : row + 2] == extremes).all():
            return list(range(row, n)), False
    return (labelled, False) if labelled else None


def _subtotals(values: Floats) -> list[int]:
    """The rows that close a run with its sum, if such runs make up the table."""
    found, sums, count = [], [0.0] * 3, 0
    for index, row in enumerate(np.nan_to_num(values[:, -3:]).tolist()):
        pairs = list(zip(row, sums, strict=False))
        if count > 1 and any(row) and all(abs(a - b) <= ROUNDED_SUM * abs(a) for a, b in pairs):
            found.append(index)
            sums, count = [0.0] * 3, 0
        else:
            sums, count = [a + b for a, b in pairs], count + any(row)
    return found if len(found) > 1 >= count else []  # a grand total may be left over
