"""`cpp-solver score`."""

import sys
from pathlib import Path
from typing import Any

import click

from cpp_solver.cli import options
from cpp_solver.cli.loading import input_paths, load
from cpp_solver.cli.outputs import check_outputs, leave_time_to_draw, plot_option
from cpp_solver.cli.terminal import INTERRUPTED, echo_json, live_progress
from cpp_solver.core.errors import InputError


@click.command()
@options.objective_options
@options.rule_options
@click.option("--known-labels", metavar="FILE_OR_COLUMN", help="True classes to agree with.")
@click.option(
    "--compare/--no-compare", default=True, help="Also solve for the best.  [default: compare]"
)
@options.time_options
@plot_option
@options.json_option
@options.data_options
@click.argument("partition")
def score(
    file: str,
    partition: str,
    known_labels: str | None,
    compare: bool,
    plot: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Judge PARTITION, a table of item,cluster, on the data in FILE.

    The exit code is 0 even if the partition breaks a constraint.
    """
    from cpp_solver.data.side_files import column_values, read_partition
    from cpp_solver.teaching.assessing import assess

    if [file, partition, known_labels].count("-") > 1:
        raise InputError("only one file can come from standard input")
    check_outputs([partition, known_labels, *input_paths(file, given)], plot=plot)
    leave_time_to_draw(given, plot)
    dataset, keywords = load(file, given)
    labels = read_partition(partition)
    known: Any = known_labels
    is_column = known and column_values(dataset, known) is not None
    if known and not is_column and (known == "-" or Path(known).suffix or Path(known).exists()):
        known = read_partition(known)
    with live_progress() as show:
        assessment = assess(
            dataset, labels, known_labels=known, compare=compare, on_progress=show, **keywords
        )
    if as_json:
        echo_json(assessment.to_dict())
    else:
        click.echo(assessment.summary())
    if plot:
        from cpp_solver.report import canvas, panels

        pictures = panels.of_partition(assessment.items, assessment.labels)
        canvas.save_picture(list(pictures.values()), plot)
    sys.exit(INTERRUPTED if assessment.interrupted else 0)
