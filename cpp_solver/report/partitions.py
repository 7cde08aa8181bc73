"""Pictures of a partition: on the items' places, and as an ordered matrix."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from cpp_solver.analysis.assessing import members_of
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import printable
from cpp_solver.io.names import counted
from cpp_solver.model.names import Names
from cpp_solver.model.result import Result
from cpp_solver.report.canvas import (
    MAX_NAMED_ITEMS,
    MAX_VECTOR_SHAPES,
    axes,
    plain,
    plot_drawing,
    wrapped,
)
from cpp_solver.report.drawing import (
    CLUSTER_COLORS,
    GREY,
    RED,
    Drawing,
    Lines,
    is_network,
    lay_out,
    short_labels,
    weights_between,
)

# --------------------------------------------------------------------------------------------------
# The picture of a matrix, ordered by cluster.

MAX_MATRIX_SIDE = 400  # a larger matrix is sampled
SHADES = colormaps["Blues"](np.linspace(0.2, 1, 64))  # none so pale that it looks blank


def draw_matrix(items: Items, labels: Ints, ax: Axes | None) -> Axes:
    blanks = "\nBlank pairs were not scored" * items.has_unknown_pairs
    ax, n = axes(ax, f"The matrix, ordered by cluster{blanks}"), len(labels)
    order = labels.argsort(kind="stable")
    sample = order[np.linspace(0, n - 1, min(n, MAX_MATRIX_SIDE)).astype(int)]
    cells = weights_between(items, sample, sample)
    np.fill_diagonal(cells, np.nan)
    shades = ListedColormap(SHADES if items.holds_similarities else SHADES[::-1])  # dark is alike
    image = ax.imshow(cells, cmap=shades, extent=(0, n, n, 0), interpolation="none")
    ax.figure.colorbar(image, ax=ax, shrink=0.8)
    sizes = np.bincount(labels)
    starts = sizes.cumsum() - sizes
    blocks = [Rectangle((at, at), size, size) for at, size in zip(starts, sizes, strict=True)]
    thickness = 1.2 if len(blocks) <= MAX_NAMED_ITEMS else 0.4
    frames = PatchCollection(blocks, facecolor="none", edgecolor=RED, lw=thickness, clip_on=False)
    ax.add_collection(frames).set_rasterized(len(blocks) > MAX_VECTOR_SHAPES)
    names = short_labels(items.names[i] for i in order.tolist()) if n <= MAX_NAMED_ITEMS else []
    ticks, size = np.arange(len(names)) + 0.5, 8 if n <= 20 else 5.5
    upright = n <= 20 and all(len(name) <= 2 for name in names)
    ax.set_xticks(ticks, names, fontsize=size, rotation=0 if upright else 90, **plain())
    ax.set_yticks(ticks, names, fontsize=size, **plain())
    ax.spines[:].set_visible(False)
    return ax


# --------------------------------------------------------------------------------------------------
# The picture of a partition, on the items' places.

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
