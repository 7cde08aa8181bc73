"""`cpp-solver score`."""

import sys
from typing import Any

import click

from cpp_solver.cli import options
from cpp_solver.cli.loading import input_paths, load, names_a_file, require_one_standard_input
from cpp_solver.cli.outputs import check_outputs, leave_time_to_draw, plot_option
from cpp_solver.cli.terminal import echo_json, interrupted_code, live_progress, say


@click.command(cls=options.Command)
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
    """Judge PARTITION on the data in FILE.

    It is a table of item,cluster, or the title of a column. The exit code is 0 even if the
    partition breaks a constraint.
    """
    from cpp_solver.analysis.assessing import assess
    from cpp_solver.io.side_files import read_partition

    inputs = [partition, known_labels, *input_paths(file, given)]
    require_one_standard_input(inputs)
    check_outputs(inputs, plot=plot)
    leave_time_to_draw(given, plot)
    dataset, keywords = load(file, given)

    def file_or_column(source: str) -> Any:
        in_a_file = names_a_file(source, dataset, keywords)
        return read_partition(source, dataset.names) if in_a_file else source

    labels, known = file_or_column(partition), known_labels and file_or_column(known_labels)
    with live_progress() as show:
        assessment = assess(
            dataset, labels, known_labels=known, compare=compare, on_progress=show, **keywords
        )
    if as_json:
        echo_json(assessment.to_dict())
    else:
        say(assessment.summary())
    if plot:
        from cpp_solver.report import canvas, panels

        pictures = panels.of_partition(assessment.items, assessment.labels)
        canvas.save_picture(list(pictures.values()), plot, str(assessment.items.question))
    sys.exit(interrupted_code() if assessment.interrupted else 0)
