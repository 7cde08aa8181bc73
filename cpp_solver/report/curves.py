"""Pictures of numbers: bounds, the elbow and the dendrogram."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cpp_solver.analysis.bounding import Bounds
from cpp_solver.analysis.classics import Clustering, Elbow
from cpp_solver.core.errors import InputError
from cpp_solver.core.text import number, percent, printable
from cpp_solver.model.result import Result
from cpp_solver.report.canvas import MAX_NAMED_ITEMS, axes, plain, say
from cpp_solver.report.drawing import BLUE, CLUSTER_COLORS, GREEN, GREY, INK, RED, short_labels

# --------------------------------------------------------------------------------------------------
# Pictures of numbers: the bounds over time, the bounds side by side, and the elbow.

SIDE_COLORS = {"lower": BLUE, "upper": RED, "optimum": GREEN}
MAX_MARKED_CHANGES = 60
VISIBLE_GAP = 1e-5  # a smaller one does not show in five digits


def plot_history(result: Result, ax: Axes | None = None) -> Axes:
    """The lower and the upper bound over time."""
    ax = axes(ax, "The bounds over time")
    if not result.history:
        return say(ax, "no bound was recorded")
    moments = [progress[:3] for progress in result.history]
    moments.append((result.seconds, result.lower_bound, result.upper_bound))
    seconds, lower, upper = np.where(np.isfinite(moments), moments, np.nan).T
    marker = "o" if len(seconds) <= MAX_MARKED_CHANGES else ""
    for side, values in (("upper", upper), ("lower", lower)):
        name = "best partition" if (side == "lower") == result.maximize else f"{side} bound"
        color = SIDE_COLORS[side]
        ax.step(seconds, values, where="post", color=color, marker=marker, ms=3, label=name)
    ax.fill_between(seconds, lower, upper, step="post", color=GREY, alpha=0.15, linewidth=0)
    if VISIBLE_GAP < result.gap < np.inf:
        _show_gap(ax, result)
    ax.set(xlabel="seconds", ylabel=result.criterion)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.legend(frameon=False)
    return ax


def _show_gap(ax: Axes, result: Result) -> None:
    """The first bounds may be so poor that the last gap would vanish beside them."""
    lower, upper, end = result.lower_bound, result.upper_bound, result.seconds
    bottom, top = ax.get_ylim()
    ax.set_ylim(max(bottom, lower - 1.5 * (upper - lower)), min(top, upper + 1.5 * (upper - lower)))
    ax.annotate("", (end, lower), (end, upper), arrowprops={"arrowstyle": "<->", "color": INK})
    text, middle = f"gap {percent(result.gap)}", (end, (lower + upper) / 2)
    ax.annotate(text, middle, (-6, -3), textcoords="offset points", ha="right")


def plot_bounds(bounds: Bounds, ax: Axes | None = None, title: str = "Bounds side by side") -> Axes:
    """Each bound, with its gap to the best partition."""
    ax = axes(ax, printable(title))
    rows = [(row, row.value) for row in bounds.rows if row.value is not None]
    if not rows:
        return say(ax, f"no bounds: {bounds.result.status}")
    if (best := bounds.result.objective) is not None:
        ax.axvline(best, color=GREY, linewidth=1, zorder=0)
    for place, (row, value) in enumerate(rows):
        color = SIDE_COLORS[row.side]
        ax.hlines(place, value, value if best is None else best, color=color, alpha=0.5)
        ax.plot(value, place, "o", color=color, markerfacecolor=color if row.complete else "white")
        text = number(value, 5) + f" ({percent(row.gap)})" * ((row.gap or 0) > VISIBLE_GAP)
        text += ", stopped" * (not row.complete)
        ax.annotate(
            text,
            (1.02, place),
            xycoords=("axes fraction", "data"),
            va="center",
            color=INK,
            fontsize=9,
        )
    ax.set_yticks(range(len(rows)), [row.name for row, _ in rows], **plain())
    ax.set(xlabel=bounds.result.criterion, ylim=(len(rows) - 0.5, -0.5))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.use_sticky_edges = False
    return ax


def plot_elbow(elbow: Elbow, ax: Axes | None = None) -> Axes:
    """The sum of squares against k, and the proved lower bounds if there are any."""
    ax, values = axes(ax, "The elbow"), elbow.values
    method = elbow.clusterings[0].method + " (not proved optimal)" * (not all(elbow.proved))
    ax.plot(range(1, len(values) + 1), values, "o-", color=RED, label=method)
    proved = {k: c.best.lower_bound for k, c in enumerate(elbow.clusterings, 1) if c.best}
    if proved:
        ax.plot(list(proved), list(proved.values()), "x--", color=BLUE, label="proved lower bound")
    if elbow.bend is not None:
        ax.axvline(elbow.bend, color=GREY, linestyle=":", label=f"bend at k = {elbow.bend}")
    ax.set(xlabel="clusters", ylabel="sum of squares", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return ax


# --------------------------------------------------------------------------------------------------
# The dendrogram of a linkage.


def plot_dendrogram(clustering: Clustering, ax: Axes | None = None) -> Axes:
    """The last merges, in the colours of the clusters. A leaf of several items shows its size."""
    from scipy.cluster.hierarchy import dendrogram

    tree, names = clustering.tree, clustering.items.names
    if tree is None:
        raise InputError(f"a dendrogram needs a linkage, and {clustering.method} is none")
    ax, n = axes(ax, f"{clustering.method.capitalize()} linkage"), len(names)
    if not tree[:, 2].any():
        return say(ax, "all items coincide")
    cluster_of = clustering.labels.tolist()  # of the items, and then of each merge
    for part in tree[:, 0].astype(int).tolist():
        cluster_of.append(cluster_of[part])

    def color(node: int) -> str:
        undone = node >= 2 * n - clustering.n_clusters
        return GREY if undone else CLUSTER_COLORS[cluster_of[node] % len(CLUSTER_COLORS)]

    # SciPy's own labels would be read as formulas, so they are set below.
    leaves = dendrogram(
        tree, MAX_NAMED_ITEMS, "lastp", link_color_func=color, no_labels=True, ax=ax
    )["leaves"]
    labels = short_labels(names)
    texts = [labels[leaf] if leaf < n else f"({tree[leaf - n, 3]:.0f})" for leaf in leaves]
    ticks = range(5, 10 * len(leaves), 10)  # where SciPy puts them
    ax.set_xticks(ticks, texts, rotation=90, fontsize=9 if n <= 20 else 7, **plain())
    ax.set_ylabel("distance at the merge")
    return ax
