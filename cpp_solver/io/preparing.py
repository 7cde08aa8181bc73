"""Turn whatever `solve` accepts into a checked `Instance`."""

import os
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.arrays import (
    array_table,
    array_weights,
    as_array,
    frame_table,
    frame_weights,
    series_pairs,
)
from cpp_solver.io.choices import METRICS, SYMMETRIZE
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.distances import measure
from cpp_solver.io.formats import benchmarks
from cpp_solver.io.instance import Instance, require_dense_limit
from cpp_solver.io.matrices import is_clean, make_symmetric, require_directions
from cpp_solver.io.names import require_choice, require_distinct, titles
from cpp_solver.io.pairs import from_graph, from_sparse, undirected
from cpp_solver.io.table import NAMES, Column, Levels, Table, describe, looks_like_distances


def prepare(
    data: Any,
    *,
    metric: str = "precomputed",
    columns: Sequence[Hashable] | None = None,
    standardize: bool = False,
    nominal: Sequence[Hashable] | None = None,
    ordinal: Levels | Sequence[Hashable] | None = None,
    symmetrize: str | None = None,
    missing: float | str | None = None,
    rule_columns: Sequence[Hashable] = (),
    wants_points: bool = False,
) -> Instance:
    """Check the data, and measure them if they are points. The data are never changed.

    `columns` chooses the attributes, which are otherwise all but the `rule_columns`.
    `wants_points` says that the criterion is defined on coordinates.
    """
    require_choice("metric", metric, METRICS)
    require_choice("way to symmetrize", symmetrize, SYMMETRIZE)
    if isinstance(data, str | os.PathLike):
        raise InputError(f"the data is a path. Pass cpp_solver.read({os.fspath(data)!r})")
    chosen = None if columns is None else titles(columns)
    if isinstance(data, Dataset):
        missing = data.missing if missing is None else missing
        if metric == "precomputed":
            metric = data.metric or metric
        if data.table is not None:
            chosen = data.columns if chosen is None else chosen
        elif chosen == data.columns:
            chosen = None  # the reader has taken the pairs from them
    if metric == "precomputed":
        kinds = {"nominal": titles(nominal), "ordinal": titles(ordinal)}
        asked = {"columns": chosen is not None, "standardize": standardize, **kinds}
        for option in filter(asked.get, asked):
            raise InputError(f"{option} applies to a table of points, so needs a metric (--metric)")
        if not (isinstance(data, Dataset) and data.tsplib_distance):
            return _weights(data, symmetrize, missing)

    require_directions(False, symmetrize)
    if metric == "precomputed":
        return replace(_tsplib_weights(data, wants_points), missing=missing)
    table = points_table(data, metric)
    require_distinct(table.names, "rows")
    attributes = attributes_of(table, chosen, rule_columns, nominal, ordinal)
    if not isinstance(data, Dataset) and chosen is None and looks_like_distances(attributes):
        raise InputError(
            "these points look like a matrix of distances: square, symmetric and zero on the "
            "diagonal. Use metric='precomputed' or, if they are points, list their `columns`"
        )
    instance = measure(table.names, attributes, metric, standardize, wants_points)
    notes = instance.notes
    as_read = data.table if isinstance(data, Dataset) else None
    if as_read and describe(attributes) != describe(as_read.attributes(data.columns)):
        notes = (f"compared on {describe(attributes)}", *notes)
    return replace(instance, notes=notes, missing=missing, measure=_how(metric, table, attributes))


def _how(metric: str, table: Table, attributes: Sequence[Column]) -> str:
    """Say how points were compared. Nothing is cut short, since a proof's reader relies on it."""
    used = {column.title for column in attributes}
    unused = [c.title for c in table.columns if c.title not in used and c.role != NAMES]
    if not unused:
        return f"metric={metric!r}, on all {len(attributes):,} columns"
    titles_used = [column.title for column in attributes]
    return f"metric={metric!r}, on the columns {titles_used!r}, and without {unused!r}"


