"""The user's data and options, checked together, with names turned into indices."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import InputError
from cpp_solver.criteria import CRITERION_NAMES, criterion_named
from cpp_solver.criteria.criterion import Criterion
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.instance import Instance
from cpp_solver.io.preparing import prepare
from cpp_solver.model.options import Options, suggestion, whole_number

MAX_TOTAL_ITEM_WEIGHT = 10**7  # its square must stay exact in a double


class Names:
    """Finds items by name. A file's names are text, so 3 also finds "3"."""

    def __init__(self, names: Sequence[Hashable]) -> None:
        self.names = names

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        by_text: dict[Hashable, int] = {str(name): item for item, name in enumerate(self.names)}
        return by_text | {name: item for item, name in enumerate(self.names)}

    def find(self, name: Any, where: str) -> int:
        for key in (name, str(name)):
            if isinstance(key, Hashable) and key in self._index:
                return self._index[key]
        raise InputError(f"{where}: there is no item {name!r}{suggestion(name, self.names)}")

    def tuples(self, given: Any, width: int, where: str) -> Ints:
        if given is None:
            return np.empty((0, width), np.int64)
        rows = given.to_numpy().tolist() if hasattr(given, "to_numpy") else given
        found = []
        for row in rows if _is_collection(rows) else [rows]:
            if not _is_collection(row) or len(row := list(row)) != width:
                wanted = f"a list of {width} names each, such as [{tuple('ABC'[:width])}]"
                raise InputError(f"{where} must be {wanted}; found {row!r}")
            found.append([self.find(name, where) for name in row])
        return np.array(found, np.int64).reshape(-1, width)

    def values(self, given: Any, where: str, default: object = None) -> list[Any]:
        """One value an item, from a sequence in input order or from a mapping by name."""
        n = len(self.names)
        if hasattr(given, "to_dict") and not hasattr(given, "columns"):  # a pandas Series
            index = given.index.tolist()
            unnamed = index == list(range(n)) and not all(key in self._index for key in index)
            given = given.tolist() if unnamed else given.to_dict()
        if isinstance(given, Mapping):
            values = [default] * n
            for name, value in given.items():
                values[self.find(name, where)] = value
        elif not _is_collection(given):
            raise InputError(f"{where} must give a value for each item, not {given!r}")
        elif len(values := list(given)) != n:
            raise InputError(f"{where} has {len(values)} values for {n} items")
        for item, value in enumerate(values):
            if value is None or value != value:
                raise InputError(f"{where} gives nothing for the item {self.names[item]!r}")
        return values

    def labels(self, given: Any, where: str) -> Ints:
        """A partition, given as a result, labels, a mapping, a table, or lists of names."""
        if hasattr(given, "status"):
            given = given.clusters
        elif hasattr(given, "columns") and {"item", "cluster"} <= set(given.columns):
            given = dict(zip(given["item"], given["cluster"], strict=True))
        if isinstance(given, list | tuple) and given and all(map(_is_collection, given)):
            by_name: dict[Hashable, int] = {}
            for label, members in enumerate(given):
                for name in members:
                    if by_name.setdefault(name, label) != label:
                        raise InputError(f"{where} puts the item {name!r} in two clusters")
            given = by_name
        number: dict[Hashable, int] = {}
        values = self.values(given, where)
        return np.array([number.setdefault(value, len(number)) for value in values], np.int64)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


@dataclass(frozen=True, eq=False)
class Request:
    instance: Instance
    options: Options
    names: Names
    criterion: Criterion
    maximize: bool  # also true of a separation criterion
    item_weights: Ints
    together: Ints  # pairs
    apart: Ints

    @property
    def n(self) -> int:
        return len(self.instance.names)

    def name(self, item: int) -> str:
        return str(self.instance.names[item])


def make_request(data: Any, options: Options) -> Request:
    criterion = criterion_named(options.criterion)
    read_as = data.metric if isinstance(data, Dataset) else None
    if criterion.squares and "sqeuclidean" in (options.metric, read_as):
        raise InputError(f"{criterion.name} squares the distances itself: use the metric euclidean")
    given_weights = options.item_weights
    column = given_weights if isinstance(given_weights, str) else None
    instance = prepare(
        data,
        metric=options.metric,
        columns=options.columns,
        standardize=options.standardize,
        nominal=options.nominal,
        ordinal=options.ordinal,
        weight_column=column,
        wants_points=criterion.squares,
    )
    if not len(instance.names):
        raise InputError("there are no items to partition")
    names = Names(instance.names)
    if column is not None:
        from cpp_solver.io.side_files import column_values

        if (given_weights := column_values(data, column)) is None:
            raise InputError(f"item_weights: the data have no column {column!r}")
    return Request(
        instance,
        options,
        names,
        criterion,
        is_maximised(criterion, options.maximize, instance),
        _item_weights(names, given_weights),
        names.tuples(options.must_link, 2, "must_link"),
        names.tuples(options.cannot_link, 2, "cannot_link"),
    )


def is_maximised(criterion: Criterion, asked: bool | None, instance: Instance) -> bool:
    if asked is None:  # a file's format may say that its weights are similarities
        return criterion.maximised or (criterion.sums_pairs and instance.maximize)
    if asked and not (criterion.maximised or criterion.either_sense):
        able = " and ".join(name for name in CRITERION_NAMES if criterion_named(name).either_sense)
        raise InputError(f"maximize is for {able} only: {criterion.name} is minimised")
    return criterion.maximised or bool(asked)


def _item_weights(names: Names, given: Any) -> Ints:
    if given is None:
        return np.ones(len(names.names), np.int64)
    weights = [
        whole_number(f"the item weight of {name!r}", value)
        for name, value in zip(names.names, names.values(given, "item_weights", 1), strict=True)
    ]
    if sum(weights) > MAX_TOTAL_ITEM_WEIGHT:
        raise InputError(f"item_weights may add up to {MAX_TOTAL_ITEM_WEIGHT:,}: use a larger unit")
    return np.array(weights, np.int64)
