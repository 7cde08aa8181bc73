"""Side files with a row an item. The items' names tell the header and the columns apart."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.io.formats.columns import NUMERAL
from cpp_solver.io.formats.delimited import split_text
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import is_value, mostly_numbers
from cpp_solver.io.formats.source import decode, load
from cpp_solver.io.formats.totals import LABEL, without_total_rows
from cpp_solver.io.formats.workbook import RESULT_SHEET, is_workbook, read_sheet
from cpp_solver.io.names import composed, require_distinct
from cpp_solver.io.writing import NAME_TITLES, unguarded

Items = Iterable[Hashable]

ITEM_TITLES = (*NAME_TITLES, "id", "node")


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Say which of the user's several files an error is about."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        name = os.fspath(path)
        advice = ". A side file takes no options, so settle this in the file itself"
        cause = re.sub(r"\. (Say|Choose|Give the file's)[^-]* --.*", advice, str(error))
        raise InputError(cause if name in cause else f"{name}: {cause}") from None


def side_grid(source: FilePath | bytes) -> Grid:
    content = source if isinstance(source, bytes) else load(source)
    if is_workbook(content):
        return read_sheet(content, usual=RESULT_SHEET)
    return split_text(decode(content))


def known_names(names: Items) -> dict[str, str]:
    return {composed(str(name)): str(name) for name in names}


def is_near(cell: str, words: Iterable[str]) -> bool:
    return bool(get_close_matches(cell.lower(), [word.lower() for word in words], 1, 0.75))


def by_item(grid: Grid, names: Items, value_titles: Sequence[str]) -> tuple[list[str], Grid, int]:
    """The items, their rows, and the column that holds their values."""
    known = known_names(names)
    if grid.lengths[0] == grid.width - 1 and not grid.is_padded and grid.cell(0, 0) not in known:
        grid = grid.with_rows(zip(grid.lines, [["", *grid.row(0)], *grid.texts[1:]], strict=True))
    titles = [cells[0].lower() for cells in grid.columns]
    item = item_column(grid.part(len(grid) > 1), titles, known, value_titles)
    others = [index for index in range(grid.width) if index != item]
    if len(others) > 1 and not titles[0] and item:
        others.remove(0)  # the numbers of the rows
    titled = [i for title in value_titles for i in others if titles[i] == title]
    if not titled and len(others) != 1:
        raise InputError(f"give two columns, or else one that is titled {value_titles[0]!r}")
    value = (titled or others)[0]
    body = grid.part(int(starts_with_header(grid, item, value, known, value_titles)))
    last = body.cell(-1, item) if len(body) else ""
    if LABEL.fullmatch(last) and last not in known and "cluster" not in value_titles:
        body = without_total_rows(body, None)
    if not len(body):
        raise InputError("the file holds a header, and no item")
    items = [unguarded(x) if body.delimiter else x for x in body.filled_column(item, "item")]
    require_distinct(items := [known.get(composed(name), name) for name in items], "rows")
    return items, body, value


def item_column(
    body: Grid,
    titles: Sequence[str],
    known: dict[str, str],
    value_titles: Sequence[str],
    barred: Sequence[str] = (),
) -> int:
    """The column that holds the items' names. Where those are numbers, any column might."""

    def fitness(index: int) -> tuple[int, ...]:
        cells, title = body.column(index), titles[index].lower()
        found = len({composed(unguarded(cell)) for cell in cells} & known.keys())
        is_values = title in value_titles[:1] or (title in value_titles and len(titles) == 2)
        is_called = title in ITEM_TITLES and (not known or 2 * found > len(cells))
        return (
            title not in barred,
            0 if mostly_numbers(cells) else found,
            not is_values,
            len(ITEM_TITLES) - ITEM_TITLES.index(title) if is_called else 0,
            not is_value(title) and found == len(cells),
            -index,
        )

    return max(range(len(titles)), key=fitness)


def starts_with_header(
    grid: Grid, item: int, value: int, known: dict[str, str], value_titles: Sequence[str]
) -> bool:
    (name, *names), (title, *values) = grid.column(item), grid.column(value)
    if composed(unguarded(name)) in known:
        return name in names and title.lower() in value_titles
    if name.lower() in ("", *ITEM_TITLES) or title.lower() in value_titles:
        return True
    # A misspelt name, or a faulty number such as `3 pax`, must not pass for a header.
    if title in values or NUMERAL.match(title) or is_value(title):
        return False
    return bool(known) or mostly_numbers(values)
