"""The commands `bounds`, `score` and `classic`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from cpp_solver.analysis.choices import METHODS, STARTS
from cpp_solver.cli import options
from cpp_solver.cli.files import (
    check_outputs,
    input_paths,
    leave_time_to_draw,
    load,
    names_a_file,
    output_option,
    plot_option,
    require_one_standard_input,
    writing,
)
from cpp_solver.cli.terminal import echo_json, exit_code, interrupted_code, live_progress, say
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import table
from cpp_solver.model.options import Options


@click.command(cls=options.Command)
@options.objective_options
@options.rule_options
@options.time_options
@plot_option
@options.json_option
@options.verbose_option
@options.data_options
@click.argument("more_files", nargs=-1)
def bounds(
    file: str, more_files: tuple[str, ...], plot: str | None, as_json: bool, **given: Any
) -> None:
    """Set LP bounds beside heuristics and the optimum.

    With several files there is a row for each, and they share the time limit.
    """
    from cpp_solver.analysis import bounding
    from cpp_solver.analysis.items import LEAST_SECONDS
    from cpp_solver.core.budget import Budget

    files = list(dict.fromkeys((file, *more_files)))
    check_outputs([*files, *input_paths(file, given)], plot=plot)
    leave_time_to_draw(given, plot)
    loaded = []
    for name in files:
        with _naming(name if more_files else None):
            loaded.append(load(name, given))
    budget = Budget(Options.from_keywords(loaded[0].keywords).search_seconds)
    by_file: dict[str, Any] = {}
    for name, (dataset, keywords) in zip(files, loaded, strict=True):
        if more_files:
            share = budget.left() / (len(files) - len(by_file))
            keywords["time_limit"] = max(share, LEAST_SECONDS)
        with live_progress() as show, _naming(name if more_files else None):
            by_file[name] = bounding.bounds(dataset, on_progress=show, **keywords)
        if by_file[name].result.interrupted:
            break
    if as_json:
        each = [{"file": name, **found.to_dict()} for name, found in by_file.items()]
        echo_json(each if more_files else each[0])
    elif more_files:
        say(bounding.side_by_side(by_file))
    else:
        say(f"{table(by_file[file].result.question.rows())}\n\n{by_file[file].summary()}")
    if plot:
        from cpp_solver.report import canvas, panels

        heading = "" if more_files else str(by_file[file].result.question)
        canvas.save_picture(panels.of_bounds(by_file), plot, heading)
    sys.exit(max(exit_code(found.result) for found in by_file.values()))


@contextmanager
def _naming(file: str | None) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(
            f"{file}: {error}" if file and file not in str(error) else str(error)
        ) from None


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
