"""The picture of a branch-and-bound tree."""

import math
from collections.abc import Sequence

import numpy as np

from cpp_solver.core.text import number
from cpp_solver.report.drawing import BLUE, GREEN, GREY, INK, RED, Drawing, Lines
from cpp_solver.teaching.nodes import NodeStep, TreeStep
from cpp_solver.teaching.tree import Fate, TreeNode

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
