"""`cpp-solver solve` on several files: a row for each."""

import sys
from typing import Any, NoReturn

from cpp_solver.cli.loading import input_paths, require_one_standard_input
from cpp_solver.cli.outputs import check_outputs
from cpp_solver.cli.solving import solved
from cpp_solver.cli.terminal import (
    BAD_INPUT,
    echo_json,
    exit_code,
    interrupted_code,
    note,
    say,
)
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import number, percent, table

TITLES = (
    *("file", "items", "status", "objective", "lower_bound", "upper_bound", "gap", "clusters"),
    *("seconds", "nodes", "method", "root_bound", "columns", "cuts", "message"),
)
SHOWN_COLUMNS = TITLES.index("root_bound")  # the others are only saved


def solve_each(
    files: list[str], given: dict[str, Any], output: str | None, as_json: bool
) -> NoReturn:
    """A bad file or an interrupt loses none of the rows that came before it."""
    from cpp_solver.io.writing import write_records

    inputs = [path for file in files for path in input_paths(file, given)]
    require_one_standard_input(inputs)
    check_outputs(inputs, output=output)
    records, codes = [], []
    try:
        for file in files:
            record, code = _solve(file, given)
            records.append({"file": file, **record})
            codes.append(code)
            if code == interrupted_code():
                break
    except KeyboardInterrupt:
        codes.append(interrupted_code())
    rows = [TITLES, *map(_row, records)]
    if as_json:
        echo_json(records)
    else:
        say(table([[*map(_shown, TITLES[:SHOWN_COLUMNS], row)] for row in rows]))
    if output:
        write_records(records, rows, output)
    sys.exit(max(codes))


def _solve(file: str, given: dict[str, Any]) -> tuple[dict[str, Any], int]:
    try:
        [result] = solved(file, given).results
    except (InputError, OSError, MemoryError) as error:
        message = "too little memory" if isinstance(error, MemoryError) else str(error)
        note(f"Error: {message}" if file in message else f"Error: {file}: {message}")
        return {"status": "error", "message": message}, BAD_INPUT
    return {"items": len(result.names), **result.to_dict()}, exit_code(result)


def _row(record: dict[str, Any]) -> list[Any]:
    cells = record | record.get("statistics", {})
    cells["clusters"] = cells.get("clusters") and len(cells["clusters"])
    if "cuts" in cells:
        cells["cuts"] = sum(cells["cuts"].values())
    return [cells.get(title) for title in TITLES]


def _shown(title: str, cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return percent(cell) if title == "gap" else number(cell, 3 if title == "seconds" else 10)
