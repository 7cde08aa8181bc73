"""The small tables that go with the data: partitions, numbers by item, links and rosters."""

import json
import math
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from itertools import compress, dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.io.choices import Hints
from cpp_solver.io.distances import YES_NO
from cpp_solver.io.formats.find_table import LABEL, NOTE, split_header, trim, without_total_rows
from cpp_solver.io.formats.grid import Grid, decode, load, split_text
from cpp_solver.io.formats.numbers import END, is_number, is_value, mostly_numbers
from cpp_solver.io.formats.points import NUMERAL, read_points
from cpp_solver.io.formats.workbook import RESULT_SHEET, is_workbook, read_sheet
from cpp_solver.io.names import composed, is_counter, numbered, require_distinct, spellings, unknown
from cpp_solver.io.preparing import table_of
from cpp_solver.io.table import NAMES, Kind, Table
from cpp_solver.io.writing import NAME_TITLES, unguarded

# --------------------------------------------------------------------------------------------------
# Side files with a row an item. The items' names tell the header and the columns apart.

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


# --------------------------------------------------------------------------------------------------
# The small tables that go with the data: partitions, numbers by item, clusters and links.

Link = tuple[str, str]

CLUSTER_TITLES = ("cluster", "group", "label", "community", "class", "team", "table", "partition")
TOGETHER = ("together", "must-link", "must_link", "must link", "must")
APART = ("apart", "cannot-link", "cannot_link", "cannot link", "cannot")
TRUTH = YES_NO | {"1": 1.0, "x": 1.0, "0": 0.0, "": 0.0, "nan": 0.0, "none": 0.0}


def read_partition(path: FilePath, names: Items = ()) -> dict[str, str]:
    """The file's name for the cluster of each item, from `item,cluster` or from JSON."""
    with naming(path):
        content = load(path)
        if not is_workbook(content) and (text := decode(content).lstrip()).startswith(("{", "[")):
            return _json_partition(text)
        grid = trim(side_grid(content))
        if grid.width == 1:  # labels alone, in the order of items that have no names
            body = grid.part(int(starts_with_header(grid, 0, 0, {}, CLUSTER_TITLES)))
            items, column = list(map(str, numbered(len(body)))), 0
        else:
            items, body, column = by_item(grid, names, CLUSTER_TITLES)
        return dict(zip(items, _labels(body.filled_column(column, "cluster")), strict=True))


def read_item_weights(path: FilePath, names: Items = (), title: str = "weight") -> dict[str, float]:
    """A number for each item, from `item,weight`; or from `item,demand`, if that is the title."""
    with naming(path):
        items, body, column = by_item(trim(side_grid(path)), names, [title])
        values = body.number_column(column).tolist()
        for row, value in enumerate(values):
            if not math.isfinite(value):
                raise InputError(f"{body.line(row)} has no finite {title}")
        return dict(zip(items, values, strict=True))


def read_candidates(path: FilePath, names: Items) -> list[str]:
    """The items that a file lists; or, of `item,candidate`, those with yes or 1."""
    with naming(path):
        known = known_names(names)
        grid = _with_whole_names(side_grid(path), known)
        if grid.width > 1 and len(grid) > 1:
            items, body, column = by_item(trim(grid), known.values(), ["candidate"])
            cells = body.column(column)
            if not any(cells):
                raise InputError("no item is marked as a candidate: mark each with yes or 1")
            if TRUTH.keys().isdisjoint(map(str.lower, filter(None, cells))):
                return items
            return list(compress(items, truth_values(cells, body.line)))
        cells = [cell for row in range(len(grid)) for cell in grid.row(row)]
        if not cells:
            raise InputError("the file names no candidate")
        listed = dropwhile(lambda cell: not (is_near(cell, known) or is_number(cell)), cells)
        return [known.get(composed(cell), cell) for cell in list(listed) or cells]


def _with_whole_names(grid: Grid, known: dict[str, str]) -> Grid:
    """A list has no delimiter, so what was taken for one may be part of a name: `New York`."""
    if grid.delimiter is None:
        return grid
    lines = [text.replace(END, grid.delimiter) for text in grid.texts]
    cut = [row for row, length in enumerate(grid.lengths) if length > 1]
    has_whole_name = any(composed(lines[row]) in known for row in cut)
    has_name_cell = any(composed(cell) in known for row in cut for cell in grid.row(row))
    if has_whole_name or (grid.delimiter == " " and not has_name_cell):
        return grid.with_rows(zip(grid.lines, lines, strict=True))
    return grid


