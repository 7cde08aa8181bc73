"""The files that commands write beside their answer: checked before the work, written after."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from cpp_solver.cli.terminal import fail_at_the_end, note
from cpp_solver.core.errors import InputError
from cpp_solver.report.choices import PAGE_SUFFIXES, PICTURE_SUFFIXES

DRAWING_SECONDS = 1.5  # about what Matplotlib takes to load, and to draw a page

plot_option = click.option("--plot", metavar="FILE", help="Draw pictures: .png, .svg or .pdf.")
report_option = click.option("--report", metavar="FILE", help="Write a self-contained .html page.")
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write the partition: .csv, .xlsx or .json."
)


def check_outputs(inputs: Sequence[str | None], **paths: str | None) -> None:
    from cpp_solver.io.writing import SUFFIXES, check_output

    suffixes = {
        "output": SUFFIXES,
        "plot": PICTURE_SUFFIXES,
        "report": PAGE_SUFFIXES,
        "lp": [".lp"],
    }
    written: dict[str, str] = {}
    for option, path in paths.items():
        if path is not None:
            check_output(path, inputs, suffixes.get(option, ()))
            if (rival := written.setdefault(os.path.realpath(path), option)) != option:
                raise InputError(f"--{rival} and --{option} would both write {path}")


@contextmanager
def writing(otherwise: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Write one output within the block. If that fails, the command still writes the others."""
    try:
        yield
    except InputError as error:
        otherwise()
        fail_at_the_end(str(error))


def leave_time_to_draw(given: dict[str, Any], *paths: str | None) -> None:
    """A time limit that the user sets is for the whole command, so the search gets less."""
    limit = given["time_limit"]
    if any(paths) and limit is not None and 0 < limit < math.inf:
        seconds = max(limit - DRAWING_SECONDS * sum(map(bool, paths)), limit / 2)
        given["time_limit"] = seconds
        note(f"The search gets {seconds:g} s, and drawing the rest")


def title_of(file: str) -> str:
    return "Standard input" if file == "-" else Path(file).name
