"""The small tables that go with the data: a partition, item weights and links.

Each reader takes the names of the data's items. They tell a header from a row, and the items'
column from the others, whatever the titles are.
"""

import json
import math
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid, choose_delimiter, is_workbook, read_sheet, split_text
from cpp_solver.io.formats.numbers import is_number, is_value
from cpp_solver.io.formats.source import FilePath, decode, load
from cpp_solver.io.formats.trimming import trim
from cpp_solver.io.names import numbered, require_distinct
from cpp_solver.io.preparing import table_of
from cpp_solver.io.table import Kind
from cpp_solver.io.writing import NAME_TITLES, unguarded

Link = tuple[str, str]

ITEM_TITLES = ("", "id", "node", *NAME_TITLES)
CLUSTER_TITLES = ("cluster", "group", "label", "community", "class", "team", "table", "partition")
TOGETHER = ("together", "must-link", "must_link", "must link", "must")
APART = ("apart", "cannot-link", "cannot_link", "cannot link", "cannot")


def read_partition(path: FilePath, names: Iterable[Hashable] = ()) -> dict[str, str]:
    """The cluster of each item, from a table `item,cluster` or from JSON with `clusters`."""
    with _naming(path):
        content = load(path)
        if not is_workbook(content) and (text := decode(content).lstrip()).startswith(("{", "[")):
            return _json_partition(text)
        grid = trim(_grid(content), may_have_totals=False)
        if grid.width == 1:  # labels alone, in the order of items that have no names
            clusters = grid.part(int(_has_partition_header(grid))).column(0)
            return dict(zip(map(str, numbered(len(clusters))), clusters, strict=True))
        known = set(map(str, names))
        item_column = _column_of_names(grid, known)
        titled = [i for i in _titled(grid, CLUSTER_TITLES) if i != item_column]
        if grid.width > 2 and not titled:
            raise InputError("a partition with more than two columns needs one titled 'cluster'")
        cluster_column = titled[0] if titled else int(item_column != 1)
        if item_column is None:
            has_header = _has_partition_header(grid)
            candidates = [*(_titled(grid, NAME_TITLES) if has_header else ()), 0, 1]
            item_column = next(index for index in candidates if index != cluster_column)
        else:
            first, *rest = grid.column(item_column)
            has_header = not _names_item(first, known) or (first in rest and bool(titled))
        body = grid.part(int(has_header))
        clusters = _filled_column(body, cluster_column, "cluster")
        return dict(zip(_items(body, item_column), clusters, strict=True))


def read_item_weights(path: FilePath, names: Iterable[Hashable] = ()) -> dict[str, float]:
    """The weight of each item, from a table `item,weight`."""
    with _naming(path):
        grid = trim(_grid(load(path)))
        item_column = _column_of_names(grid, set(map(str, names))) or 0
        titled = [index for index in _titled(grid, ["weight"]) if index != item_column]
        if grid.width != 2 and not titled:
            raise InputError("item weights need two columns, or else one that is titled 'weight'")
        cells = grid.column(titled[0] if titled else 1 - item_column)
        start = int(not is_value(cells[0]))
        body = grid.part(start)
        weights = body.numbers(cells[start:], body.line).tolist()
        for row, weight in enumerate(weights):
            if not math.isfinite(weight):
                raise InputError(f"{body.line(row)} has no finite weight")
        return dict(zip(_items(body, item_column), weights, strict=True))


def read_links(path: FilePath, names: Iterable[Hashable] = ()) -> tuple[list[Link], list[Link]]:
    """The pairs to keep together and those to keep apart, from `item,item,together|apart`."""
    together: list[Link] = []
    apart: list[Link] = []
    known = set(map(str, names))
    with _naming(path):
        grid = _grid(load(path))
        for index, row in enumerate(grid.rows):
            kind = row[2].lower() if len(row) > 2 else ""  # remarks may follow
            if all(row[:2]) and kind in TOGETHER + APART:
                (together if kind in TOGETHER else apart).append((row[0], row[1]))
            elif together or apart or known.issuperset(row[:2]) or not _may_precede_links(row):
                raise InputError(
                    f"{grid.line(index)} must hold two items and then 'together' or 'apart', "
                    f"but holds {', '.join(row)[:80]!r}"
                )
        if grid.rows and not (together or apart):
            raise InputError("no row holds two items and then 'together' or 'apart'")
    return together, apart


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


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    """Say which of the user's several files an error is about."""
    try:
        yield
    except InputError as error:
        name = os.fspath(path)
        raise InputError(str(error) if name in str(error) else f"{name}: {error}") from None


def _grid(content: bytes) -> Grid:
    if is_workbook(content):
        return read_sheet(content)
    text = decode(content)
    return split_text(text, choose_delimiter(text))


def _filled_column(body: Grid, index: int, what: str) -> list[str]:
    cells = body.column(index)
    if "" in cells:
        raise InputError(f"{body.line(cells.index(''))} has no {what}")
    return cells


def _items(body: Grid, index: int) -> list[str]:
    names = _filled_column(body, index, "item")
    if body.delimiter:
        names = [unguarded(name) for name in names]
    require_distinct(names, "rows")
    return names


def _titled(grid: Grid, wanted: Sequence[str]) -> list[int]:
    titles = [title.lower() for title in grid.rows[0]]
    return [titles.index(title) for title in wanted if title in titles]


def _names_item(cell: str, known: set[str]) -> bool:
    return cell in known or unguarded(cell) in known


def _column_of_names(grid: Grid, known: set[str]) -> int | None:
    """The one column that names most of the items, unless they are numbers, as clusters are."""
    counts = [
        sum(_names_item(cell, known) for cell in set(grid.column(index)))
        for index in range(grid.width)
    ]
    best = counts.index(max(counts))
    is_clear = counts[best] > 0 and counts.count(counts[best]) == 1
    return best if is_clear and not all(map(is_number, grid.column(best)[1:])) else None


def _has_partition_header(grid: Grid) -> bool:
    names_cluster = bool(_titled(grid, CLUSTER_TITLES))
    first, *rest = grid.column(grid.width - 1)
    is_above_numbers = bool(rest) and not is_number(first) and all(map(is_number, rest))
    return names_cluster or is_above_numbers or grid.rows[0][0].lower() in ITEM_TITLES


def _may_precede_links(row: Sequence[str]) -> bool:
    """Whether the row is a title or a header, and not a link that is cut short or misspelt."""
    if len(row) < 3:
        return len(row) == 1
    kind = row[2].lower()
    return "|" in kind or "/" in kind or not get_close_matches(kind, TOGETHER + APART, cutoff=0.7)


def _json_partition(text: str) -> dict[str, str]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the file is not valid JSON: {error}") from None
    if isinstance(content, dict) and "clusters" not in content:
        return {name: str(cluster) for name, cluster in content.items()}
    clusters = content["clusters"] if isinstance(content, dict) else content
    if not isinstance(clusters, list) or not all(isinstance(names, list) for names in clusters):
        raise InputError("the JSON holds no partition: 'clusters' must be lists of names")
    members = [(str(name), str(label)) for label, names in enumerate(clusters) for name in names]
    require_distinct([name for name, _ in members], "items")
    return dict(members)
