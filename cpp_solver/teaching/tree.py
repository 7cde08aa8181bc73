"""The branch-and-bound tree, rebuilt from the visits to its nodes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from cpp_solver.model.trace import NodeVisit
from cpp_solver.tree.pairs import PairDecisions


class Fate(StrEnum):
    BRANCHED = "branched"
    SOLVED = "gave the best partition so far"
    PRUNED = "pruned by its bound"
    EMPTY = "holds no partition"
    OPEN = "open"


class Decision(NamedTuple):
    first: int
    second: int
    verdict: str  # "together" or "apart"


@dataclass(eq=False)
class TreeNode:
    number: int
    parent: "TreeNode | None"
    decision: Decision | None
    bound: float  # the parent's, until it is visited
    fate: Fate = Fate.OPEN
    turn: float = math.inf  # how many nodes were visited before it
    improved: bool = False  # the best partition, which a node that branches may do too
    children: list["TreeNode"] = field(default_factory=list)

    def path(self) -> list["TreeNode"]:
        """From the root to this node."""
        path = [self]
        while path[-1].parent is not None:
            path.append(path[-1].parent)
        return path[::-1]

    def below(self) -> Iterator[tuple[int, "TreeNode"]]:
        """It and its descendants, depth first, each with its depth."""
        stack = [(0, self)]
        while stack:
            depth, node = stack.pop()
            yield depth, node
            stack += [(depth + 1, child) for child in reversed(node.children)]


def grow_tree(visits: Sequence[NodeVisit], best: float, is_finished: bool) -> list[TreeNode]:
    """The nodes by number. `best` is the value of the partition that the search began with."""
    nodes = [TreeNode(0, None, None, visits[0].bound)]
    for turn, visit in enumerate(visits):
        node = nodes[visit.number]
        node.bound, node.turn, node.improved = visit.bound, turn, visit.incumbent != best
        node.fate, best = _fate(visit, node.improved), visit.incumbent
        for decisions in visit.children:
            decision = _last_decision(visit.decisions, decisions)
            nodes.append(TreeNode(len(nodes), node, decision, visit.bound))
            node.children.append(nodes[-1])
    for node in nodes:
        if is_finished and node.fate is Fate.OPEN:  # a later partition met the parent's bound
            node.fate = Fate.PRUNED
    return nodes


def _fate(visit: NodeVisit, improved: bool) -> Fate:
    if visit.children:
        return Fate.BRANCHED
    if improved:
        return Fate.SOLVED
    breaks_a_rule = isinstance(visit.reason, str) and visit.reason == "the decisions break a rule"
    return Fate.EMPTY if breaks_a_rule or math.isinf(visit.incumbent) else Fate.PRUNED


def _last_decision(parent: PairDecisions, child: PairDecisions) -> Decision:
    joins = len(child.together) > len(parent.together)
    pair = (child.together if joins else child.apart)[-1]
    return Decision(min(pair), max(pair), "together" if joins else "apart")
