"""Pictures of a partition: on the items' places, and on the matrix."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import Rectangle

from cpp_solver.analysis.classic.starts import means
from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.errors import InputError
from cpp_solver.io.names import counted
from cpp_solver.model.request import Names
from cpp_solver.report.canvas import CLUSTER_COLORS, GREY, MAX_NAMED_ITEMS, PLAIN, RED, axes, label
from cpp_solver.report.layout import lay_out

MAX_VECTOR_ITEMS = 500  # more are drawn as pixels, which keeps an SVG small
MAX_MATRIX_SIDE = 500  # a larger matrix is sampled
MAX_STRETCH = 3  # axes whose spans differ by more are taken to have different units


def plot_partition(data: Any, labels: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """The clusters on the points, or on a layout made from the matrix.

    `labels` is a result or any partition that `score` takes. The keywords are those of `solve`.
    """
    return draw_partition(*_checked(data, labels, options), ax)


def plot_matrix(data: Any, labels: Any, ax: Axes | None = None, **options: Any) -> Axes:
    """The matrix, ordered by cluster. The arguments are those of `plot_partition`."""
    return draw_matrix(*_checked(data, labels, options), ax)


def _checked(data: Any, labels: Any, options: dict[str, Any]) -> tuple[Items, Ints]:
    items = Items.of(data, options)
    if (labels := getattr(labels, "labels", labels)) is None:
        raise InputError("there is no partition to draw")
    return items, Names(items.names).labels(labels, "labels")


def draw_partition(items: Items, labels: Ints, ax: Axes | None) -> Axes:
    places, titles, note = lay_out(items)
    n = len(labels)
    ax = axes(ax, ", ".join(filter(None, (counted(int(labels.max()) + 1, "cluster"), note))))
    colors = np.array(CLUSTER_COLORS)[labels % len(CLUSTER_COLORS)]
    if n <= MAX_VECTOR_ITEMS:  # spokes tell clusters apart where colours repeat
        spokes = np.stack((places, means(places, labels)[labels]), axis=1)
        ax.add_collection(LineCollection(list(spokes), colors=colors, linewidths=1.2, alpha=0.5))
    size = float(np.clip(2500 / n, 4, 70))
    across, up = places.T
    ax.scatter(
        across, up, s=size, c=colors, linewidths=0, zorder=2, rasterized=n > MAX_VECTOR_ITEMS
    )
    if n <= MAX_NAMED_ITEMS:
        _name_items(ax, items, places)
    ax.margins(0.1)
    spans = np.ptp(places, axis=0)
    if titles is None or (len(items.attributes) == 2 and spans.max() < MAX_STRETCH * spans.min()):
        ax.set_aspect("equal", "datalim")
    if titles is None:
        ax.set_axis_off()
    else:
        ax.set_xlabel(label(titles[0]), **PLAIN)
        ax.set_ylabel(label(titles[1]), **PLAIN)
    return ax


def _name_items(ax: Axes, items: Items, places: Floats) -> None:
    """Above its point or below, whichever is away from the nearest other point."""
    scaled = places / np.maximum(np.ptp(places, axis=0), np.finfo(float).tiny)
    gaps = np.linalg.norm(scaled[:, None] - scaled, axis=2) + 2 * np.eye(len(places))
    below = places[gaps.argmin(axis=1), 1] > places[:, 1]
    size = 10 if len(places) <= 15 else 8
    for name, (x, y), is_below in zip(items.names, places.tolist(), below, strict=True):
        offset = 0, -10 if is_below else 10
        style = {"textcoords": "offset points", "ha": "center", "va": "center", **PLAIN}
        ax.annotate(label(name), (x, y), offset, fontsize=size, **style)


def draw_matrix(items: Items, labels: Ints, ax: Axes | None) -> Axes:
    ax, n = axes(ax, "The matrix, ordered by cluster"), len(labels)
    order = labels.argsort(kind="stable")
    sample = order[np.linspace(0, n - 1, min(n, MAX_MATRIX_SIDE)).astype(int)]
    cells = np.ma.masked_array(
        items.matrix[np.ix_(sample, sample)], np.eye(len(sample), dtype=bool)
    )
    scale = colormaps["Blues" if items.holds_similarities else "Blues_r"]  # dark means alike
    shades = scale.with_extremes(bad=GREY)  # the diagonal
    image = ax.imshow(cells, cmap=shades, extent=(0, n, n, 0), interpolation="none")
    ax.figure.colorbar(image, ax=ax, shrink=0.8)
    sizes = np.bincount(labels)
    starts = sizes.cumsum() - sizes
    blocks = [Rectangle((at, at), size, size) for at, size in zip(starts, sizes, strict=True)]
    frames = PatchCollection(blocks, facecolor="none", edgecolor=RED, linewidth=1.4, clip_on=False)
    ax.add_collection(frames).set_rasterized(len(blocks) > MAX_VECTOR_ITEMS)
    names = [label(items.names[item]) for item in order.tolist()] if n <= MAX_NAMED_ITEMS else []
    ticks, size = np.arange(len(names)) + 0.5, 9 if n <= 20 else 6
    upright = n <= 20 and all(len(name) <= 2 for name in names)
    ax.set_xticks(ticks, names, fontsize=size, rotation=0 if upright else 90, **PLAIN)
    ax.set_yticks(ticks, names, fontsize=size, **PLAIN)
    ax.spines[:].set_visible(False)
    return ax
