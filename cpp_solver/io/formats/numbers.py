"""Numbers as people write them: decimal commas, grouped digits, percentages, typeset signs."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.formats.packed import END

# What stands for "no value" among numbers, in lower case.
BLANKS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
)
INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?( ?%)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
# How a cell may be read depends only on its pattern, in which each digit but 0 is a 1.
PATTERN = str.maketrans("23456789", "1" * 8)


def is_blank(cell: str) -> bool:
    return cell.lower() in BLANKS


def is_number(cell: str) -> bool:
    return bool(PLAIN.fullmatch(cell) or _possible_marks(_tidied(cell)))


def is_value(cell: str) -> bool:
    """Whether the cell can stand among numbers."""
    return is_number(cell) or is_blank(cell) or bool(INFINITY.fullmatch(cell))


def parse_rows(
    cells_of: Callable[[int], Sequence[str]],
    shape: tuple[int, int],
    place: Callable[[int, int], str],
    decimal: str | None = None,
    expect_commas: bool = False,
) -> Floats:
    """The value of each cell, NaN for a blank one. All cells share one decimal mark.

    Only one row's cells exist at a time. `expect_commas` says that the file comes from a country
    where `1.250` may be 1250.
    """
    values = np.empty(shape)
    rows = range(len(values))
    if decimal != "," and not expect_commas:
        with suppress(ValueError):
            for row in rows:
                values[row] = [cell or "nan" for cell in cells_of(row)]
            return values
    first_row: dict[str, int] = {}
    for row in rows:
        for pattern in dict.fromkeys(_patterns(cells_of(row))):
            first_row.setdefault(pattern, row)
    written = {pattern: _tidied(pattern) for pattern in first_row if not is_blank(pattern)}

    def shown(pattern: str) -> str:
        cells = cells_of(first_row[pattern])
        column = _patterns(cells).index(pattern)
        return f"{cells[column][:40]!r} ({place(first_row[pattern], column)})"

    mark = decimal or _decimal_mark(written, shown, expect_commas)
    for pattern, text in written.items():
        if not (INFINITY.fullmatch(text) or WRITTEN_WITH[mark].fullmatch(text)):
            condition = f" if the decimal mark is {mark!r}" if is_number(pattern) else ""
            raise InputError(f"{shown(pattern)} is no number{condition}")
    plain = str.maketrans({",": None} if mark == "." else {".": None, ",": "."})
    for row in rows:
        cells = cells_of(row)
        try:
            values[row] = [cell or "nan" for cell in _translated(cells, plain)]
        except ValueError:
            value = {cell: _value(cell, mark) for cell in set(cells)}
            values[row] = [value[cell] for cell in cells]
    return values


def _translated(cells: Sequence[str], table: Mapping[int, Any]) -> list[str]:
    return END.join(cells).translate(table).split(END) if cells else []


def _patterns(cells: Sequence[str]) -> list[str]:
    return _translated(cells, PATTERN)


def _value(cell: str, mark: str) -> float:
    if is_blank(cell):
        return np.nan
    text = _tidied(cell)
    if INFINITY.fullmatch(text):
        return np.inf
    number = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
    return number / 100 if text.endswith("%") else number


def spaced_numbers(text: str, first_line: int = 1) -> Floats:
    """The finite numbers of a text that holds nothing else, however its lines are broken."""
    runs = [np.empty(0)]
    for line_number, line in enumerate(text.split("\n"), first_line):
        words = line.split()
        with suppress(ValueError):
            runs.append(np.array(words, dtype=np.float64))
            if np.isfinite(runs[-1]).all():
                continue
        word = next(w for w in words if not PLAIN.fullmatch(w) or np.isinf(float(w)))
        raise InputError(f"{word[:40]!r} (line {line_number}) is no finite number")
    return np.concatenate(runs)


def _tidied(cell: str) -> str:
    """The cell in plain characters, with any minus sign in front."""
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell))
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1]
    return "-" + cell[:-1] if cell.endswith("-") else cell


def _possible_marks(text: str) -> str:
    return "".join(mark for mark, pattern in WRITTEN_WITH.items() if pattern.fullmatch(text))


def _decimal_mark(written: dict[str, str], shown: Callable[[str], str], expect_commas: bool) -> str:
    """The mark that the cells prove. `1,250` and `1.250` prove nothing, and may be in doubt."""
    proof: dict[str, str] = {}  # for each mark, a cell that can only be read with it
    doubt: dict[str, str] = {}  # for each mark, a cell in which it may group thousands
    grouped = False  # whether some cell proves that thousands are grouped
    for cell, text in written.items():
        marks = _possible_marks(text)
        if len(marks) == 1:
            proof.setdefault(marks, cell)
            grouped |= ("," if marks == "." else ".") in text
        elif marks and (found := re.search("[.,]", text)):
            doubt.setdefault(found[0], cell)
    if len(proof) == 2:
        raise InputError(
            f"{shown(proof['.'])} has a decimal point, but {shown(proof[','])} has a decimal "
            "comma. Write them alike"
        )
    mark = next(iter(proof), ".")
    doubtful = None if grouped else doubt.get("," if mark == "." else ".")
    if expect_commas and not proof:
        doubtful = doubtful or doubt.get(".")
    if doubtful:
        raise InputError(
            f"{shown(doubtful)} is ambiguous: its mark may be decimal or may group thousands. "
            "Give the file's decimal mark with --decimal . or --decimal ,"
        )
    return mark
