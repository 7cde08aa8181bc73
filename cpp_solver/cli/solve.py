"""The commands `solve` and `verify`."""

import sys
from typing import Any, NamedTuple, NoReturn

import click

from cpp_solver.cli import options
from cpp_solver.cli.files import (
    check_outputs,
    input_paths,
    leave_time_to_draw,
    load,
    output_option,
    plot_option,
    report_option,
    require_one_standard_input,
    title_of,
    writing,
)
from cpp_solver.cli.terminal import (
    BAD_INPUT,
    echo_json,
    exit_code,
    fail_at_the_end,
    interrupted_code,
    live_progress,
    note,
    say,
)
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import number, percent, table

# --------------------------------------------------------------------------------------------------
# From one file and the options of `solve` to its result.


class Solved(NamedTuple):
    dataset: Any
    keywords: dict[str, Any]  # with which pictures take the data
    results: list[Any]  # best first: one, unless --best asks for more


def solved(file: str, given: dict[str, Any]) -> Solved:
    from cpp_solver import api

    given = dict(given)
    resolution, count = given.pop("resolution"), given.pop("best")
    if given.pop("modularity"):
        return _communities(file, given, count, 1 if resolution is None else resolution)
    if resolution is not None:
        raise InputError("--resolution applies only to --modularity")
    dataset, keywords = load(file, given)
    with live_progress() as show:
        if count:
            results = api.solve_best(dataset, count, on_progress=show, **keywords)
        else:
            results = [api.solve(dataset, on_progress=show, **keywords)]
    return Solved(dataset, keywords, results)


def _communities(file: str, given: dict[str, Any], count: int | None, resolution: float) -> Solved:
    from cpp_solver.networkx import best_communities, modularity_communities

    dataset, keywords = load(file, given | {"maximize": True, "modularity": True})
    if given["maximize"] is None:
        del keywords["maximize"]  # it served only to state the sense
    with live_progress() as show:
        options: dict[str, Any] = keywords | {"resolution": resolution, "on_progress": show}
        if count:
            results = best_communities(dataset, count, **options)
        else:
            results = [modularity_communities(dataset, **options)]
    as_drawn: dict[str, Any] = {"maximize": True} | (
        {} if dataset.pairs is None else {"missing": 0}
    )
    if dataset.directed:
        as_drawn["symmetrize"] = "sum"
    return Solved(dataset, as_drawn | keywords, results)


# --------------------------------------------------------------------------------------------------
# `cpp-solver solve` on several files: a row for each.

TITLES = (
    *("file", "items", "status", "objective", "lower_bound", "upper_bound", "gap", "clusters"),
    *("seconds", "nodes", "method", "root_bound", "columns", "cuts", "message"),
)
SHOWN_COLUMNS = TITLES.index("root_bound")  # the others are only saved


def solve_each(
    files: list[str], given: dict[str, Any], output: str | None, as_json: bool
) -> NoReturn:
    """A bad file or an interrupt loses none of the rows that came before it."""
    from cpp_solver.io.writing import write_records

    inputs = [path for file in files for path in input_paths(file, given)]
    require_one_standard_input(inputs)
    check_outputs(inputs, output=output)
    records, codes = [], []
    try:
        for file in files:
            record, code = _solve(file, given)
            records.append({"file": file, **record})
            codes.append(code)
            if code == interrupted_code():
                break
    except KeyboardInterrupt:
        codes.append(interrupted_code())
    rows = [TITLES, *map(_row, records)]
    if as_json:
        echo_json(records)
    else:
        say(table([[*map(_shown, TITLES[:SHOWN_COLUMNS], row)] for row in rows]))
    if output:
        write_records(records, rows, output)
    sys.exit(max(codes))


def _solve(file: str, given: dict[str, Any]) -> tuple[dict[str, Any], int]:
    try:
        [result] = solved(file, given).results
    except (InputError, OSError, MemoryError) as error:
        message = "too little memory" if isinstance(error, MemoryError) else str(error)
        note(f"Error: {message}" if file in message else f"Error: {file}: {message}")
        return {"status": "error", "message": message}, BAD_INPUT
    return {"items": len(result.names), **result.to_dict()}, exit_code(result)


def _row(record: dict[str, Any]) -> list[Any]:
    cells = record | record.get("statistics", {})
    cells["clusters"] = cells.get("clusters") and len(cells["clusters"])
    if "cuts" in cells:
        cells["cuts"] = sum(cells["cuts"].values())
    return [cells.get(title) for title in TITLES]


def _shown(title: str, cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return percent(cell) if title == "gap" else number(cell, 3 if title == "seconds" else 10)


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


NOT_VALID = 5


@click.command(cls=options.Command)
@options.json_option
@options.named("columns", *options.READING_KEYWORDS)
@click.argument("file")
@click.argument("certificate")
def verify(file: str, certificate: str, as_json: bool, **given: Any) -> None:
    """Check CERTIFICATE against the data in FILE.

    The objective and the rules come from the certificate. The exit code is 5 if it is not valid.
    """
    from cpp_solver.proof import verifying

    stated = verifying.reading_options(certificate)
    if given["columns"] and stated.get("columns") not in (None, given["columns"]):
        raise InputError("the certificate names other columns: leave --columns out")
    dataset = load(file, given | stated).dataset
    with live_progress() as show:
        verdict = verifying.verify(dataset, certificate, on_progress=show)
    if as_json:
        echo_json(verdict.to_dict())
    else:
        say(verdict.statement)
    sys.exit(0 if verdict.valid else NOT_VALID)
