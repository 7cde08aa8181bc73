"""`cpp-solver solve`."""

import sys
from typing import Any

import click

from cpp_solver.cli import options
from cpp_solver.cli.batch import solve_each
from cpp_solver.cli.loading import input_paths
from cpp_solver.cli.outputs import (
    check_outputs,
    leave_time_to_draw,
    output_option,
    plot_option,
    report_option,
    title_of,
    writing,
)
from cpp_solver.cli.solving import solved
from cpp_solver.cli.terminal import echo_json, exit_code, fail_at_the_end, note, say
from cpp_solver.core.errors import InputError


@click.command(cls=options.Command)
@options.objective_options
@click.option("--modularity", is_flag=True, help="The file is a network: find its communities.")
@click.option("--resolution", type=float, help="Of --modularity: more gives smaller clusters.")
@options.rule_options
@options.search_options
@options.time_options
@click.option("--best", type=click.IntRange(1), metavar="N", help="List the N best partitions.")
@output_option
@plot_option
@report_option
@options.json_option
@options.verbose_option
@options.data_options
@click.argument("more_files", nargs=-1)
def solve(
    file: str,
    more_files: tuple[str, ...],
    output: str | None,
    plot: str | None,
    report: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the best partition of the items in FILE, which may be -.

    With several files there is a row for each, and each has the whole time limit.

    Exit codes: 0 a partition, 2 bad input, 3 infeasible, 4 unknown, 130 or 143 interrupted.
    """
    from cpp_solver.io.writing import write_ranking, write_result

    of_one_file = {"plot": plot, "report": report}
    of_one_file |= {name: given[name] for name in ("checkpoint", "certificate")}
    if more_files:
        for option in filter((of_one_file | given).get, [*of_one_file, "best"]):
            raise InputError(f"--{option} is for one file, and there are several")
        solve_each([file, *more_files], given, output, as_json)
    check_outputs(input_paths(file, given), output=output, **of_one_file)
    leave_time_to_draw(given, plot, report)
    dataset, keywords, results = solved(file, given)
    result, is_ranking = results[0], given["best"] is not None

    def text(whole: bool) -> str:
        return _ranking(results, whole) if is_ranking else result.summary(whole=whole)

    if as_json:
        echo_json([each.to_dict() for each in results] if is_ranking else result.to_dict())
    else:
        say(text(whole=not output))
    if output and result.labels is None and not output.lower().endswith(".json"):
        note(f"{output} was not written, since there is no partition")
    elif output:
        # The text that goes with a file is cut short, so without the file the rest is printed.
        with writing(otherwise=lambda: None if as_json else say(text(whole=True))):
            if is_ranking:
                write_ranking(results, output, dataset)
            else:
                write_result(result, output, dataset)
    if plot:
        from cpp_solver.analysis.items import Items
        from cpp_solver.report import canvas, panels

        with writing():
            pictures = panels.of_result(Items.of(dataset, keywords), result)
            canvas.save_picture(list(pictures.values()), plot, str(result.question))
    if report:
        from cpp_solver.report.page import write_report

        with writing():
            write_report(result, report, dataset, title=title_of(file), **keywords)
    for error in result.write_errors:
        fail_at_the_end(error)
    sys.exit(max(map(exit_code, results)))


def _ranking(results: list[Any], whole: bool) -> str:
    return "\n\n".join(
        f"Partition {rank} of {len(results)}\n{result.summary(whole=whole)}"
        for rank, result in enumerate(results, 1)
    )
