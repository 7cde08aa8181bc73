"""`cpp-solver classic`."""

import sys
from typing import Any

import click

from cpp_solver.analysis.classic.choices import METHODS, STARTS
from cpp_solver.cli import options
from cpp_solver.cli.loading import load
from cpp_solver.cli.outputs import (
    check_outputs,
    leave_time_to_draw,
    output_option,
    plot_option,
    writing,
)
from cpp_solver.cli.terminal import echo_json, interrupted_code, live_progress, say
from cpp_solver.core.errors import InputError


@click.command(cls=options.Command)
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    default="k-means",
    metavar="NAME",
    help=f"{', '.join(METHODS)}.  [default: k-means]",
)
@click.option("-k", "--n-clusters", type=int, help="For a linkage, by default the widest gap.")
@click.option("--elbow", type=click.IntRange(1), metavar="K", help="Try each k from 1 to K.")
@click.option("--start", type=click.Choice(STARTS), help="The first centres.  [default: k-means++]")
@click.option("--restarts", type=int, help="Keep the best of this many runs.  [default: 10]")
@click.option("--fuzziness", type=float, help="The exponent of fuzzy c-means.  [default: 2]")
@click.option("--compare", is_flag=True, help="Also solve the method's criterion exactly.")
@options.time_options
@output_option
@plot_option
@options.json_option
@options.data_options
def classic(
    file: str,
    method: str,
    n_clusters: int | None,
    elbow: int | None,
    compare: bool,
    output: str | None,
    plot: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Run k-means, a linkage, or divisive or fuzzy clustering on FILE."""
    from cpp_solver.analysis import classics
    from cpp_solver.io.writing import write_result

    if elbow and (n_clusters is not None or output):
        raise InputError("--elbow tries every k, so it takes neither -k nor -o")
    check_outputs([file], output=output, plot=plot)
    leave_time_to_draw(given, plot)
    criterion = METHODS[method].criterion
    dataset, keywords = load(file, given | {"criterion": criterion}, default_metric="euclidean")
    del keywords["criterion"]  # it served only to state the sense
    outcome: Any
    with live_progress() as show:
        if compare:
            keywords |= {"compare": True, "on_progress": show}
        if elbow:
            outcome = classics.elbow(dataset, elbow, method, **keywords)
        else:
            k = dataset.n_clusters if n_clusters is None else n_clusters
            outcome = classics.run_classic(dataset, method, k, **keywords)
    if as_json:
        echo_json(outcome.to_dict())
    else:
        say(outcome.summary(whole=False) if output else outcome.summary())
    if output:
        with writing(otherwise=lambda: None if as_json else say(outcome.summary())):
            write_result(outcome.to_result(), output, dataset)
    if plot:
        from cpp_solver.report import canvas, panels

        canvas.save_picture(panels.of_classic(outcome), plot)
    sys.exit(interrupted_code() if outcome.interrupted else 0)
