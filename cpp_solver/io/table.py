"""A table of items by attributes, and the choice and typing of its columns."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import NUMBER_METRICS
from cpp_solver.io.formats.numbers import is_number
from cpp_solver.io.names import composed, listing, unknown

# The levels of each ordinal column from low to high. A column of numbers needs none.
Levels = Mapping[Any, Sequence[Hashable] | None]

NAMES = "names"  # the role of the column that names the items
SECONDS_A_DAY = 86_400


class Kind(StrEnum):
    QUANTITATIVE = "quantitative"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    cells: Sequence[Any]  # as the user gave them
    kind: Kind
    values: Floats  # numbers, codes of categories, or ranks; NaN in an empty cell
    role: str | None = None  # what the column is, if it is no attribute
    fault: str | None = None  # why it cannot be used until the user says what kind it is
    doubt: str | None = None  # why it cannot be used until the user chooses it
    lookalikes: str | None = None  # the question, if two categories may be one
    is_date: bool = False  # then the values count days

    @cached_property
    def magnitude(self) -> float:
        return float(np.abs(self.values).max())


def category_codes(cells: Sequence[Any], empty: Sequence[bool]) -> Floats:
    code: dict[Any, int] = {}
    codes = [code.setdefault(cell, len(code)) for cell in cells]
    return np.where(empty, np.nan, codes)


@dataclass(frozen=True, eq=False)
class Table:
    names: Sequence[Hashable]
    columns: Sequence[Column]
    line: Callable[[int], str] | None = None  # where a row stands in its file

    def find(self, title: object) -> Column | None:
        """The column with this title; failing that, with this title in another case."""
        wanted = str(title).strip()
        exact = (column for column in self.columns if column.title == wanted)
        similar = (column for column in self.columns if column.title.lower() == wanted.lower())
        return next(exact, None) or next(similar, None)

    def column(self, title: object) -> Column:
        found = self.find(title)
        if found is None:
            raise unknown("column", title, (column.title for column in self.columns))
        return found

    def place(self, item: int, title: object) -> str:
        """Names a cell, for an error."""
        name = repr(self.names[item])
        row = f"{self.line(item)} ({name})" if self.line else f"row {name}"
        return f"{row}, column {self.column(title).title!r}"

    def numbers(self, title: object) -> Floats:
        """A column that must hold a finite number for each item."""
        column = self.column(title)
        is_faulty = ~np.isfinite(column.values) | (column.kind is not Kind.QUANTITATIVE)
        if is_faulty.any():
            words = [not str(cell).replace(".", "").isdigit() for cell in column.cells]
            item = int((is_faulty & words).argmax())
            raise InputError(
                f"{self.place(item, title)} needs a number, not {column.cells[item]!r}"
            )
        return column.values

    def categories(self, title: object) -> list[str | None]:
        """Each item's category, in one spelling. None for an empty cell."""
        column = self.column(title)
        if column.lookalikes:
            raise InputError(column.lookalikes)
        first = dict(zip(column.values[::-1].tolist(), map(_text, column.cells[::-1]), strict=True))
        return [first.get(value) for value in column.values.tolist()]

    def mentions(self, titles: Sequence[object]) -> list[tuple[int, int]]:
        """Each item, with each item that it names in these columns. A cell may list several."""
        number = {composed(str(name)): item for item, name in enumerate(self.names)}
        pairs = []
        for column in map(self.column, titles):
            for item, cell in enumerate(map(_text, column.cells)):
                if cell not in number and (np.isnan(column.values[item]) or cell == "-"):
                    continue
                for name in [cell] if cell in number else filter(None, re.split(" *[,;] *", cell)):
                    if name not in number:
                        error = unknown("item", name, self.names)
                        raise InputError(f"{self.place(item, column.title)}: {error}")
                    pairs.append((item, number[name]))
        return pairs

    def select(self, rows: Sequence[int], names: Sequence[Hashable]) -> "Table":
        """These rows, under these names."""
        columns = [
            replace(column, cells=[column.cells[row] for row in rows], values=column.values[rows])
            for column in self.columns
        ]
        line = self.line
        return Table(names, columns, line and (lambda item: line(rows[item])))

    def attributes(
        self,
        chosen: Sequence[Hashable] | None = None,
        rule_columns: Sequence[Hashable] = (),
        nominal: Sequence[Hashable] = (),
        ordinal: Levels | None = None,
    ) -> list[Column]:
        """The columns on which items are compared, each of the kind that the user asked for."""
        retyped = {
            column: replace(column, kind=Kind.NOMINAL, fault=None, doubt=None)
            for column in map(self.column, nominal)
        }
        for title, levels in (ordinal or {}).items():
            if self.column(title) in retyped:
                raise InputError(f"the column {title!r} cannot be both nominal and ordinal")
            retyped[self.column(title)] = self._as_ordinal(self.column(title), levels)
        if chosen is None:
            ruled = set(map(self.find, rule_columns))
            used = [c for c in self.columns if (not c.role or c in retyped) and c not in ruled]
        else:
            used = list(dict.fromkeys(self.column(title) for title in chosen))
        for column in retyped.keys() - used:
            raise InputError(f"the column {column.title!r} is given a kind, but is not used")
        return [retyped.get(c) or (replace(c, doubt=None) if chosen else c) for c in used]

    def without_text(self, metric: str | None) -> "Table":
        """Words have no place in a distance between numbers. `usage` lists what is left out."""
        used = self.attributes() if metric in NUMBER_METRICS else []
        nominal = (c for c in used if c.kind is Kind.NOMINAL and not c.fault)
        texts = {column for column in nominal if not any(map(is_number, column.cells))}
        if len(texts) == len(used):
            return self
        columns = [replace(c, role="text") if c in texts else c for c in self.columns]
        return replace(self, columns=columns)

    def usage(self, chosen: Sequence[str] | None) -> Iterator[str]:
        """What became of each column."""
        used = self.attributes(chosen)
        yield f"columns {describe(used)}"
        titles = {column.title for column in used}
        unused = []
        for column in self.columns:
            title = column.title or "the first column"
            if column.role == NAMES:
                yield f"names from {title}"
            elif column.title not in titles:
                unused.append(f"{title} ({column.role or 'not chosen'})")
        if unused:
            yield f"not used: {listing(unused)}"
        if empty := sum(int(np.isnan(column.values).sum()) for column in used):
            yield f"empty cells: {empty:,}"

    def _as_ordinal(self, column: Column, levels: Sequence[Hashable] | None) -> Column:
        present = ~np.isnan(column.values)
        ranks = np.full(len(present), np.nan)
        if levels:
            rank = {str(level): index for index, level in enumerate(levels)}
            for item in np.flatnonzero(present).tolist():
                if str(column.cells[item]) not in rank:
                    raise InputError(
                        f"item {self.names[item]!r} has {column.cells[item]!r} in the column "
                        f"{column.title!r}, which is none of its levels: {listing(levels)}"
                    )
                ranks[item] = rank[str(column.cells[item])]
        elif column.kind is Kind.NOMINAL:
            raise InputError(
                f"the column {column.title!r} holds text, so list its levels from low to high "
                f"(--ordinal {column.title}=low,mid,high)"
            )
        else:
            ranks[present] = np.unique(column.values[present], return_inverse=True)[1]
        return replace(column, kind=Kind.ORDINAL, values=ranks, fault=None, doubt=None)


