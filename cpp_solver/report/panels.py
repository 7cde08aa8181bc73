"""Which pictures each command draws."""

from functools import partial
from pathlib import Path

from cpp_solver.analysis.bounding import Bounds
from cpp_solver.analysis.clustering import Clustering, Elbow
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Ints
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.model.result import Result
from cpp_solver.report.canvas import Panel
from cpp_solver.report.curves import plot_bounds, plot_elbow, plot_history
from cpp_solver.report.dendrograms import plot_dendrogram
from cpp_solver.report.partitions import draw_matrix, draw_partition
from cpp_solver.report.points import plot_step
from cpp_solver.teaching.explaining import Explanation

MAX_STEP_PANELS = 8


def of_partition(items: Items, labels: Ints | None) -> dict[str, Panel]:
    """By a description of each. A pair list may be too large to lay out."""
    if labels is None or len(labels) > MAX_DENSE_ITEMS:
        return {}
    return {
        "The partition": partial(draw_partition, items, labels),
        "The matrix, ordered by cluster": partial(draw_matrix, items, labels),
    }


def of_result(items: Items, result: Result) -> dict[str, Panel]:
    history: Panel = partial(plot_history, result)
    return of_partition(items, result.labels) | {"The bounds over time": history}


def of_explanation(explanation: Explanation) -> list[Panel]:
    steps = [partial(plot_step, step) for step in explanation.key_steps(MAX_STEP_PANELS)]
    return [*steps, partial(plot_history, explanation.result)]


def of_bounds(by_file: dict[str, Bounds]) -> list[Panel]:
    return [partial(plot_bounds, bounds, title=Path(file).name) for file, bounds in by_file.items()]


def of_classic(outcome: Clustering | Elbow) -> list[Panel]:
    if isinstance(outcome, Elbow):
        return [partial(plot_elbow, outcome)]
    partition = partial(draw_partition, outcome.items, outcome.labels)
    return [partition] if outcome.tree is None else [partial(plot_dendrogram, outcome), partition]