def read_named_clusters(path: FilePath) -> dict[str, tuple[int, int | None]]:
    """The least and the greatest size of each cluster, from `name,min,max`. Empty is no bound."""
    with naming(path):
        grid = trim(side_grid(path))
        has_header = grid.lengths[0] > 1 and not any(map(is_value, grid.row(0)))
        titles, body = split_header(grid, has_header)
        starts = [title[:3].lower() for title in titles]
        bounds = [starts.index(word) if word in starts else None for word in ("min", "max")]
        if bounds == [None, None]:
            if len(titles) != 3:
                raise InputError("named clusters need the columns name, min and max")
            bounds = [1, 2] if all(map(is_value, body.column(2))) else [0, 1]
        column = min({0, 1, 2} - set(bounds))
        if LABEL.fullmatch(body.cell(-1, column)):
            body = without_total_rows(body, None)
        require_distinct(names := body.filled_column(column, "name"), "clusters")
        low, high = ([None] * len(body) if i is None else _sizes(body, i) for i in bounds)
        return {name: (a or 0, b) for name, a, b in zip(names, low, high, strict=True)}


def read_links(path: FilePath, names: Items = ()) -> tuple[list[Link], list[Link]]:
    """The pairs to keep together and those to keep apart, from `item,item,together|apart`."""
    together: list[Link] = []
    apart: list[Link] = []
    known, words = known_names(names), TOGETHER + APART
    with naming(path):
        grid = side_grid(path)
        columns = [grid.column(index) for index in range(max(3, grid.width))]
        columns.sort(key=lambda cells: sum(cell.lower() in words for cell in cells))
        kinds = [cell.lower() for cell in columns.pop()]
        # Other columns may hold remarks, or number the rows under no title.
        columns.sort(
            key=lambda x: (x[:1] == [""] and is_counter(x[1:]), -sum(map(known.__contains__, x)))
        )
        for row, (kind, *pair) in enumerate(zip(kinds, *columns[:2], strict=True)):
            one, other = (known.get(composed(cell), cell) for cell in pair)
            if one and other and kind in words:
                (together if kind in TOGETHER else apart).append((one, other))
                continue
            is_caption = grid.lengths[row] == 1 or (not kind and NOTE.match(grid.texts[row]))
            is_title = kind and (re.search("[|/]", kind) or not is_near(kind, words))
            is_header = is_title and not (together or apart)
            if known.keys() >= set(filter(None, pair)) > set() or not (is_caption or is_header):
                raise InputError(
                    f"{grid.line(row)} must hold two items and 'together' or 'apart', "
                    f"but holds {', '.join(grid.row(row))[:80]!r}"
                )
        if not (together or apart):
            raise InputError("no row holds two items and 'together' or 'apart'")
    return together, apart


def truth_values(cells: Sequence[Any], place: Callable[[int], str]) -> list[bool]:
    """Yes or no for each cell. An empty cell is no."""
    words = [str(cell).lower().removesuffix(".0") for cell in cells]
    for row, word in enumerate(words):
        if word not in TRUTH:
            raise InputError(f"{cells[row]!r} ({place(row)}) is neither yes nor no, 1 nor 0")
    return [bool(TRUTH[word]) for word in words]


def is_file(data: Any, source: str) -> bool:
    """Whether the value of an option that takes a file or a column means a file."""
    if table_of(data) is None or source == "-":
        return True
    return column_values(data, source) is None and bool(
        Path(source).suffix or Path(source).exists()
    )


def column_values(data: Any, name: object) -> list[Any] | None:
    """A column of a table of points, as numbers if it holds numbers. None if there is none."""
    table = table_of(data)
    column = table.find(name) if table else None
    if column is None:
        return None
    return column.values.tolist() if column.kind is Kind.QUANTITATIVE else list(column.cells)


def _sizes(body: Grid, index: int) -> list[int | None]:
    values = body.number_column(index).tolist()
    for row, value in enumerate(values):
        if value < 0 or (math.isfinite(value) and value % 1):
            raise InputError(f"{body.line(row)} has the size {value:g}, which is no whole number")
    return [int(value) if math.isfinite(value) else None for value in values]


