"""`cpp-solver solve`."""

import sys
from typing import Any

import click

from cpp_solver.cli import options
from cpp_solver.cli.loading import input_paths, load
from cpp_solver.cli.terminal import echo_json, exit_code, live_progress


@click.command()
@options.objective_options
@options.rule_options
@options.search_options
@options.time_options
@click.option("-o", "--output", metavar="FILE", help="Write the partition: .csv, .xlsx or .json.")
@options.json_option
@options.data_options
def solve(file: str, output: str | None, as_json: bool, **given: Any) -> None:
    """Find the best partition of the items in FILE, which may be -.

    Exit codes: 0 a partition, 2 bad input, 3 infeasible, 4 unknown, 130 interrupted.
    """
    from cpp_solver import api
    from cpp_solver.data.writing import check_output, write_result

    if output:
        check_output(output, input_paths(file, given))
    dataset, keywords = load(file, given)
    with live_progress() as show:
        result = api.solve(dataset, on_progress=show, **keywords)
    if as_json:
        echo_json(result.to_dict())
    else:
        click.echo(result.summary())
    if output and (result.labels is not None or output.lower().endswith(".json")):
        write_result(result, output, dataset)
    sys.exit(exit_code(result))
