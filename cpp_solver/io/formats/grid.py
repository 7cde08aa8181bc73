"""The cells of delimited text or of a worksheet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Self

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.numbers import END, Place, parse_rows

# A ruled line, a comment in a cell, or the hint on the delimiter that Excel takes.
DECORATION = re.compile(rf"[-=_:+ {END}]*?[-=_]{{3}}[-=_:+ {END}]*+|#( [^{END}]*)?|sep=.?")


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of cells. No row is empty, and none ends in an empty cell.

    A row is kept as one text: a large matrix then needs no string for each cell.
    """

    texts: Sequence[str] = ()
    lines: Sequence[int] = ()  # where each row stands in the file
    lengths: Sequence[int] = ()
    delimiter: str | None = None  # none in a worksheet
    decimal: str | None = None
    is_padded: bool = True  # whether the file gives every row the same number of cells
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def width(self) -> int:
        return max(self.lengths, default=0)

    def row(self, index: int) -> list[str]:
        return list(map(str.strip, self.texts[index].split(END)))

    def cell(self, row: int, column: int) -> str:
        text = self.texts[row]
        if not column and END in text:  # spare a wide row the copy of all that follows
            return text[: text.index(END)].strip()
        return "".join(text.split(END, column + 1)[column : column + 1]).strip()

    def column(self, index: int) -> list[str]:
        if not index:
            return [self.cell(row, 0) for row in range(len(self))]
        padding = END * index
        return [(text + padding).split(END, index + 1)[index].strip() for text in self.texts]

    def filled_column(self, index: int, what: str) -> list[str]:
        cells = self.column(index)
        if "" in cells:
            raise InputError(f"{self.line(cells.index(''))} has no {what}")
        return cells

    @cached_property
    def columns(self) -> list[Sequence[str]]:
        return list(zip_longest(*map(self.row, range(len(self))), fillvalue=""))

    def line(self, row: int) -> str:
        return f"{'line' if self.delimiter else 'row'} {self.lines[row]}"

    def follows_gap(self, row: int) -> bool:
        return self.lines[row] > self.lines[row - 1] + 1

    def part(self, start: int, stop: int | None = None) -> Self:
        return self.select_rows(range(len(self))[start:stop])

    def select_rows(self, kept: Sequence[int]) -> Self:
        texts, lines = [self.texts[i] for i in kept], [self.lines[i] for i in kept]
        return replace(self, texts=texts, lines=lines, lengths=[self.lengths[i] for i in kept])

    def select_columns(self, kept: Sequence[int]) -> Self:
        rows = (text.split(END) + [""] * self.width for text in self.texts)
        return self.with_rows(
            zip(self.lines, ([*map(row.__getitem__, kept)] for row in rows), strict=True)
        )

    def with_rows(self, rows: Iterable[tuple[int, str | Sequence[str]]]) -> Self:
        """The same file with these numbered rows, of which the empty ones are dropped."""
        texts, lines = [], []
        for line, row in rows:
            text = (row if isinstance(row, str) else END.join(row)).rstrip()
            if text and not DECORATION.fullmatch(text):
                texts.append(text)
                lines.append(line)
        return replace(self, texts=texts, lines=lines, lengths=[x.count(END) + 1 for x in texts])

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def numbers(self, rows: Sequence[str], place: Place) -> Floats:
        return parse_rows(rows, place, self.decimal, expect_commas=self.delimiter == ";")

    def number_column(self, index: int) -> Floats:
        values = self.numbers([END.join(self.column(index))], lambda _, row: self.line(row))
        return values[0, : len(self)]