def _labels(cells: Iterable[object]) -> list[str]:
    """One spelling for each cluster: `1.0` is `1`."""
    labels = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", unguarded(str(cell))) for cell in cells]
    spelling, lookalikes = spellings(labels, None)
    if lookalikes:
        raise InputError(lookalikes)
    return [spelling[label] for label in labels]


def _json_partition(text: str) -> dict[str, str]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the file is not valid JSON: {error}") from None
    if isinstance(content, dict) and "clusters" not in content:
        return dict(zip(content, _labels(content.values()), strict=True))
    content = content if isinstance(content, dict) else {"clusters": content}
    clusters, labels = content["clusters"], content.get("cluster_names")
    if not isinstance(clusters, list) or not all(isinstance(names, list) for names in clusters):
        raise InputError("the JSON holds no partition: 'clusters' must be lists of names")
    if not isinstance(labels, list) or len(labels) != len(clusters):
        labels = range(len(clusters))
    members = [
        (str(x), str(label)) for label, names in zip(labels, clusters, strict=True) for x in names
    ]
    require_distinct([name for name, _ in members], "items")
    return dict(members)


# --------------------------------------------------------------------------------------------------
# Tables by item name, whose columns the rules may name.


def roster(source: Any, names: Items = (), not_names: Sequence[object] = ()) -> Table:
    """The table in a file, a Dataset, a DataFrame or a mapping of columns.

    With `names`, the rows of these items in this order. Other rows are passed over.
    `not_names` are columns that name other items, such as each pupil's friend.
    """
    names, barred = list(names), [str(title).lower() for title in not_names]
    if isinstance(source, str | os.PathLike):
        with naming(source):
            titles, body = split_header(grid := trim(side_grid(source)), header=True)
            hints = Hints(header=True)
            if names:
                title = titles[item_column(body, titles, known_names(names), (), barred)]
                hints = Hints(header=True, name_column=title, totals=False)
            return roster(read_points(grid, hints), names, barred)
    if isinstance(source, Mapping):
        import pandas as pd

        try:
            source = pd.DataFrame(source)
        except ValueError as error:
            raise InputError(f"the columns form no table: {error}") from None
    table = table_of(source)
    if table is None:
        raise InputError(
            "a rule names a column, but there is no table with columns. Give one as attributes "
            "(--attributes) or, if the file is one, read it with layout='points' (--input points)"
        )
    if hasattr(source, "iloc") and source.index.dtype.kind in "iu":
        table = _named_by_column(table, names, barred)
    for column in table.columns:
        if column.role == NAMES and column.title.lower() in barred:
            raise InputError(
                f"the column {column.title!r} was taken to name the items. Title theirs 'name'"
            )
    require_distinct(table.names, "rows")
    row_of = {composed(str(name)): row for row, name in enumerate(table.names)}
    for name in names:
        if composed(str(name)) not in row_of:
            raise unknown("row of attributes for the item", name, table.names)
    return table.select([row_of[composed(str(name))] for name in names], names) if names else table


def _named_by_column(table: Table, names: list[Any], barred: Sequence[str]) -> Table:
    """A frame whose index only numbers the rows has its names in a column, or is in their order."""
    n, wanted = len(table.names), set(map(str, names))
    columns = [column for column in table.columns if column.title.lower() not in barred]
    titled = [column for column in columns if column.title.lower() in ITEM_TITLES]
    texts = [c for c in (columns if names else columns[:1]) if c.kind is Kind.NOMINAL]
    is_indexed = set(table.names) == set(names)
    texts = [] if is_indexed else texts
    for column in titled + texts:
        if len(cells := set(map(str, column.cells))) == n and cells >= wanted:
            if is_indexed and [*map(str, table.names)] != [*map(str, column.cells)]:
                raise InputError(
                    f"both the index and the column {column.title!r} of the attributes name the "
                    f"items, in different orders. Use set_index({column.title!r}), or drop it"
                )
            return replace(table, names=column.cells)
    is_unnamed = all(wanted.isdisjoint(map(str, column.cells)) for column in texts)
    is_in_order = 0 < len(names) == n and table.names == list(range(n)) and is_unnamed
    return replace(table, names=names) if is_in_order and isinstance(names[0], str) else table
