"""From a file's bytes to its text, and from delimited text to a grid of cells."""

import csv
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Self

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.io.formats.numbers import END, Place, is_number, parse_rows

# --------------------------------------------------------------------------------------------------
# The bytes of a file or of standard input, and their text.

MAX_UNPACKED_BYTES = 10**9


def load(path: FilePath) -> bytes:
    name = os.fspath(path)
    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(path).expanduser().read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.open(io.BytesIO(content)).read(MAX_UNPACKED_BYTES + 1)  # noqa: SIM115
            if len(content) > MAX_UNPACKED_BYTES:
                raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from None
    return content


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text, with plain line ends and no byte-order mark."""
    from bs4 import UnicodeDammit

    try:
        if encoding or not content:
            text = content.decode(encoding or "utf-8")
        else:
            text = str(UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot read the file as {encoding}: {error}") from None
    for control in filter(text.__contains__, "\0\x1f"):
        line = text.count("\n", 0, text.index(control)) + 1
        raise InputError(
            f"line {line} holds the control character {control!r}, so the file is not plain "
            "text. Save it as CSV or XLSX, or name its encoding with --encoding"
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").removesuffix("\x1a")


# --------------------------------------------------------------------------------------------------
# The cells of delimited text or of a worksheet.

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


# --------------------------------------------------------------------------------------------------
# Text whose cells are parted by commas, semicolons, tabs, bars or spaces.

DELIMITERS = "\t;|, "  # the earlier, the less likely to be part of a name or a number
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
COMMENT = ("# ", "##", "```")
QUOTED = re.compile(r'"[^"]*"')
BARE_NA = re.compile(r'("[^"]*")|\bNA\b')
R_MISSING = "<NA>"
SAMPLE_LINES = 40
SAMPLE_CHARACTERS = 500


def split_text(text: str, delimiter: str | None = None, decimal: str | None = None) -> Grid:
    lines = text.split("\n")
    filled = (line.strip(" ") for line in lines if line.strip() and not _is_comment(line))
    sample = [
        QUOTED.sub('"', line[: 9 * SAMPLE_CHARACTERS])[:SAMPLE_CHARACTERS]
        for line in islice(filled, SAMPLE_LINES)
    ]
    delimiter = DELIMITER_NAMES.get(delimiter or "", delimiter) or _delimiter(sample, decimal)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"the delimiter must be one character, 'tab' or 'space': {delimiter!r}")
    if _quotes_all_text(sample):  # as R does, so that a bare NA is no text
        lines = [
            BARE_NA.sub(lambda found: found[1] or R_MISSING, x) if "NA" in x else x for x in lines
        ]
    rows = list(_rows(lines, delimiter))
    is_padded = len({row.count(END) for _, row in rows[:SAMPLE_LINES] if row.strip()}) == 1
    grid = Grid(delimiter=delimiter, decimal=decimal, is_padded=is_padded).with_rows(rows)
    for number, line in enumerate(lines if len(grid) and delimiter != " " else (), 1):
        if "#" in line and _is_comment(line):
            name, *cells = map(str.strip, line.split(delimiter))
            shape = list(map(is_number, cells))
            if any(shape) and shape == list(map(is_number, grid.row(-1)[1:])):
                raise InputError(
                    f"line {number} ({name[:40]!r}) may be a comment or a row of the table. "
                    "Delete the line, or put its first cell in quotes"
                )
    return grid


def _is_comment(line: str) -> bool:
    return line.lstrip(" ").startswith(COMMENT)


def _delimiter(sample: list[str], decimal: str | None) -> str:
    """The first one that half of the lines hold, since titles and triangles leave some without."""
    held = (mark for mark in DELIMITERS if 2 * sum(mark in x for x in sample) >= len(sample))
    delimiter = next(held, ",")
    if delimiter != ",":
        return delimiter
    rows = [line.split() for line in sample if "," in line]
    if not rows or not all(is_number(word) for row in rows for word in row if "," in word):
        return delimiter
    # Every comma stands inside a number, so it may be a decimal mark.
    if decimal == "," or any(sum("," in word for word in row) > 1 for row in rows):
        return " "
    if len({row[0] for row in rows if len(row) > 1}) == len(rows):
        raise InputError(
            f"the cells of {' '.join(rows[0])!r} may be parted by spaces or by commas. "
            "Say which with --delimiter space or --delimiter ,"
        )
    return delimiter


def _quotes_all_text(sample: list[str]) -> bool:
    unquoted = re.sub(r"NA|TRUE|FALSE|NaN|Inf|\de", "", "\n".join(sample))
    return (
        '"' in "".join(sample[:1]) and "NA" not in sample[0] and not re.search(r"[^\W\d]", unquoted)
    )


def _rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, str]]:
    def unquoted(text: str) -> str:
        return END.join(text.split()) if delimiter == " " else text.replace(delimiter, END)

    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if _is_comment(line):  # it may hold a stray quote
            continue
        if '"' not in line:
            yield number, unquoted(line)
            continue
        line = line.replace("\t", " ").strip() if delimiter == " " else line
        # Only the cells up to the last quote need the library, unless that quote is still open.
        quoted = line[: line.rindex('"')]
        end = line.find(delimiter, len(quoted)) if quoted.count('"') % 2 else -1
        head, rest = (line, "") if end < 0 else (line[:end], END + unquoted(line[end + 1 :]))
        record = chain([head], ("\n" + following for _, following in numbered), ["\0"])
        try:
            cells = next(csv.reader(record, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {number}: {error}. Is a quote left open?") from None
        if cells[-1].endswith("\0"):  # which no text holds
            raise InputError(f"line {number} opens a quote that is never closed")
        yield number, END.join(cells) + rest
