"""The picture of a step: its point as a graph, with the most violated cut."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from cpp_solver.analysis.wording import ZERO, fraction
from cpp_solver.core.arrays import Floats
from cpp_solver.report.canvas import BLUE, INK, MAX_NAMED_ITEMS, PLAIN, RED, axes, label
from cpp_solver.teaching.cuts import Cut, support
from cpp_solver.teaching.steps import SHOWN, Step

MAX_LABELLED_EDGES = 24
MAX_BOLD_EDGES = 80  # more are drawn faintly, and as pixels
MAX_EDGES = 3000  # the heaviest; more would only fill the circle
MAX_UPRIGHT_NAMES = 14


def plot_step(step: Step, ax: Axes | None = None) -> Axes:
    """The items on a circle, with an edge wherever x is not 0, and the worst cut in red."""
    ax, x = axes(ax, step.heading), step.x
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(x)) / len(x)
    places = np.column_stack((np.cos(angles), np.sin(angles)))
    edges = sorted(support(x), key=lambda edge: edge[2])[-MAX_EDGES:]
    crowded = len(edges) > MAX_BOLD_EDGES
    lines = LineCollection(
        [places[[i, j]] for i, j, _ in edges],
        colors=[INK if value > 1 - ZERO else BLUE for _, _, value in edges],
        linewidths=[0.4 if crowded else 0.6 + 1.8 * value for _, _, value in edges],
        alpha=0.3 if crowded else 1.0,
        rasterized=crowded,
    )
    ax.add_collection(lines)
    fractional = [edge for edge in edges if edge[2] < 1 - ZERO]
    key = {"x = 1": Line2D([], [], color=INK, linewidth=2.4)}
    if fractional:
        key["0 < x < 1"] = Line2D([], [], color=BLUE)
    if len(fractional) <= MAX_LABELLED_EDGES and not crowded:
        plate = {"boxstyle": "round,pad=0.12", "facecolor": "white", "linewidth": 0}
        for i, j, value in fractional:  # off the middle, where chords cross
            left, up = 0.62 * places[i] + 0.38 * places[j]
            ax.text(left, up, fraction(value), ha="center", va="center", color=BLUE, bbox=plate)
    for cut in step.cuts(SHOWN)[:1]:  # the first that the text lists
        key |= _draw_cut(ax, cut, places)
    size = 50 if len(x) <= MAX_NAMED_ITEMS else 4
    ax.scatter(places[:, 0], places[:, 1], s=size, facecolor="white", edgecolor=INK, zorder=3)
    if len(x) <= MAX_NAMED_ITEMS:
        _name_items(ax, [label(name) for name in step.names], places)
    ax.legend(
        key.values(),
        key,
        loc="upper center",
        bbox_to_anchor=(0.5, 0.02),
        ncols=2,
        frameon=False,
        fontsize=9,
    )
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _draw_cut(ax: Axes, cut: Cut, places: Floats) -> dict[str, Line2D]:
    """Returns its entries for the legend."""
    added = [places[[cut.center, leaf]] for leaf in cut.leaves]
    taken = [places[list(pair)] for pair in combinations(cut.leaves, 2)]
    ax.add_collection(LineCollection(added, colors=RED, linewidths=8, alpha=0.35, zorder=0))
    ax.add_collection(LineCollection(taken, colors=RED, linewidths=1.3, linestyles=":"))
    x, y = places[cut.center]
    ax.scatter(x, y, s=60, color=RED, zorder=4)
    return {
        "added in the cut": Line2D([], [], color=RED, linewidth=6, alpha=0.35),
        f"subtracted; total {fraction(cut.left_side)} > 1": Line2D(
            [], [], color=RED, linestyle=":"
        ),
    }


def _name_items(ax: Axes, names: list[str], places: Floats) -> None:
    """Outside the circle: upright if there is room, and otherwise along the rays."""
    longest, upright = max(map(len, names)), len(names) <= MAX_UPRIGHT_NAMES
    for name, (x, y) in zip(names, places.tolist(), strict=True):
        side = "left" if x > 0 else "right"
        if upright:
            side = side if abs(x) > 0.1 else "center"
            ax.text(1.1 * x, 1.15 * y, name, ha=side, va="center", fontsize=10, **PLAIN)
        else:
            turn = float(np.degrees(np.arctan2(y, x))) + (0 if x > 0 else 180)
            ray = {"rotation": turn, "rotation_mode": "anchor", **PLAIN}
            ax.text(1.08 * x, 1.08 * y, name, ha=side, va="center", fontsize=8, **ray)
    reach = 1.2 + 0.055 * longest
    height = 1.3 if upright else reach
    ax.set(xlim=(-reach, reach), ylim=(-height, height))
