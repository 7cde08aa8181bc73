"""From one file and the options of `solve` to its result."""

from typing import Any, NamedTuple

from cpp_solver.cli.loading import load
from cpp_solver.cli.terminal import live_progress
from cpp_solver.core.errors import InputError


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
