"""Numbers as people write them: decimal commas, grouped digits, currencies, typeset signs."""

import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError

END = "\x1f"  # parts the cells of a row. `str.strip` takes it for white space
Place = Callable[[int, int], str]  # says where the cell in this row and column stands
MANY_CELLS = 200_000  # fewer are parsed in less time than it takes to import pandas

# What stands for "no value" among numbers, in lower case.
BLANKS = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
)
INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
CURRENCY = re.compile(
    r" *([A-Z]{0,2}[$¢£¥฿\u20a0-\u20c0]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK)) *"
)
UNIT = re.compile(r"(?<=\d)( [^\d\s]+|[^\d\s.,%)-]{2,}|[°gms])$")
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
OTHER_MARK = {".": ",", ",": "."}
WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?( ?%)?",
        re.ASCII,
    )
    for mark, group in OTHER_MARK.items()
}
# Where a mark cannot group thousands: 1,5 and ,125 and 0,125 and 1234,125 and 1.234,125.
PROVES_DECIMAL = {
    mark: re.compile(
        rf"[{mark}](?=\d)((?!\d{{3}}(?![\deE]))|(?<!\d.)|(?<=(?<!\d)0.)|(?<=[\d{group}]\d{{3}}.))"
    )
    for mark, group in OTHER_MARK.items()
}


def is_blank(cell: str) -> bool:
    return cell.lower() in BLANKS


def is_number(cell: str) -> bool:
    if PLAIN.fullmatch(cell):
        return True
    text = _tidied(cell)
    return bool(WRITTEN_WITH["."].fullmatch(text) or WRITTEN_WITH[","].fullmatch(text))


def without_unit(cell: str) -> str:
    """The number in `12 kg`. Empty if there is none."""
    return cell if is_number(cell) or is_number(cell := UNIT.sub("", cell)) else ""


def is_value(cell: str) -> bool:
    """Whether the cell can stand among numbers."""
    return is_number(cell) or is_blank(cell) or bool(INFINITY.fullmatch(cell))


def mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) > sum(not is_value(cell) for cell in cells)


def parse_rows(
    rows: Sequence[str], place: Place, decimal: str | None = None, expect_commas: bool = False
) -> Floats:
    """The values of rows of equal length, NaN for a blank cell. All share one decimal mark.

    `expect_commas` says that the file comes from a country where `1.250` may be 1250.
    """

    def shown(row: int, position: int) -> str:
        column = rows[row].count(END, 0, position)
        return f"{rows[row].split(END)[column].strip()[:40]!r} ({place(row, column)})"

    mark = decimal or _decimal_mark(rows, shown, expect_commas)
    values = np.empty((len(rows), rows[0].count(END) + 1 if rows else 0))
    is_plain = not any(OTHER_MARK[mark] in row or "_" in row for row in rows)
    if is_plain and values.size > MANY_CELLS:
        with suppress(ValueError):
            return _parse_plain(rows, mark, values)
    for index, row in enumerate(rows):
        with suppress(ValueError):
            if is_plain:
                values[index] = [cell or "nan" for cell in row.replace(",", ".").split(END)]
                continue
        if len(signs := sorted(set(CURRENCY.findall(row)))) > 1:
            one, other = (shown(index, row.index(sign)) for sign in signs[:2])
            raise InputError(f"{one} and {other} are in different currencies")
        cells = row.split(END)
        parsed = [_value(cell.strip(), mark) for cell in cells]
        if None in parsed:
            cell = cells[column := parsed.index(None)].strip()
            condition = f" if the decimal mark is {mark!r}" * is_number(cell)
            raise InputError(f"{cell[:40]!r} ({place(index, column)}) is no number{condition}")
        values[index] = parsed
    return values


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


def _parse_plain(rows: Sequence[str], mark: str, values: Floats) -> Floats:
    """pandas is quickest on a single column, so each cell is a line. Blocks stay in the cache."""
    import pandas as pd

    height = MANY_CELLS // values.shape[1] + 1
    for top in range(0, len(rows), height):
        cells = io.BytesIO(END.join(["0", *rows[top : top + height], "0"]).encode())
        column = pd.read_csv(
            cells,
            sep="\0",
            lineterminator=END,
            decimal=mark,
            dtype=np.float64,
            header=None,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=["", "NA", "NaN", "nan"],
            low_memory=False,
        )[0]
        values[top : top + height] = column.to_numpy()[1:-1].reshape(-1, values.shape[1])
    return values


def _value(cell: str, mark: str) -> float | None:
    if cell.removeprefix("-").replace(mark, "", 1).isdecimal():
        return float(cell.replace(",", "."))
    if is_blank(cell) or INFINITY.fullmatch(cell):
        return np.nan if is_blank(cell) else np.inf
    if not WRITTEN_WITH[mark].fullmatch(text := _tidied(cell)):
        return None
    number = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
    return number / 100 if text.endswith("%") else number


def _tidied(cell: str) -> str:
    """The cell in plain characters, with no currency, and with any minus sign in front."""
    if not cell.isascii() or "$" in cell or cell.isupper():
        cell = CURRENCY.sub("", re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell)), 1)
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1]
    return "-" + cell[:-1] if cell.endswith("-") else cell


def _decimal_mark(rows: Sequence[str], shown: Place, expect_commas: bool) -> str:
    """The mark that some cell proves. `1,250` and `1.250` prove nothing."""

    def find(mark: str, pattern: str | re.Pattern[str]) -> str | None:
        matches = ((i, re.search(pattern, row)) for i, row in enumerate(rows) if mark in row)
        return next((shown(index, match.start()) for index, match in matches if match), None)

    doubtful = find(",", r",\d") or (expect_commas and find(".", r"\.\d"))
    if not doubtful:
        return "."
    point, comma = (find(mark, PROVES_DECIMAL[mark]) for mark in ".,")
    if point and comma:
        raise InputError(
            f"{point} has a decimal point, but {comma} has a decimal comma. Write them alike"
        )
    mark, group = ",." if comma or (not point and find(".", r"\.\d{3}\.")) else ".,"
    if find(group, rf"[{group}]\d{{3}}[.,]") or (point and not expect_commas):
        return mark
    if point or comma:  # side by side with 1,5 a 1.250 may have been typed with the wrong mark
        mixed = (i for i, row in enumerate(rows) if group in row and re.search(rf"[{mark}]\d", row))
        if (row := next(mixed, None)) is None:
            return mark
        doubtful = shown(row, rows[row].index(group))
    raise InputError(
        f"{doubtful} is ambiguous: its mark may be decimal or may group thousands. "
        "Give the file's decimal mark with --decimal . or --decimal ,"
    )
