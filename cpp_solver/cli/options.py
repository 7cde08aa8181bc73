"""The options that the subcommands share. One that is not given is left to the library."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from cpp_solver.cli.terminal import show_log
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import DECIMALS, LAYOUTS, TRIANGLES
from cpp_solver.model import options
from cpp_solver.model.options import ENTRIES, Entry

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

HEADINGS = {
    "objective": "What to optimise",
    "rules": "Rules",
    "search": "Searching",
    "": "Options",
    "data": "Taking the data",
    "reading": "Reading the file",
}


def _reading(form: options.Form, meaning: str, flags: str = "") -> Entry:
    return Entry("reading", form, meaning, flags, None)


# The keywords of `read`, and what else the command has and `solve` lacks.
_OWN_ENTRIES = {
    "layout": _reading(options.one_of(LAYOUTS), "Settle an ambiguous layout.", "--input"),
    "encoding": _reading(options.Form(), "For text that is not UTF-8, UTF-16 or Windows-1252."),
    "delimiter": _reading(options.Form(), "The character between cells, or tab or space."),
    "decimal": _reading(
        options.one_of(DECIMALS)._replace(choices=(), metavar=".|,"), "The decimal mark."
    ),
    "sheet": _reading(options.Form(), "The worksheet, by name."),
    "header": _reading(options.FLAG, "Whether the first row holds titles.", "--header/--no-header"),
    "triangle": _reading(options.one_of(TRIANGLES), "The half that a bare run of numbers fills."),
    "name_column": _reading(options.Form(metavar="COLUMN"), "The column that names the points."),
    "totals": _reading(
        options.FLAG, "Whether a row that adds up the others is left out.", "--totals/--no-totals"
    ),
    "ignore_case": _reading(
        options.FLAG, "Whether names that look alike are the same.", "--ignore-case/--match-case"
    ),
    "links": Entry(
        "rules", options.side_file(adds_up=True), "A table of item,item,together|apart.", "", None
    ),
}
_ENTRIES = ENTRIES | _OWN_ENTRIES


class _TopicOption(click.Option):
    def __init__(self, *arguments: Any, topic: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.topic = topic


class Command(click.Command):
    """Lists its options by topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                records[getattr(parameter, "topic", "")].append(record)
        for topic in filter(records.__contains__, HEADINGS):
            with formatter.section(HEADINGS[topic]):
                formatter.write_dl(records[topic])


def named(*names: str) -> Decorator:
    """Give a command these options, by their keywords."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            command = _option(name, _ENTRIES[name])(command)
        return command

    return apply


def files_named(given: dict[str, Any]) -> list[str]:
    """The side files that these options name."""
    paths: list[str] = []
    for name, entry in _ENTRIES.items():
        if entry.form.names_file and given.get(name):
            paths += given[name] if entry.form.adds_up else [given[name]]
    return paths


def _about(*topics: str) -> tuple[str, ...]:
    return tuple(
        name for name, each in _ENTRIES.items() if each.topic in topics and each.flags is not None
    )


def _option(name: str, entry: Entry) -> Decorator:
    form = entry.form
    flags = (entry.flags or f"--{name.replace('_', '-')}").split()
    words: dict[str, Any] = {"nargs": form.words, "metavar": form.metavar or None}
    return click.option(
        *flags,
        name,
        cls=_TopicOption,
        topic=entry.topic,
        default=None,
        multiple=form.adds_up,
        callback=partial(_value, name, form),
        help=_help(entry),
        **(words if form.words else {"is_flag": True}),
    )


def _help(entry: Entry) -> str:
    text, default = entry.described, entry.default
    if default and entry.topic != "data":  # how the data are taken depends on the file
        text += f"  [default: {default if isinstance(default, str) else format(default, 'g')}]"
    return text + " Repeatable." * entry.form.adds_up


def _value(name: str, form: options.Form, _: click.Context, __: click.Parameter, given: Any) -> Any:
    if given in (None, ()):
        return None
    uses = given if form.adds_up else [given]
    values = [form.parse(*words) if form.words > 1 else form.parse(words) for words in uses]
    try:
        return form.check(name, _added_up(values) if form.adds_up else values[0])
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _added_up(values: list[Any]) -> Any:
    if isinstance(values[0], list):
        return [each for value in values for each in value]
    total: dict[str, Any] = {}
    for key, setting in (pair for value in values for pair in value.items()):
        if total.setdefault(key, setting) != setting:
            raise InputError(f"{key!r} is given twice, and differently")
    return total


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return click.argument("file")(named(*_about("data", "reading"))(command))


READING_KEYWORDS = _about("reading")
_OF_EVERY_SEARCH = ("time_limit", "workers", "seed")

objective_options = named(*_about("objective"))
rule_options = named(*_about("rules"))
time_options = named(*_OF_EVERY_SEARCH)
search_options = named(
    *(name for name in _about("search") if name not in (*_OF_EVERY_SEARCH, "start_triples"))
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
verbose_option = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, wanted: wanted and context.with_resource(show_log()),
    help="Log the search on standard error.",
)
