"""The pictures of an explanation's steps, and of its tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from cpp_solver.analysis.items import ZERO, fraction
from cpp_solver.core.arrays import Floats
from cpp_solver.core.text import number
from cpp_solver.report.canvas import plot_drawing
from cpp_solver.report.drawing import BLUE, GREEN, GREY, INK, RED, Drawing, Lines, graph_places
from cpp_solver.report.partitions import clustered, outline, unclustered
from cpp_solver.teaching.nodes import Fate, NodeStep, PricingRoundStep, TreeNode, TreeStep
from cpp_solver.teaching.rounds import FirstPartitionStep, GreedyStep, RoundStep
from cpp_solver.teaching.steps import SHOWN, Step, support

# --------------------------------------------------------------------------------------------------
# The picture of a branch-and-bound tree.

COLORS = {
    Fate.BRANCHED: BLUE,
    Fate.SOLVED: GREEN,
    Fate.PRUNED: RED,
    Fate.EMPTY: INK,
    Fate.OPEN: GREY,
}
MAX_GROWN = 25  # visits; after more, a node is drawn with only the way down to it
MAX_NODES = 3000  # the first that were made
WORDS = {"together": "with", "apart": "not with"}


def tree_drawing(step: NodeStep | TreeStep, labels: Sequence[str]) -> Drawing:
    """The tree as it stands after this step. `labels` are those of the items."""
    now = step.node.turn if isinstance(step, NodeStep) else math.inf
    nodes, places = _laid_out(step, now)
    dot = {node: index for index, node in enumerate(nodes)}
    fates = [node.fate if node.turn <= now else Fate.OPEN for node in nodes]
    names, bounds = [], []
    for node in nodes:
        is_known = node.turn <= now
        waiting = f"node {node.number}, {step.decision(node)}: open"
        names.append(step.describe(node) if is_known else waiting)
        has_bound = is_known and math.isfinite(node.bound)
        bounds.append(f"#{node.number}" + f": {number(node.bound, 5)}" * has_bound)
    lines = []
    for verdict, word in WORDS.items():
        made = {
            (dot[node.parent], dot[node]): f"{labels[pair.first]} {word} {labels[pair.second]}"
            for node in nodes
            if node.parent and (pair := node.decision) and pair.verdict == verdict
        }
        if made:
            texts, dashed = list(made.values()), verdict == "apart"
            lines.append(Lines(list(made), INK, dashed=dashed, texts=texts, meaning=verdict))
    return Drawing(
        step.heading + f" (its first {MAX_NODES:,} nodes)" * (len(nodes) == MAX_NODES),
        np.array(places, float),
        names,
        bounds,
        [COLORS[fate] for fate in fates],
        {color: fate.value for fate, color in COLORS.items() if fate in fates},
        lines,
        marked=[dot[step.node]] if isinstance(step, NodeStep) else [],
        mark_meaning="this node",
        aspect=None,
    )


def _laid_out(
    step: NodeStep | TreeStep, now: float
) -> tuple[list[TreeNode], list[tuple[int, int]]]:
    """From left to right, each node between its two subtrees, and a level down for each depth."""
    path = step.node.path()
    nodes: list[TreeNode] = []
    places = []

    def children(node: TreeNode) -> list[TreeNode]:
        if isinstance(step, TreeStep):
            return [child for child in node.children if child.number < MAX_NODES]
        is_grown = node.turn <= now if now <= MAX_GROWN else node in path
        return node.children if is_grown else []

    stack = [(path[0], 0, False)]
    while stack:
        node, depth, is_next = stack.pop()
        if is_next:
            places.append((len(nodes), -depth))
            nodes.append(node)
        else:
            below = [(child, depth + 1, False) for child in children(node)]
            stack += [*below[1:], (node, depth, True), *below[:1]]
    return nodes, places


# --------------------------------------------------------------------------------------------------
# The pictures of an explanation's steps.

MAX_BOLD_EDGES = 80  # more are drawn finely
MAX_EDGES = 1000  # the heaviest; more would only fill the picture


def plot_step(step: Step, ax: Axes | None = None) -> Axes:
    """A step's point as a graph with its worst cut or best new cluster in red, or its tree."""
    return plot_drawing(step_drawings([step])[0], ax)


def step_drawings(steps: Sequence[Step]) -> list[Drawing]:
    """Of steps of one run. An item has the same place in all."""
    if not steps:
        return []
    blank = unclustered(steps[0].items, graph_places(steps[0].items))
    return [_drawing(step, replace(blank, title=step.heading, aspect=None)) for step in steps]


def _drawing(step: Step, blank: Drawing) -> Drawing:
    if isinstance(step, GreedyStep):
        return _greedy(step, blank)
    if isinstance(step, FirstPartitionStep):
        return clustered(blank, step.event.labels)
    if isinstance(step, PricingRoundStep):
        return _pricing(step, blank)
    if isinstance(step, NodeStep | TreeStep):
        return tree_drawing(step, blank.labels)
    assert isinstance(step, RoundStep)
    return _round(step, blank)


def _greedy(step: GreedyStep, blank: Drawing) -> Drawing:
    clusters = [cluster for pair in step.event.pairs for cluster in pair]
    leaders = [cluster[0] for cluster in clusters]
    return replace(clustered(blank, step.event.labels), marked=leaders, mark_meaning="u or v")


def _round(step: RoundStep, blank: Drawing) -> Drawing:
    edges = _edges(step.event.x)
    if not (cuts := step.cuts(SHOWN)) or (center := cuts[0].center) is None:
        return replace(blank, lines=edges)
    leaves, left_side = cuts[0].leaves, cuts[0].left_side  # the first that the text lists
    added = Lines([(center, leaf) for leaf in leaves], RED, 11, 0.3, meaning="added in the cut")
    total = f"subtracted; total {fraction(left_side)} > 1"
    subtracted = Lines(list(combinations(leaves, 2)), RED, 2, dashed=True, meaning=total)
    colors = [RED if item in (center, *leaves) else c for item, c in enumerate(blank.colors)]
    lines = [added, subtracted, *edges]
    return replace(blank, colors=colors, lines=lines, marked=[center], mark_meaning="S")


def _pricing(step: PricingRoundStep, blank: Drawing) -> Drawing:
    labels = [f"{label}: {step.price(item)}" for item, label in enumerate(blank.labels)]
    priced = replace(
        blank, title=f"{step.heading}, with prices", labels=labels, lines=_edges(step.x)
    )
    if not step.found:
        return priced
    best, _ = step.found[0]
    return replace(
        priced,
        colors=[RED if item in best else color for item, color in enumerate(blank.colors)],
        color_meanings={RED: "the best new cluster"},
        outlines=[outline(blank.places, np.array(best))],
    )


def _edges(x: Floats) -> list[Lines]:
    edges = sorted(support(x), key=lambda edge: -edge[2])[:MAX_EDGES]
    weight, opacity = (1.0, 1.0) if len(edges) <= MAX_BOLD_EDGES else (0.65, 0.75)
    whole = [(i, j) for i, j, value in edges if value > 1 - ZERO]
    parts = {(i, j): fraction(value) for i, j, value in edges[len(whole) :]}
    values = list(parts.values())
    kinds = [
        Lines(list(parts), BLUE, 1.8 * weight, opacity, texts=values, meaning="0 < x < 1"),
        Lines(whole, INK, 3.2 * weight, opacity, meaning="x = 1"),
    ]
    return [kind for kind in kinds if kind.pairs]
