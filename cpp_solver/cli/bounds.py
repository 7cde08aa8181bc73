"""`cpp-solver bounds`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from cpp_solver.cli import options
from cpp_solver.cli.loading import input_paths, load
from cpp_solver.cli.outputs import check_outputs, leave_time_to_draw, plot_option
from cpp_solver.cli.terminal import echo_json, exit_code, live_progress, say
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
    budget = Budget(Options.from_keywords(loaded[0].keywords).time_limit)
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