def _text(cell: object) -> str:
    """pandas makes floats of whole numbers that stand beside an empty cell."""
    return composed(str(cell).removesuffix(".0" * isinstance(cell, float)))


def describe(columns: Sequence[Column]) -> str:
    """Such as `x, y (quantitative), colour (nominal)`."""
    by_kind = {kind: [column.title for column in columns if column.kind is kind] for kind in Kind}
    parts = [f"{listing(titles)} ({kind})" for kind, titles in by_kind.items() if titles]
    return ", ".join(parts) or "none"


def table_of_numbers(
    values: Floats, names: Sequence[Hashable], titles: Sequence[Hashable]
) -> Table:
    columns = [
        Column(str(title), numbers, Kind.QUANTITATIVE, numbers)
        for title, numbers in zip(titles, values.T, strict=True)
    ]
    return Table(names, columns)


def looks_like_distances(columns: Sequence[Column]) -> bool:
    """Whether these attributes form a symmetric matrix with a zero diagonal."""
    if len(columns) < 3 or len(columns) != len(columns[0].values):
        return False
    if any(column.kind is not Kind.QUANTITATIVE for column in columns):
        return False
    values = np.stack([column.values for column in columns])
    is_hollow = values.any() and not values.diagonal().any()
    return bool(is_hollow and np.allclose(values, values.T, atol=0))
