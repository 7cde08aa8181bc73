"""The commands `explain` and `seminar`."""

import sys
from typing import Any, NoReturn

import click

from cpp_solver.cli import options
from cpp_solver.cli.files import (
    check_outputs,
    input_paths,
    leave_time_to_draw,
    load,
    plot_option,
    report_option,
    title_of,
    writing,
)
from cpp_solver.cli.terminal import echo_json, exit_code, live_progress, note, say
from cpp_solver.core.errors import InputError

lp_option = click.option("--lp", metavar="FILE", help="Write the final model as an .lp file.")


@click.command(cls=options.Command)
@options.objective_options
@options.rule_options
@click.option(
    "--method",
    metavar="NAME",
    help="cutting-plane, branch-and-cut or branch-and-price.  [default: cutting-plane]",
)
@options.named("start_triples")
@options.time_options
@click.option("--full", is_flag=True, help="List every step, cut and cluster, however many.")
@lp_option
@plot_option
@report_option
@options.json_option
@options.data_options
def explain(
    file: str,
    full: bool,
    lp: str | None,
    plot: str | None,
    report: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Show how a method solves FILE, step by step."""
    from cpp_solver.teaching import explaining

    check_outputs(input_paths(file, given), lp=lp, plot=plot, report=report)
    if lp and given["method"] not in (None, "cutting-plane"):
        raise InputError("--lp is for the method cutting-plane, as a tree has no one final model")
    leave_time_to_draw(given, plot, report)
    dataset, keywords = load(file, given)
    with live_progress() as show:
        explanation = explaining.explain(dataset, on_progress=show, **keywords)
    if as_json:
        echo_json(explanation.to_dict(whole=full))
    else:
        say(explanation.summary(whole=full))
    write_and_exit(explanation, title_of(file), lp, plot, report, whole=full)


def write_and_exit(
    explanation: Any, title: str, lp: str | None, plot: str | None, report: str | None, whole: bool
) -> NoReturn:
    if lp and explanation.result.trace:
        with writing():
            explanation.write_lp(lp)
    elif lp:
        note(f"{lp} was not written, since no model was built")
    if plot:
        from cpp_solver.report import canvas, panels

        with writing():
            pictures = panels.of_explanation(explanation)
            canvas.save_picture(pictures, plot, str(explanation.result.question))
    if report:
        from cpp_solver.report.page import write_report

        write_report(explanation, report, title=title, whole=whole)
    sys.exit(exit_code(explanation.result))


@click.command()
@lp_option
@plot_option
@report_option
@options.json_option
def seminar(lp: str | None, plot: str | None, report: str | None, as_json: bool) -> None:
    """Run the seminar's worked example. Needs no file."""
    from cpp_solver.teaching import explaining

    check_outputs([], lp=lp, plot=plot, report=report)
    explanation = explaining.seminar()
    if as_json:
        echo_json(explanation.to_dict(whole=True))
    else:
        say(f"{explaining.introduction()}\n\n{explanation.summary(whole=True)}")
    write_and_exit(explanation, "The seminar's example", lp, plot, report, whole=True)
