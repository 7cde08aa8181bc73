"""The picture of a partition, on the items' places."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cpp_solver.analysis.describing import members_of
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import printable
from cpp_solver.io.names import counted
from cpp_solver.model.names import Names
from cpp_solver.model.result import Result
from cpp_solver.report.canvas import plain, wrapped
from cpp_solver.report.drawing import CLUSTER_COLORS, GREY, Drawing, Lines
from cpp_solver.report.labels import short_labels
from cpp_solver.report.layout import is_network, lay_out
from cpp_solver.report.matrices import draw_matrix
from cpp_solver.report.plotting import plot_drawing

MAX_RECOLORED = 3000  # clusters; more take the colours in turn
MAX_LISTED_PAIRS = 5000  # more would hide the clusters
MAX_OVERLAP = 3  # outlines that cover the picture more often than this would hide it


def plot_partition(data: Any, labels: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """The clusters on the points, or on a layout made from the matrix.

    `labels` is a result or any partition that `score` takes. The keywords are those of `solve`.
    """
    centers = labels.centers if isinstance(labels, Result) else None
    return _with_question(draw_partition(*_checked(data, labels, options), ax, centers), labels)


def plot_matrix(data: Any, labels: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """The matrix, ordered by cluster. The arguments are those of `plot_partition`."""
    return _with_question(draw_matrix(*_checked(data, labels, options), ax), labels)


def _with_question(ax: Axes, labels: Any) -> Axes:
    if isinstance(labels, Result):
        ax.set_title(wrapped(f"{labels.question}\n{ax.get_title()}"), fontsize=9, **plain())
    return ax


def _checked(data: Any, labels: Any, options: dict[str, Any]) -> tuple[Items, Ints]:
    items = Items.of(data, options)
    if (labels := getattr(labels, "labels", labels)) is None:
        raise InputError("there is no partition to draw")
    return items, Names(items.names).labels(labels, "labels")


def draw_partition(
    items: Items, labels: Ints, ax: Axes | None, centers: Sequence[Hashable] | None = None
) -> Axes:
    return plot_drawing(partition_drawing(items, labels, centers), ax)


def partition_drawing(items: Items, labels: Ints, centers: Sequence[Hashable] | None) -> Drawing:
    places, axes, aspect, note = lay_out(items, labels)
    names = Names(items.names)
    drawing = replace(
        unclustered(items, places),
        title=", ".join(filter(None, (counted(len(np.unique(labels)), "cluster"), note))),
        marked=[names.find(center, "centers") for center in centers or ()],
        mark_meaning="the cluster's centre",
        lines=_listed_pairs(items) if is_network(items) else (),
        axes=axes,
        aspect=aspect,
    )
    return clustered(drawing, labels)


def _listed_pairs(items: Items) -> list[Lines]:
    if (pairs := items.request.instance.pairs) is None:
        ends, meaning = np.argwhere(np.triu(items.matrix)), "a wish"
    else:
        ends, meaning = np.column_stack((pairs.first, pairs.second)), "a pair that the input lists"
    if len(ends) > MAX_LISTED_PAIRS:
        return []
    return [Lines(ends.tolist(), GREY, 1, 0.5, meaning=meaning)]


def unclustered(items: Items, places: Floats) -> Drawing:
    names = [printable(name) for name in items.names]
    return Drawing("", places, names, short_labels(names), [CLUSTER_COLORS[-1]] * len(names))


def clustered(drawing: Drawing, labels: Ints) -> Drawing:
    """With a colour and an outline for each cluster."""
    places, labels = drawing.places, np.unique(labels, return_inverse=True)[1]
    clusters = members_of(labels)
    unit = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), np.finfo(float).tiny)
    color_of = _colors(np.array([unit[cluster].mean(axis=0) for cluster in clusters]))
    covered = sum(np.ptp(unit[cluster], axis=0).prod() for cluster in clusters)
    outlined = [cluster for cluster in clusters if len(cluster) > 1 and covered <= MAX_OVERLAP]
    return replace(
        drawing,
        colors=[CLUSTER_COLORS[color] for color in color_of[labels].tolist()],
        outlines=[outline(unit, cluster) for cluster in outlined],
    )


def _colors(middles: Floats) -> Ints:
    """Each cluster takes the colour whose nearest use is farthest away."""
    color_of = np.arange(len(middles)) % len(CLUSTER_COLORS)
    if len(CLUSTER_COLORS) < len(middles) <= MAX_RECOLORED:
        nearest_use = np.full((len(CLUSTER_COLORS), len(middles)), np.inf)
        for cluster, middle in enumerate(middles):
            color = color_of[cluster] = nearest_use[:, cluster].argmax()
            nearest_use[color] = np.minimum(nearest_use[color], np.hypot(*(middles - middle).T))
    return color_of


def outline(places: Floats, cluster: Ints) -> list[int]:
    """The members on the convex hull, in order."""
    from scipy.spatial import ConvexHull

    if len(cluster) <= 3:
        return cluster.tolist()
    # QJ jiggles the points, so that those on one line have a hull too.
    return cluster[ConvexHull(places[cluster], qhull_options="QJ").vertices].tolist()