def attributes_of(
    table: Table, columns: Any, rule_columns: Any, nominal: Any, ordinal: Any
) -> list[Column]:
    """The columns that the items are compared on, typed as the user asks."""
    chosen = None if columns is None else titles(columns)
    levels = ordinal if isinstance(ordinal, Mapping) else dict.fromkeys(titles(ordinal))
    return table.attributes(chosen, titles(rule_columns), titles(nominal), levels)


def table_of(data: Any) -> Table | None:
    """The table with titled columns that the data hold, if any."""
    if isinstance(data, Dataset | Table):
        return data if isinstance(data, Table) else data.table
    if _is_instance(data, "pandas", "Series"):
        data = data.to_frame()
    return frame_table(data) if _is_instance(data, "pandas", "DataFrame") else None


def _is_instance(data: object, module: str, *classes: str) -> bool:
    """`isinstance` without the import: an object's own module is always loaded."""
    loaded = sys.modules.get(module)
    return loaded is not None and any(isinstance(data, getattr(loaded, name)) for name in classes)


def _is_sparse(data: object) -> bool:
    return _is_instance(data, "scipy.sparse", "sparray", "spmatrix")


def _weights(data: Any, symmetrize: str | None, missing: float | str | None) -> Instance:
    dataset = dataset_of_weights(data)
    require_directions(dataset.directed, symmetrize)
    if dataset.table is not None:
        raise InputError(
            f"the file is neither a square matrix nor a list of pairs, but a table of "
            f"{len(data.names):,} rows with the columns {describe(data.table.attributes())}. "
            "If its rows are points, give a metric, such as --metric euclidean. "
            "Otherwise say what it is with --input, or how its cells are parted with --delimiter"
        )
    notes = () if dataset is data else dataset.details  # a file's were shown when it was read
    if (given := dataset.matrix) is None:
        instance = undirected(dataset, symmetrize, missing)
        return replace(instance, maximize=dataset.maximize, notes=notes)
    matrix = np.require(given, np.float64, ("C", "W", "A"))
    if symmetrize or not is_clean(matrix):
        matrix = matrix.copy() if np.may_share_memory(matrix, given) else matrix
        notes += make_symmetric(matrix, dataset.names, symmetrize, given.dtype == np.float32)
    return Instance(dataset.names, matrix, maximize=dataset.maximize, notes=notes, missing=missing)


def dataset_of_weights(data: Any) -> Dataset:
    """The weights as they are given, in both directions."""
    if isinstance(data, Dataset):
        return data
    if _is_instance(data, "pandas", "DataFrame"):
        return frame_weights(data)
    if _is_instance(data, "pandas", "Series") and data.index.nlevels == 2:
        return series_pairs(data)
    if _is_instance(data, "networkx", "Graph"):
        return from_graph(data)
    return from_sparse(data) if _is_sparse(data) else array_weights(as_array(data))


def _tsplib_weights(data: Dataset, wants_points: bool) -> Instance:
    table, distance = data.table, data.tsplib_distance
    assert table and distance
    if wants_points and distance.startswith(("EUC", "CEIL", "ATT")):
        note = f"the raw coordinates are used, and not TSPLIB's rounded {distance} distances"
        instance = measure(table.names, table.columns, "euclidean", wants_points=True)
        return replace(instance, notes=(note,), measure=note)
    matrix = benchmarks.prescribed_distances(table, distance)
    instance = _weights(Dataset(data.layout, table.names, matrix=matrix), None, None)
    return replace(instance, measure=f"TSPLIB's {distance} distances")


def points_table(data: Any, metric: str) -> Table:
    if (table := table_of(data)) is not None:
        return table.without_text(metric) if isinstance(data, Dataset) else table
    if isinstance(data, Dataset):
        raise InputError(
            f"a metric applies to points, but the file was read as: {data.description}. "
            "Leave the metric out, or read it with layout='points' (--input points)"
        )
    if _is_instance(data, "networkx", "Graph"):
        raise InputError("a metric applies to points, but a graph has weights of its own")
    if _is_sparse(data):
        require_dense_limit(data.shape[0])
        data = data.toarray()
    return array_table(as_array(data))
