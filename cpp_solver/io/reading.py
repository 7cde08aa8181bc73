"""Read a file: recognise its layout, and hand it to the reader of that layout."""

import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.io.arrays import array_table, array_weights, as_array
from cpp_solver.io.choices import DECIMALS, LAYOUTS, METRICS, TABLE_LAYOUTS, TRIANGLES, Hints
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.formats import benchmarks, matrix, network
from cpp_solver.io.formats.find_table import SKIPPED_TOTALS, trim
from cpp_solver.io.formats.grid import Grid, decode, load, split_text
from cpp_solver.io.formats.matrix import margins_of, with_names_first, without_wrapping
from cpp_solver.io.formats.pair_list import is_no_matrix, is_pair_list, read_pairs
from cpp_solver.io.formats.points import read_points
from cpp_solver.io.formats.workbook import is_workbook, read_sheet
from cpp_solver.io.names import require_choice, titles
from cpp_solver.io.table import looks_like_distances

TEXT_READERS = {
    "cplib": benchmarks.read_cplib,
    "phylip": benchmarks.read_phylip,
    "orlib": benchmarks.read_orlib,
    "capacitated": benchmarks.read_capacitated,
    "tsplib": benchmarks.read_tsplib,
    "graphml": network.read_graphml,
    "gml": network.read_gml,
    "pajek": network.read_pajek,
    "pace": network.read_pace,
}
GRID_OPTIONS = ("decimal", "header", "triangle", "name_column", "totals", "ignore_case")


@np.errstate(all="ignore")  # an infinite cell is named when it is used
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
    totals: bool | None = None,
    ignore_case: bool | None = None,
) -> Dataset:
    """Read a matrix, a pair list, a graph or a table of points. `path` may be `-`.

    The layout is recognised from the content. The keywords settle what a file leaves open:

    layout: `matrix`, `points`, `pairs`, `network`, or a format such as `cplib`.
    metric: the rows are points, to be compared by this metric.
    encoding: for text that is not UTF-8, UTF-16 or Windows-1252.
    delimiter: the character between cells, or `tab` or `space`.
    decimal: the decimal mark, `.` or `,`.
    sheet: the worksheet, by name.
    header: whether the first row holds titles.
    triangle: the half of a matrix that a bare run of numbers fills, row by row.
    name_column: the column that names the points.
    columns: the attributes of the points, or the two items and the weight of a pair list.
    totals: whether a row that adds up the others is a total, to be left out.
    ignore_case: whether names or categories that differ only in letter case are the same.
    """
    require_choice("layout", layout, LAYOUTS)
    require_choice("metric", metric, METRICS)
    require_choice("decimal mark", decimal, DECIMALS)
    require_choice("triangle", triangle, TRIANGLES)
    metric = None if metric == "precomputed" else metric
    chosen = titles(columns) or None
    hints = Hints(
        *(layout, metric, encoding, delimiter, decimal, sheet, header, triangle),
        *(name_column, chosen, totals, ignore_case),
    )
    dataset = _read_content(load(path), hints)
    this_file = f"this file ({dataset.description})"
    if totals and not any(detail.startswith(SKIPPED_TOTALS) for detail in dataset.details):
        hints.refuse(f"{this_file}: no row adds up the others", "totals")
    if dataset.table is None:
        hints.refuse(this_file, "metric", "name_column")
        if dataset.layout != "pair list":
            hints.refuse(this_file, "columns", "ignore_case")
    elif metric and not layout and looks_like_distances(dataset.table.attributes(chosen)):
        raise InputError(
            "the file looks like a matrix of distances: square, symmetric and zero on the "
            "diagonal. Leave the metric out, or add --input points if its rows are points"
        )
    return replace(dataset, columns=chosen, metric=metric or dataset.metric)


def _read_content(content: bytes, hints: Hints) -> Dataset:
    if content.startswith(b"\x93NUMPY"):
        hints.refuse("a NumPy file", "encoding", "delimiter", "sheet", *GRID_OPTIONS)
        return _read_npy(content, hints)
    if is_workbook(content):
        hints.refuse("a workbook", "encoding", "delimiter")
        return _read_grid(read_sheet(content, hints.sheet, hints.decimal), hints)
    hints.refuse("a text file", "sheet")
    text = decode(content, hints.encoding)
    del content  # a large file is held in one form at a time
    layout = hints.layout
    if layout in (None, "network"):
        layout = _declared_layout(text, hints)
    if layout is None or layout in TABLE_LAYOUTS:
        text = text if hints.delimiter else without_wrapping(text)
        grid = split_text(text, hints.delimiter, hints.decimal)
        del text
        return _read_grid(grid, hints)
    hints.refuse(f"the {layout} layout", "delimiter", *GRID_OPTIONS)
    return TEXT_READERS[layout](text)


def _declared_layout(text: str, hints: Hints) -> str | None:
    """The format that the text announces in its first lines, if any."""
    if benchmarks.is_tsplib(text):
        return "tsplib"
    if layout := network.network_layout(text):
        return layout
    return None if hints.metric or hints.triangle else benchmarks.counted_layout(text)


def _read_npy(content: bytes, hints: Hints) -> Dataset:
    if hints.layout not in (None, "matrix", "points", "network"):
        raise InputError("a NumPy file holds a matrix or points")
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # a damaged header fails in Python's parser or in allocation
        raise InputError(f"the file is no readable NumPy array: {error}") from None
    array = as_array(array)
    is_oblong = array.ndim == 2 and array.shape[0] != array.shape[1]
    if hints.layout == "points" or (not hints.layout and (hints.metric or is_oblong)):
        table = array_table(array, start=1)
        return Dataset("points", table.names, table=table)
    return array_weights(array, start=1)


def _read_grid(grid: Grid, hints: Hints) -> Dataset:
    layout = hints.layout or ("points" if hints.metric else None)
    if layout and layout not in TABLE_LAYOUTS:
        raise InputError(f"the {layout} layout is plain text, but the file is a workbook")
    if layout in ("points", "pairs"):
        hints.refuse(layout, "triangle")
    grid = trim(grid)
    if layout in (None, "matrix", "network"):
        if hints.triangle or matrix.is_bare_list(grid):
            return matrix.read_triangle(grid, hints.triangle, hints.header)
        named = with_names_first(grid)
        margins = margins_of(named, hints.header)
        if layout == "matrix" or (not is_no_matrix(named) and matrix.is_matrix(named, margins)):
            return matrix.read_matrix(named, margins, hints.totals)
    if layout == "pairs" or (layout != "points" and is_pair_list(grid, hints)):
        return read_pairs(grid, hints)
    return read_points(grid, hints)
