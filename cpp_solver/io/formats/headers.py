"""Whether the first row of a table holds titles, and which."""

import re
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import END, is_number, is_value, mostly_numbers
from cpp_solver.io.names import is_counter, listing, numbered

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
