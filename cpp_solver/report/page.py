"""One HTML page that needs no network: the question, the result, and the steps of the run."""

from typing import Any

from cpp_solver.analysis.items import Items
from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath, replacing
from cpp_solver.io.writing import check_output
from cpp_solver.model.result import Result
from cpp_solver.report import panels
from cpp_solver.report.choices import PAGE_SUFFIXES
from cpp_solver.report.markup import render
from cpp_solver.report.partitions import partition_drawing
from cpp_solver.report.points import step_drawings
from cpp_solver.report.tables import cluster_rows, matrix_rows
from cpp_solver.teaching.explaining import MAX_STEPS_LISTED, Explanation
from cpp_solver.teaching.steps import SHOWN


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
