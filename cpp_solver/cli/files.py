"""The files that the commands read and write."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from cpp_solver.cli.options import READING_KEYWORDS, files_named
from cpp_solver.cli.terminal import fail_at_the_end, note
from cpp_solver.core.errors import InputError
from cpp_solver.io.choices import PAGE_SUFFIXES, PICTURE_SUFFIXES
from cpp_solver.model.options import SharedLimit

# --------------------------------------------------------------------------------------------------
# From the command line's files and options to the library's data and keywords.


class Loaded(NamedTuple):
    dataset: Any
    keywords: dict[str, Any]  # for `solve`


def input_paths(file: str, given: dict[str, Any]) -> list[str | None]:
    """Every file that is read, so that none is overwritten."""
    return [file, *files_named(given)]


def require_one_standard_input(paths: Sequence[str | None]) -> None:
    if paths.count("-") > 1:
        raise InputError("only one file can come from standard input")


def load(file: str, given: dict[str, Any], default_metric: str | None = None) -> Loaded:
    """Read the file and its side files, and say on standard error what was read."""
    from cpp_solver.criteria import criterion_named
    from cpp_solver.io.reading import read

    require_one_standard_input(input_paths(file, given))
    keywords = {name: value for name, value in given.items() if value not in (None, ())}
    reading = {name: keywords.pop(name) for name in READING_KEYWORDS if name in keywords}
    if "wishes" in keywords and "attributes" not in keywords:
        reading.setdefault("layout", "points")  # the file is the roster
    if keywords.pop("modularity", None) and "metric" not in keywords:
        reading.setdefault("layout", "network")
    dataset = read(
        file, metric=keywords.get("metric"), columns=keywords.pop("columns", None), **reading
    )
    if default_metric and dataset.table and not dataset.metric:
        dataset = replace(dataset, table=dataset.table.without_text(default_metric))
    if files_named(given):
        _read_side_files(dataset, keywords)
    _take_defaults(dataset, keywords, given)
    criterion = keywords.get("criterion", "clique")
    maximize = criterion == "clique" and (dataset.maximize or "wishes" in keywords)
    maximize = criterion_named(criterion).maximised or keywords.get("maximize", maximize)
    source = "standard input" if file == "-" else file
    sense = "maximising" if maximize else "minimising"
    note(f"Read {source}: {dataset.description}; {sense}")
    return Loaded(dataset, keywords)


def names_a_file(source: str, dataset: Any, keywords: dict[str, Any]) -> bool:
    """Of an option that takes a file, or else a column of the data or of the attributes."""
    from cpp_solver.io.side_files import is_file

    return is_file(dataset, source) and is_file(keywords.get("attributes"), source)


def _take_defaults(dataset: Any, keywords: dict[str, Any], given: dict[str, Any]) -> None:
    """The rules that the file states, where the command has such options and they are not set."""
    for name, value, rivals in (
        ("n_clusters", dataset.n_clusters, ("max_clusters", "sizes", "named_clusters")),
        ("item_weights", dataset.item_weights, ()),
        ("max_size", dataset.capacity, ("sizes", "named_clusters")),
    ):
        if value and name in given and keywords.keys().isdisjoint(rivals):
            keywords.setdefault(name, value)


def _read_side_files(dataset: Any, keywords: dict[str, Any]) -> None:
    from cpp_solver.io import side_files

    names = dataset.names
    for path in keywords.pop("links", ()):
        together, apart = side_files.read_links(path, names)
        keywords["must_link"] = [*keywords.get("must_link", ()), *together]
        keywords["cannot_link"] = [*keywords.get("cannot_link", ()), *apart]
    if "named_clusters" in keywords:
        keywords["named_clusters"] = side_files.read_named_clusters(keywords["named_clusters"])
    if "attributes" in keywords:
        mentions = [*keywords.get("wishes", ()), *keywords.get("apart", ())]
        keywords["attributes"] = side_files.roster(keywords["attributes"], names, mentions)
    for option, reader in (
        ("initial", side_files.read_partition),
        ("item_weights", side_files.read_item_weights),
        ("demand", partial(side_files.read_item_weights, title="demand")),
        ("candidates", side_files.read_candidates),
    ):
        source = keywords.get(option)
        if isinstance(source, str) and names_a_file(source, dataset, keywords):
            keywords[option] = reader(source, names)


# --------------------------------------------------------------------------------------------------
# The files that commands write beside their answer: checked before the work, written after.

DRAWING_SECONDS = 1.5  # about what Matplotlib takes to load, and to draw a page

plot_option = click.option("--plot", metavar="FILE", help="Draw pictures: .png, .svg or .pdf.")
report_option = click.option("--report", metavar="FILE", help="Write a self-contained .html page.")
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write the partition: .csv, .xlsx or .json."
)


def check_outputs(inputs: Sequence[str | None], **paths: str | None) -> None:
    from cpp_solver.io.writing import SUFFIXES, check_output

    suffixes = {
        "output": SUFFIXES,
        "plot": PICTURE_SUFFIXES,
        "report": PAGE_SUFFIXES,
        "lp": [".lp"],
    }
    written: dict[str, str] = {}
    for option, path in paths.items():
        if path is not None:
            check_output(path, inputs, suffixes.get(option, ()))
            if (rival := written.setdefault(os.path.realpath(path), option)) != option:
                raise InputError(f"--{rival} and --{option} would both write {path}")


@contextmanager
def writing(otherwise: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Write one output within the block. If that fails, the command still writes the others."""
    try:
        yield
    except InputError as error:
        otherwise()
        fail_at_the_end(str(error))


def leave_time_to_draw(given: dict[str, Any], *paths: str | None) -> None:
    """A time limit that the user sets is for the whole command, so the search gets less."""
    limit = given["time_limit"]
    if any(paths) and limit is not None and 0 < limit < math.inf:
        seconds = max(limit - DRAWING_SECONDS * sum(map(bool, paths)), limit / 2)
        given["time_limit"] = SharedLimit.of(limit, seconds)
        note(f"The search gets {seconds:g} s, and drawing the rest")


def title_of(file: str) -> str:
    return "Standard input" if file == "-" else Path(file).name
