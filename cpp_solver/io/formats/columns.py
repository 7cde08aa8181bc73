"""What each column of a table holds: quantities, dates or categories."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.io.formats.delimited import R_MISSING
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import END, PLAIN, UNIT, is_blank, is_number, is_value
from cpp_solver.io.names import spellings
from cpp_solver.io.table import SECONDS_A_DAY, Column, Kind, category_codes

UNKNOWN_CATEGORY = ("", "?", R_MISSING)  # `NA` and `None` may well be categories
# More of a number than of a word, such as `<5`, `3 h 20`, `USD 12` or `ca. 1.5`.
NUMERAL = re.compile(
    r"\W*\d|([A-Z]{3}|RM?|zł|[A-Za-z][rp]\.?) -?\d|Rs\W*\d|\D{0,8}\d+[.,]\d"
    r"|(Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\W\d"
)
DAYS = ("%Y %m %d", "%Y %m", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %y")
DAYS_BY_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y")
WEEKDAYS = ("%a %d %b %Y", "%A %d %B %Y", "%A %B %d %Y")
TIMES = ("", " %H:%M", " %H:%M:%S")


def typed_columns(titles: Sequence[str], body: Grid, ignore_case: bool | None) -> list[Column]:
    cells = [*body.columns, *[[""] * len(body)] * (len(titles) - body.width)]
    plain = {index: text for index, column in enumerate(cells) if (text := _numbers(column))}
    numeric = list(plain)

    def place(column: int, row: int) -> str:
        return f"{body.line(row)}, column {titles[numeric[column]]!r}"

    # All at once, since one column may settle the decimal mark for another.
    values = dict(zip(numeric, body.numbers(list(plain.values()), place), strict=True))
    return [
        Column(title, list(cells[index]), Kind.QUANTITATIVE, values[index])
        if index in values
        else _text_column(title, list(cells[index]), body, ignore_case)
        for index, title in enumerate(titles)
    ]


def _numbers(cells: Sequence[str]) -> str | None:
    """The cells as one text, if they are numbers, with any unit that they all share taken off."""
    if all(map(PLAIN.fullmatch, cells)):
        return END.join(cells)
    filled = [cell for cell in set(cells) if not is_blank(cell)]
    unit = UNIT.search(filled[0]) if filled and not is_number(filled[0]) else None
    if unit and all(cell.endswith(unit[0]) for cell in filled):
        cells, filled = ([x.removesuffix(unit[0]) for x in some] for some in (cells, filled))
    return END.join(cells) if all(map(is_value, filled)) and any(map(is_number, filled)) else None


def _text_column(title: str, cells: list[str], body: Grid, ignore_case: bool | None) -> Column:
    if len(readings := _readings_as_dates(cells)) == 1:
        return Column(title, cells, Kind.QUANTITATIVE, readings[0], is_date=True)
    filled = [cell for cell in cells if not is_blank(cell)]
    fault = None
    numerals = sum(bool(NUMERAL.match(cell)) for cell in filled)
    # Quantities share a few units. Addresses and models have words of their own beside a number.
    words = {found[1] for cell in filled if (found := re.fullmatch(r"[\d.,]+ ?(\D*)", cell))}
    is_numeric = 2 * numerals + (numerals > 1) > len(filled)
    if is_numeric and len(words) <= max(3, len(filled) / 2):
        row = next((row for row, cell in enumerate(cells) if not is_value(cell)), 0)
        fault = (
            f"{cells[row][:40]!r} ({body.line(row)}, column {title!r}) is neither a plain number "
            "nor a date such as 2024-01-31. Mend it, leave the column out (--columns), or say "
            "what it is (--nominal, --name-column)"
        )
    spelling, lookalikes = spellings(cells, ignore_case)
    codes = category_codes([spelling[x] for x in cells], [x in UNKNOWN_CATEGORY for x in cells])
    lookalikes = lookalikes and f"in the column {title!r}, {lookalikes}"
    return Column(title, cells, Kind.NOMINAL, codes, fault=fault, lookalikes=lookalikes)


def _readings_as_dates(cells: Sequence[str]) -> list[Floats]:
    """Each way in which all cells are dates, in days. `1/2/2024` has two."""
    filled = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
    if not filled or not re.search(r"\d{4}|\d\W\w+\W\d", filled[0]):
        return []
    readings = set()
    with suppress(ValueError):
        readings.add(tuple(map(datetime.fromisoformat, filled)))
    for form in () if readings else map("".join, product(DAYS + DAYS_BY_NAME + WEEKDAYS, TIMES)):
        with suppress(ValueError):
            readings.add(tuple(datetime.strptime(re.sub("[-/., ]+", " ", x), form) for x in filled))
    row_of = {cell: row for row, cell in enumerate(filled)}
    rows = [row_of.get(cell, -1) for cell in cells]
    seconds = ([x.replace(tzinfo=x.tzinfo or UTC).timestamp() for x in times] for times in readings)
    return [np.append(each, np.nan)[rows] / SECONDS_A_DAY for each in seconds]
