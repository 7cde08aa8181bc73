"""The small tables that go with the data: partitions, numbers by item, clusters and links."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, dropwhile
from pathlib import Path
from typing import Any

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.io.coordinates import YES_NO
from cpp_solver.io.formats.by_item import (
    Items,
    by_item,
    is_near,
    known_names,
    naming,
    side_grid,
    starts_with_header,
)
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.headers import split_header
from cpp_solver.io.formats.numbers import END, is_number, is_value
from cpp_solver.io.formats.source import decode, load
from cpp_solver.io.formats.totals import LABEL, without_total_rows
from cpp_solver.io.formats.trimming import NOTE, trim
from cpp_solver.io.formats.workbook import is_workbook
from cpp_solver.io.names import composed, is_counter, numbered, require_distinct, spellings
from cpp_solver.io.preparing import table_of
from cpp_solver.io.table import Kind
from cpp_solver.io.writing import unguarded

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
