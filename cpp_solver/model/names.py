"""From the names in the user's options to the items' indices."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import InputError
from cpp_solver.io.names import is_collection
from cpp_solver.model.options import suggestion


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
        for row in rows if is_collection(rows) else [rows]:
            if not is_collection(row) or len(row := list(row)) != width:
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
        elif not is_collection(given):
            raise InputError(f"{where} must give a value for each item, not {given!r}")
        elif len(values := list(given)) != n:
            raise InputError(f"{where} has {len(values)} values for {n} items")
        for item, value in enumerate(values):
            if value is None or value != value:
                raise InputError(f"{where} gives nothing for the item {self.names[item]!r}")
        return values

    def labels(self, given: Any, where: str) -> Ints:
        return self.partition(given, where)[0]

    def partition(self, given: Any, where: str) -> tuple[Ints, list[Hashable]]:
        """Labels and the clusters' own names, from a result, labels, a mapping, a table, or lists
        of names."""
        if hasattr(given, "status"):
            named = getattr(given, "cluster_names", None)
            given = (
                {name: named[label] for name, label in zip(given.names, given.labels, strict=True)}
                if named
                else given.clusters
            )
        elif hasattr(given, "columns") and {"item", "cluster"} <= set(given.columns):
            given = dict(zip(given["item"], given["cluster"], strict=True))
        if isinstance(given, list | tuple) and given and all(map(is_collection, given)):
            by_name: dict[Hashable, int] = {}
            for label, members in enumerate(given):
                for name in members:
                    if by_name.setdefault(name, label) != label:
                        raise InputError(f"{where} puts the item {name!r} in two clusters")
            given = by_name
        number: dict[Hashable, int] = {}
        values = self.values(given, where)
        labels = [number.setdefault(value, len(number)) for value in values]
        return np.array(labels, np.int64), list(number)
