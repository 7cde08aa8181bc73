"""The files that commands write beside their answer: checked before the work, written after."""

from collections.abc import Sequence
from pathlib import Path

import click

from cpp_solver.report.choices import PAGE_SUFFIXES, PICTURE_SUFFIXES

plot_option = click.option("--plot", metavar="FILE", help="Draw pictures: .png, .svg or .pdf.")
report_option = click.option("--report", metavar="FILE", help="Write a self-contained .html page.")
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write the partition: .csv, .xlsx or .json."
)


def check_outputs(inputs: Sequence[str | None], **paths: str | None) -> None:
    from cpp_solver.data.writing import SUFFIXES, check_output

    suffixes = {
        "output": SUFFIXES,
        "plot": PICTURE_SUFFIXES,
        "report": PAGE_SUFFIXES,
        "lp": [".lp"],
    }
    for option, path in paths.items():
        if path is not None:
            check_output(path, inputs, suffixes[option])


def title_of(file: str) -> str:
    return "Standard input" if file == "-" else Path(file).name
