"""Read a file: recognise its layout, and hand it to the reader of that layout."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.arrays import array_table, array_weights, as_array
from cpp_solver.io.choices import DECIMALS, LAYOUTS, METRICS, TRIANGLES
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats import counted, matrix, network, pair_list, tsplib
from cpp_solver.io.formats.grid import Grid, choose_delimiter, is_workbook, read_sheet, split_text
from cpp_solver.io.formats.large_matrix import read_large_matrix
from cpp_solver.io.formats.points import read_points
from cpp_solver.io.formats.printouts import without_wrapping
from cpp_solver.io.formats.source import FilePath, decode, load
from cpp_solver.io.formats.trimming import trim
from cpp_solver.io.names import unknown
from cpp_solver.io.table import looks_like_distances

TABLE_LAYOUTS = (None, "matrix", "points", "pairs")
TEXT_READERS = {
    "cplib": counted.read_cplib,
    "phylip": counted.read_phylip,
    "orlib": counted.read_orlib,
    "tsplib": tsplib.read_tsplib,
}


@dataclass(frozen=True)
class Hints:
    """What the user said about the file."""

    layout: str | None
    metric: str | None
    encoding: str | None
    delimiter: str | None
    decimal: str | None
    sheet: str | None
    header: bool | None
    triangle: str | None
    name_column: str | None
    columns: tuple[str, ...] | None

    def refuse(self, what: str, *options: str) -> None:
        """No option is ignored in silence."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"--{option.replace('_', '-')} does not apply to {what}")


def read(
    path: FilePath,
    *,
    layout: str | None = None,
    metric: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    triangle: str | None = None,
    name_column: str | None = None,
    columns: Sequence[str] | None = None,
) -> Dataset:
    """Read a matrix, a pair list, a graph or a table of points. `path` may be `-`.

    The layout is recognised from the content. The keywords settle what a file leaves open:

    layout: `matrix`, `points`, `pairs`, or a format such as `cplib` or `phylip`.
    metric: the rows are points, to be compared by this metric.
    encoding: for text that is not UTF-8, UTF-16 or Windows-1252.
    delimiter: the character between cells, or `tab` or `space`.
    decimal: the decimal mark, `.` or `,`.
    sheet: the worksheet, by name.
    header: whether the first row holds titles.
    triangle: the half of a matrix that a bare run of numbers fills, row by row.
    name_column: the column that names the points.
    columns: the attributes of the points, or the two items and the weight of a pair list.
    """
    for what, value, choices in (
        ("layout", layout, LAYOUTS),
        ("metric", metric, METRICS),
        ("decimal mark", decimal, DECIMALS),
        ("triangle", triangle, TRIANGLES),
    ):
        if value is not None and value not in choices:
            raise unknown(what, value, choices)
    metric = None if metric == "precomputed" else metric
    chosen = (columns,) if isinstance(columns, str) else tuple(map(str, columns or ())) or None
    hints = Hints(
        layout, metric, encoding, delimiter, decimal, sheet, header, triangle, name_column, chosen
    )
    dataset = _read_content(load(path), hints)
    if dataset.table is None:
        hints.refuse(f"this file ({dataset.description})", "metric", "name_column")
        if dataset.layout != "pair list":
            hints.refuse(f"this file ({dataset.description})", "columns")
    elif metric and not layout and looks_like_distances(dataset.table.attributes(chosen)):
        raise InputError(
            "the file looks like a matrix of distances: square, symmetric and zero on the "
            "diagonal. Leave the metric out, or add --input points if its rows are points"
        )
    return replace(dataset, columns=chosen, metric=metric)


def _read_content(content: bytes, hints: Hints) -> Dataset:
    if content.startswith(b"\x93NUMPY"):
        hints.refuse("a NumPy file", "encoding", "delimiter", "decimal", "sheet", "header")
        return _read_npy(content, hints)
    if is_workbook(content):
        hints.refuse("a workbook", "encoding", "delimiter")
        return _read_grid(read_sheet(content, hints.sheet, hints.decimal), hints)
    hints.refuse("a text file", "sheet")
    text = decode(content, hints.encoding)
    layout = hints.layout or _declared_layout(text, hints)
    if layout in TABLE_LAYOUTS:
        return _read_delimited(text, hints)
    assert layout is not None
    hints.refuse(f"the {layout} layout", "delimiter", "decimal", "header", "triangle")
    if layout in TEXT_READERS:
        return TEXT_READERS[layout](text)
    return network.read_network(text, layout)


def _declared_layout(text: str, hints: Hints) -> str | None:
    """The format that the text announces in its first lines, if any."""
    if tsplib.is_tsplib(text):
        return "tsplib"
    if layout := network.network_layout(text):
        return layout
    return None if hints.metric or hints.triangle else counted.counted_layout(text)


def _read_npy(content: bytes, hints: Hints) -> Dataset:
    hints.refuse("a NumPy file", "triangle", "name_column")
    if hints.layout not in (None, "matrix", "points"):
        raise InputError("a NumPy file holds a matrix or points")
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # a damaged header fails in Python's parser or in allocation
        raise InputError(f"the file is no readable NumPy array: {error}") from None
    array = as_array(array)
    is_oblong = array.ndim == 2 and array.shape[0] != array.shape[1]
    if hints.layout == "points" or (not hints.layout and (hints.metric or is_oblong)):
        table = array_table(array, first_name=1)
        return Dataset("points", table.names, (f"{len(table.columns)} columns",), table=table)
    return array_weights(array, first_name=1)


def _read_delimited(text: str, hints: Hints) -> Dataset:
    text = without_wrapping(text)
    delimiter = choose_delimiter(text, hints.delimiter)
    is_plain = not (hints.metric or hints.triangle) and hints.decimal != ","
    if hints.layout in (None, "matrix") and is_plain:
        dataset = read_large_matrix(text, delimiter, hints.header)
        if dataset is not None:
            return dataset
    return _read_grid(split_text(text, delimiter, hints.decimal), hints)


def _read_grid(grid: Grid, hints: Hints) -> Dataset:
    layout = hints.layout or ("points" if hints.metric else None)
    if layout not in TABLE_LAYOUTS:
        raise InputError(f"the {layout} layout is plain text, but the file is a workbook")
    if layout in ("points", "pairs"):
        hints.refuse(layout, "triangle")
    grid = trim(grid)
    if layout in (None, "matrix"):
        if hints.triangle or matrix.is_bare_list(grid):
            return matrix.read_triangle(grid.part(int(bool(hints.header))), hints.triangle)
        dataset = _read_if_matrix(grid, hints)
        if dataset is not None:
            return dataset
    if layout == "pairs" or (layout is None and pair_list.is_pair_list(grid, hints.columns)):
        return pair_list.read_pairs(grid, hints.header, hints.columns)
    return read_points(grid, hints.header, hints.name_column, hints.columns, hints.metric)


def _read_if_matrix(grid: Grid, hints: Hints) -> Dataset | None:
    grid = matrix.with_names_first(grid)
    margins = matrix.margins_of(grid, hints.header)
    if not hints.layout and (pair_list.is_no_matrix(grid) or not matrix.is_matrix(grid, margins)):
        return None
    return matrix.read_matrix(grid, margins)
