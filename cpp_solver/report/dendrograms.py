"""The dendrogram of a linkage."""

from matplotlib.axes import Axes

from cpp_solver.analysis.clustering import Clustering
from cpp_solver.core.errors import InputError
from cpp_solver.report.canvas import MAX_NAMED_ITEMS, axes, plain, say
from cpp_solver.report.drawing import CLUSTER_COLORS, GREY
from cpp_solver.report.labels import short_labels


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
