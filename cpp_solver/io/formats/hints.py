"""What the user said about a file."""

from dataclasses import dataclass

from cpp_solver.core.errors import InputError


@dataclass(frozen=True)
class Hints:
    layout: str | None = None
    metric: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: bool | None = None
    triangle: str | None = None
    name_column: str | None = None
    columns: tuple[str, ...] | None = None
    totals: bool | None = None
    ignore_case: bool | None = None

    def refuse(self, what: str, *options: str) -> None:
        """No option is ignored in silence."""
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"--{option.replace('_', '-')} does not apply to {what}")
