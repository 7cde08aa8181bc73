"""Text whose cells are parted by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.grid import Grid
from cpp_solver.io.formats.numbers import END, is_number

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
