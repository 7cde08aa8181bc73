"""The picture of a matrix, ordered by cluster."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle

from cpp_solver.analysis.items import Items
from cpp_solver.core.arrays import Ints
from cpp_solver.report.canvas import MAX_NAMED_ITEMS, axes, plain
from cpp_solver.report.drawing import RED
from cpp_solver.report.labels import short_labels
from cpp_solver.report.layout import weights_between
from cpp_solver.report.plotting import MAX_VECTOR_SHAPES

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
