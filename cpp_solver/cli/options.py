"""The options that the subcommands share. One that is not given is left to the library."""

from collections.abc import Callable
from typing import Any

import click

from cpp_solver.io.choices import DECIMALS, LAYOUTS, METRICS, TRIANGLES
from cpp_solver.model.options import AGGREGATES, CRITERION_NAMES, METHOD_NAMES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _option(*declarations: str, **settings: Any) -> Decorator:
    return click.option(*declarations, default=None, **settings)


def _one_of(choices: tuple[str, ...]) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _names(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    sizes = _names(context, option, text)
    return sizes and [click.INT(size, option, context) for size in sizes]


def _missing(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None or text.lower() == "forbid":
        return text and "forbid"
    return click.FLOAT(text, option, context)


def _levels(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    parts = [text.partition("=") for text in texts or ()]
    return {name: _names(context, option, levels or None) for name, _, levels in parts} or None


READING_KEYWORDS = (
    "layout",
    "encoding",
    "delimiter",
    "decimal",
    "sheet",
    "header",
    "triangle",
    "name_column",
)

data_options = _together(
    click.argument("file"),
    _option(
        "--input",
        "layout",
        type=_one_of(LAYOUTS),
        metavar="LAYOUT",
        help=f"Settle an ambiguous layout: {', '.join(LAYOUTS)}.",
    ),
    _option("--encoding", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    _option("--delimiter", help="The character between cells, or tab or space."),
    _option("--decimal", type=click.Choice(DECIMALS), help="The decimal mark."),
    _option("--sheet", help="The worksheet, by name."),
    _option("--header/--no-header", help="Whether the first row holds titles."),
    _option(
        "--triangle", type=_one_of(TRIANGLES), help="The half that a bare run of numbers fills."
    ),
    _option(
        "--metric",
        type=_one_of(METRICS),
        metavar="METRIC",
        help="The rows are points: euclidean, manhattan, haversine, gower, regnier or SciPy's.",
    ),
    _option("--name-column", metavar="COLUMN", help="The column that names the points."),
    _option("--columns", metavar="A,B", callback=_names, help="The columns to use."),
    _option("--nominal", metavar="A,B", callback=_names, help="Columns that hold categories."),
    _option(
        "--ordinal",
        metavar="A[=LOW,HIGH]",
        multiple=True,
        callback=_levels,
        help="A column of ranks, with its levels in order. Repeatable.",
    ),
    _option("--standardize", is_flag=True, help="Give each column the same spread."),
    _option(
        "--missing",
        metavar="WEIGHT|forbid",
        callback=_missing,
        help="For the pairs that a list or graph omits.",
    ),
)

objective_options = _together(
    _option(
        "--criterion",
        type=_one_of(CRITERION_NAMES),
        metavar="NAME",
        help=f"{', '.join(CRITERION_NAMES)}.  [default: clique]",
    ),
    _option("--aggregate", type=_one_of(AGGREGATES), help="Over the clusters.  [default: sum]"),
    _option("--maximize/--minimize", help="Maximise for similarities, or for diverse groups."),
    _option("--threshold", type=float, help="Subtract this from each weight."),
)

rule_options = _together(
    _option("-k", "--n-clusters", type=int, help="Exactly this many clusters."),
    _option("--max-clusters", type=int, help="At most this many clusters."),
    _option("-s", "--min-size", type=int, help="The least size of a cluster."),
    _option("--max-size", type=int, help="The greatest size of a cluster."),
    _option("--balanced", is_flag=True, help="With -k: sizes differ by at most one."),
    _option("--sizes", metavar="3,4,4", callback=_sizes, help="Exactly these sizes."),
    _option("--item-weights", metavar="FILE_OR_COLUMN", help="What each item counts for in sizes."),
    _option(
        "--must-link", nargs=2, multiple=True, metavar="A B", help="Keep together. Repeatable."
    ),
    _option("--cannot-link", nargs=2, multiple=True, metavar="A B", help="Keep apart. Repeatable."),
    _option("--links", metavar="FILE", help="A table of item,item,together|apart."),
)

time_options = _together(
    _option("--time-limit", type=float, metavar="SECONDS", help="inf for none.  [default: 60]"),
    _option("--seed", type=int, help="A run that finishes repeats.  [default: 0]"),
)

search_options = _together(
    _option(
        "--method",
        type=_one_of(METHOD_NAMES),
        metavar="NAME",
        help=f"{', '.join(METHOD_NAMES)}.  [default: auto]",
    ),
    _option("--gap", type=float, help="Stop at this relative gap (0.05 is 5%)."),
    _option("--initial", metavar="FILE", help="A partition to start from."),
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
