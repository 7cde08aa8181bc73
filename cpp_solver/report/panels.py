"""Which pictures each command draws."""

from functools import partial
from pathlib import Path

from cpp_solver.analysis.bounding import Bounds
from cpp_solver.analysis.classics import Clustering, Elbow
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Ints
from cpp_solver.io.instance import MAX_DENSE_ITEMS
from cpp_solver.model.result import Result
from cpp_solver.report.canvas import Panel, plot_drawing
from cpp_solver.report.curves import plot_bounds, plot_dendrogram, plot_elbow, plot_history
from cpp_solver.report.partitions import draw_matrix, draw_partition
from cpp_solver.report.steps import step_drawings
from cpp_solver.teaching.explaining import Explanation

MAX_STEP_PANELS = 8


def of_partition(items: Items, labels: Ints) -> dict[str, Panel]:
    """By a description of each."""
    return {"The partition": partial(draw_partition, items, labels)} | _matrix(items, labels)


def of_result(items: Items, result: Result) -> dict[str, Panel]:
    if result.labels is None:
        return beside_partition(items, result)
    partition: Panel = partial(draw_partition, items, result.labels, centers=result.centers)
    return {"The partition": partition} | beside_partition(items, result)


def beside_partition(items: Items, result: Result) -> dict[str, Panel]:
    return _matrix(items, result.labels) | {"The bounds over time": partial(plot_history, result)}


def _matrix(items: Items, labels: Ints | None) -> dict[str, Panel]:
    """A sample of a huge pair list would show nothing."""
    if labels is None or len(labels) > MAX_DENSE_ITEMS:
        return {}
    return {"The matrix, ordered by cluster": partial(draw_matrix, items, labels)}


def of_explanation(explanation: Explanation) -> list[Panel]:
    drawings = step_drawings(explanation.key_steps(MAX_STEP_PANELS))
    steps = [partial(plot_drawing, drawing) for drawing in drawings]
    return [*steps, partial(plot_history, explanation.result)]


def of_bounds(by_file: dict[str, Bounds]) -> list[Panel]:
    return [partial(plot_bounds, bounds, title=Path(file).name) for file, bounds in by_file.items()]


def of_classic(outcome: Clustering | Elbow) -> list[Panel]:
    if isinstance(outcome, Elbow):
        return [partial(plot_elbow, outcome)]
    partition = partial(draw_partition, outcome.items, outcome.labels)
    return [partition] if outcome.tree is None else [partial(plot_dendrogram, outcome), partition]
