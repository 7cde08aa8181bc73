"""From the command line's files and options to the library's data and keywords."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from cpp_solver.cli.options import READING_KEYWORDS
from cpp_solver.core.errors import InputError
from cpp_solver.model.options import SEPARATION_NAMES


class Loaded(NamedTuple):
    dataset: Any
    keywords: dict[str, Any]  # for `solve`


def input_paths(file: str, given: dict[str, Any]) -> list[str | None]:
    """Every file that is read, so that none is overwritten."""
    return [file, *(given.get(name) for name in ("links", "item_weights", "initial"))]


def require_one_standard_input(paths: Sequence[str | None]) -> None:
    if paths.count("-") > 1:
        raise InputError("only one file can come from standard input")


def load(file: str, given: dict[str, Any], default_metric: str | None = None) -> Loaded:
    """Read the file and its side files, and say on standard error what was read."""
    from cpp_solver.io.formats.points import without_text
    from cpp_solver.io.reading import read

    require_one_standard_input(input_paths(file, given))
    keywords = {name: value for name, value in given.items() if value not in (None, ())}
    reading = {name: keywords.pop(name) for name in READING_KEYWORDS if name in keywords}
    dataset = read(
        file, metric=keywords.get("metric"), columns=keywords.pop("columns", None), **reading
    )
    if default_metric and not dataset.metric:
        dataset = without_text(dataset, default_metric)
    if (
        dataset.n_clusters
        and "n_clusters" in given
        and not {"max_clusters", "sizes"} & set(keywords)
    ):
        keywords.setdefault("n_clusters", dataset.n_clusters)
    if {"links", "item_weights", "initial"} & set(keywords):
        _read_side_files(dataset, keywords)
    criterion = keywords.get("criterion", "clique")
    maximize = criterion in SEPARATION_NAMES
    if criterion == "clique":
        maximize = keywords.get("maximize", dataset.maximize)
    source = "standard input" if file == "-" else file
    sense = "maximising" if maximize else "minimising"
    click.echo(f"Read {source}: {dataset.description}; {sense}", err=True)
    return Loaded(dataset, keywords)


def _read_side_files(dataset: Any, keywords: dict[str, Any]) -> None:
    from cpp_solver.io import side_files

    if "links" in keywords:
        together, apart = side_files.read_links(keywords.pop("links"), dataset.names)
        keywords["must_link"] = [*keywords.get("must_link", ()), *together]
        keywords["cannot_link"] = [*keywords.get("cannot_link", ()), *apart]
    if "initial" in keywords:
        keywords["initial"] = side_files.read_partition(keywords["initial"], dataset.names)
    source = keywords.get("item_weights")
    if source and side_files.is_file(dataset, source):
        keywords["item_weights"] = side_files.read_item_weights(source, dataset.names)
