"""Read a table of items: what each column holds, which names the items, and which is suspect."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import CATEGORY_METRICS, Hints
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats.find_table import (
    ID_TITLE,
    NAME_TITLE,
    SAMPLE,
    YEAR,
    has_header,
    may_be_footnote,
    split_header,
    summarises,
    without_total_rows,
)
from cpp_solver.io.formats.grid import R_MISSING, Grid
from cpp_solver.io.formats.numbers import END, PLAIN, UNIT, is_blank, is_number, is_value
from cpp_solver.io.names import is_counter, numbered, require_distinct, spellings
from cpp_solver.io.table import NAMES, SECONDS_A_DAY, Column, Kind, Table, category_codes

# --------------------------------------------------------------------------------------------------
# What each column of a table holds: quantities, dates or categories.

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


# --------------------------------------------------------------------------------------------------
# Columns that may be no attributes: keys, codes and totals. The user is asked about them.

KEY_TITLE = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|key|zip|plz)\W*|^index|number|nummer|code|#)$|[a-z](N[or]|I[Dd])$"
    r"|^(?i:cluster)( \d+| \(input\))?$"  # the labels of an earlier result
)
# No structure tells salaries from customer numbers. A title's last word may answer that question.
QUANTITY_TITLE = re.compile(
    r"(salary|income|revenue|price|population|weight|height|length|distance|score|amount|feature"
    r"|elevation|altitude|calorie|mileage|[$€£%]|(^|[\W_])(age|wage|pay|cost|rent|sale|spend|profit"
    r"|balance|budget|value|gdp|area|size|mass|count|point|vote|room|k?[gm]|cm|usd|eur|gbp|w))"
    r"s?[\W\d_]*($|[(\[]|\b(per|in) )",
    re.IGNORECASE,
)
AXIS_TITLE = re.compile(rf"[a-ct-z]|[a-z]\d|{YEAR.pattern}", re.IGNORECASE)
MANY_ROWS = 8  # from here on, a run of distinct or rising values is no accident


def is_code(column: Column) -> bool:
    """Whether these are digits that no quantity would be written with, such as `007`."""
    return column.kind is Kind.QUANTITATIVE and any(
        cell.isdigit() and (len(cell) > 15 or (cell[0] == "0" and cell != "0"))
        for cell in column.cells
    )


def doubts_about(columns: Sequence[Column], first: Column | None) -> dict[Column, str]:
    """What each doubtful column may be, other than an attribute. `first` stands where names do."""
    numeric = [each for each in columns if each.kind is Kind.QUANTITATIVE and not each.is_date]
    doubts = {}
    for column in columns:
        if is_code(column):
            doubts[column] = "a code"
        elif len(columns) == 1:
            break
        elif column.kind is Kind.NOMINAL:
            if _is_text_key(column, column is first):
                doubts[column] = "a key"
        elif _is_key(column, numeric, column is first):
            doubts[column] = "a key or a code"
        elif _is_total(column, numeric):
            doubts[column] = "the sum or mean of other columns"
    return doubts


def _is_text_key(column: Column, stands_first: bool) -> bool:
    filled = column.values[~np.isnan(column.values)]
    share = 0.8 if stands_first else 1  # names may have namesakes
    return len(set(filled)) >= share * len(filled) >= share * MANY_ROWS


def _is_total(column: Column, numeric: list[Column]) -> bool:
    """A total follows its terms, which may follow another column, or it leads them."""
    if len(numeric) < 3 or column not in (*numeric[:SAMPLE], numeric[-1]):
        return False
    position = numeric.index(column)
    return any(
        summarises(column.values, np.array([term.values[:SAMPLE] for term in terms]))
        for terms in (numeric[:position], numeric[1:position], numeric[position + 1 :])
        if len(terms) > 1
    )


def _is_key(column: Column, numeric: Sequence[Column], stands_first: bool) -> bool:
    """Whether these numbers tell rows apart rather than measure them."""

    def others() -> Iterator[Column]:  # there may be thousands, so only where they decide
        return (other for other in numeric if other is not column)

    title, values, n = column.title, column.values, len(column.values)
    is_distinct = len(set(column.cells)) == n > 2 + title.isdigit()
    if column.is_date:
        return stands_first and is_distinct
    if not all(cell.isdigit() for cell in column.cells if cell):
        return False
    if KEY_TITLE.search(title):
        return True
    if QUANTITY_TITLE.search(title):
        return False
    if AXIS_TITLE.fullmatch(title) and all(other.title != title.lower() for other in others()):
        return False  # but R counts the rows under X, beside an x
    low, span, steps = values.min(), np.ptp(values) + 1, np.diff(values)
    if all(map(YEAR.fullmatch, column.cells)):
        return bool(stands_first and is_distinct and (span == n or len(set(steps)) == 1))
    widths = set(map(len, column.cells))
    width = widths.pop() if len(widths) == 1 and (values % 10).any() else 0
    if width + is_distinct > 4:
        smallest = min((other.magnitude for other in others()), default=np.inf)
        if (1 if stands_first else 100) * smallest < low:
            return True  # codes of one length, which dwarf another column
    rises = (steps > 0).all()
    counts_rows = span == n and (stands_first or (rises and not 1 < low < 100))
    is_serial = rises and (n >= MANY_ROWS or (low > 99 and len(set(steps)) == 1 < n - 2))
    would_repeat = n < span < n * n / 20  # if these were measurements
    counts_with_gaps = low < 2 and span <= 2 * n and not title.isdigit()
    names_rows = stands_first and (
        (rises and (width == 3 or counts_with_gaps))
        or (len(numeric) > 1 and all(AXIS_TITLE.fullmatch(other.title) for other in others()))
    )
    return bool(is_distinct and (counts_rows or is_serial or would_repeat or names_rows))


# --------------------------------------------------------------------------------------------------
# Tables of items in rows of cells: which column names them, and which are their attributes.

MAX_ROWS = 200_000


def read_points(grid: Grid, hints: Hints) -> Dataset:
    if len(grid) > MAX_ROWS + 1:
        raise InputError(f"{len(grid):,} lines are past the limit of {MAX_ROWS:,} rows for a table")
    titles, body = split_header(grid, has_header(grid) if hints.header is None else hints.header)
    require_distinct([title for title in titles if title], "columns")
    body = without_total_rows(body, hints.totals)
    is_bare = body.lengths[-1] == 1 < min(body.lengths[:-1], default=0)
    if is_bare and body.cell(-1, 0).count(" ") > (0 if hints.metric else 2):
        raise may_be_footnote(body)  # in a roster, a name may well stand alone
    columns = typed_columns(titles, body, hints.ignore_case)
    table = Table(numbered(len(body)), columns)
    if hints.name_column is None:
        source = _column_of_names(columns, [*map(table.find, hints.columns or ())], hints.metric)
    else:
        source = table.column(hints.name_column)
        require_distinct(body.filled_column(columns.index(source), "name"), "rows")
    columns = [replace(column, role=_role(column, source)) for column in columns]
    doubts = doubts_about([c for c in columns if not c.role], None if source else columns[0])
    columns = [_doubted(c, doubts[c]) if c in doubts else c for c in columns]
    table = Table(source.cells if source else table.names, columns, body.line)
    table = table.without_text(hints.metric)
    return Dataset("points", table.names, body.notes, table=table, columns=hints.columns)


def _doubted(column: Column, what: str) -> Column:
    question = (
        f"the column {column.title!r} may be {what}, and no attribute. Say which columns "
        "to compare with --columns, or that this one names the items with --name-column"
    )
    return replace(column, doubt=question)


def _column_of_names(
    columns: list[Column], chosen: Sequence[Column | None], metric: str | None
) -> Column | None:
    """Its cells differ, and it is text or its title says that it holds names."""
    distinct = [c for c in columns if len(set(c.cells) - {""}) == len(c.cells) and c not in chosen]
    leading = next((column for column in columns if not _is_identifier(column)), None)
    texts = [
        column
        for column in distinct
        if (column.kind is Kind.NOMINAL and not column.fault) or is_code(column)
        # Under these metrics, later text may well be an attribute. So may later digits.
        if column is leading or not (metric in CATEGORY_METRICS or is_code(column))
    ]
    titled = [column for column in distinct if _is_titled_name(column)]
    identifiers = [column for column in distinct if _is_identifier(column)]
    # A column of remarks may come after the numbers that name the items.
    early = [column for column in texts if column in columns[:2]]
    titled_ids = [column for column in identifiers if column.title]
    return next(iter(titled + early + titled_ids + texts + identifiers), None)


def _is_titled_name(column: Column) -> bool:
    return bool(NAME_TITLE.fullmatch(column.title)) and not (column.values % 1 > 0).any()


def _is_identifier(column: Column) -> bool:
    if column.title.lower() == "index":
        return is_counter(column.cells)
    return bool(ID_TITLE.fullmatch(column.title)) and not (column.values % 1 > 0).any()


def _role(column: Column, names: Column | None) -> str | None:
    """Why the column is no attribute unless the user chooses it; None if it is one."""
    if column is names:
        return NAMES
    if not any(column.cells):
        return "empty"
    # Where most values repeat, as in `store_id`, the column may be a category.
    is_label = _is_identifier(column) or _is_titled_name(column)
    return "label" if is_label and 2 * len(set(column.cells)) > len(column.cells) else None
