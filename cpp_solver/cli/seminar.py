"""`cpp-solver seminar`."""

import click

from cpp_solver.cli import options
from cpp_solver.cli.explain import lp_option, write_and_exit
from cpp_solver.cli.outputs import check_outputs, plot_option, report_option
from cpp_solver.cli.terminal import echo_json, say


@click.command()
@lp_option
@plot_option
@report_option
@options.json_option
def seminar(lp: str | None, plot: str | None, report: str | None, as_json: bool) -> None:
    """Run the seminar's worked example. Needs no file."""
    from cpp_solver.teaching import example

    check_outputs([], lp=lp, plot=plot, report=report)
    explanation = example.seminar()
    if as_json:
        echo_json(explanation.to_dict(whole=True))
    else:
        say(f"{example.introduction()}\n\n{explanation.summary(whole=True)}")
    write_and_exit(explanation, "The seminar's example", lp, plot, report, whole=True)
