"""One HTML page that needs no network: the question, the result, and the steps of the run."""

from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.assessing import members_of
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Ints
from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath, replacing
from cpp_solver.core.text import number, printable
from cpp_solver.io.choices import PAGE_SUFFIXES
from cpp_solver.io.writing import check_output
from cpp_solver.model.checking import cluster_values
from cpp_solver.model.names import Names
from cpp_solver.model.result import Result
from cpp_solver.report import panels
from cpp_solver.report.drawing import short_labels, weights_between
from cpp_solver.report.markup import render
from cpp_solver.report.partitions import partition_drawing
from cpp_solver.report.steps import step_drawings
from cpp_solver.teaching.explaining import MAX_STEPS_LISTED, Explanation
from cpp_solver.teaching.steps import SHOWN

# --------------------------------------------------------------------------------------------------
# The page's tables: the clusters with their totals, and a small matrix in numbers.

MAX_MATRIX_IN_NUMBERS = 15  # items
DIGITS = 5


class ClusterRow(NamedTuple):
    name: str
    totals: dict[str, str]
    members: list[int]
    center: int | None


def cluster_rows(items: Items, result: Result, labels: Ints) -> list[ClusterRow]:
    values, names, rows = _values(items, result, labels), Names(items.names), []
    for label, members in enumerate(members_of(labels)):
        totals: dict[str, Any] = {"items": len(members)}
        if values:
            totals["value"] = values[label]
        if result.loads:
            totals["load"] = result.loads[label]
        if result.by_cluster:
            totals |= result.by_cluster[label]
            del totals["cluster"], totals["size"]  # they are its name, and its items or load
        rows.append(
            ClusterRow(
                printable(
                    result.cluster_names[label] if result.cluster_names else f"Cluster {label}"
                ),
                {printable(title): number(total, DIGITS) for title, total in totals.items()},
                members.tolist(),
                names.find(result.centers[label], "centers") if result.centers else None,
            )
        )
    return rows


def _values(items: Items, result: Result, labels: Ints) -> list[float] | None:
    """None if these data and options do not give the result's objective, as with modularity."""
    values = cluster_values(items.request, labels)
    aggregates = values.sum(), values.min(), values.max()
    agrees = np.isclose(aggregates, result.objective or 0.0, 1e-6, 1e-9 * abs(values).sum()).any()
    return values.tolist() if agrees else None


def matrix_rows(items: Items) -> list[tuple[str, list[str]]]:
    """Each with its item's label. A pair that was not scored is blank."""
    if len(items.names) > MAX_MATRIX_IN_NUMBERS:
        return []
    every = np.arange(len(items.names))
    rows = weights_between(items, every, every).tolist()
    texts = [["" if np.isnan(weight) else number(weight, DIGITS) for weight in row] for row in rows]
    return list(zip(short_labels(items.names), texts, strict=True))


# --------------------------------------------------------------------------------------------------
# One HTML page that needs no network: the question, the result, and the steps of the run.


def write_report(
    outcome: Explanation | Result,
    path: FilePath,
    data: Any = None,
    *,
    title: str = "Clique partitioning",
    whole: bool = False,
    **options: Any,
) -> None:
    """Write the page of an explanation, or of a result together with its `data` and options.

    Unless `whole`, long runs and the long lists of a step are cut short.
    """
    check_output(path, suffixes=PAGE_SUFFIXES)
    if isinstance(outcome, Result):
        if data is None:
            raise InputError("the report of a result needs the data too")
        outcome = Explanation(Items.of(data, options), outcome)
        if len(outcome.items.names) != len(outcome.result.names):
            raise InputError("these data are not those of the result: the numbers of items differ")
    elif not isinstance(outcome, Explanation):
        raise InputError("a report needs what solve, explain or seminar returns")
    elif data is not None or options:
        raise InputError("an explanation has its own data and options")
    page = _render(outcome, title, whole)
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _render(explanation: Explanation, title: str, whole: bool) -> str:
    items, result = explanation.items, explanation.result
    steps = explanation.steps if whole else explanation.key_steps(MAX_STEPS_LISTED)
    partition, clusters = None, []
    if result.labels is not None:
        partition = partition_drawing(items, result.labels, result.centers)
        clusters = cluster_rows(items, result, result.labels)
    return render(
        "page",
        title=title,
        explanation=explanation,
        result=result,
        matrix=matrix_rows(items),
        steps=list(zip(steps, step_drawings(steps), strict=True)),
        most=None if whole else SHOWN,
        partition=partition,
        clusters=clusters,
        panels=panels.beside_partition(items, result),
    )
