"""A search in a tree, told as steps: each node after its rounds of pricing, and then the tree."""

import math
from dataclasses import dataclass
from typing import Any

from cpp_solver.analysis.items import Items
from cpp_solver.analysis.wording import LP_DIGITS, fraction
from cpp_solver.core.text import finite, number
from cpp_solver.io.names import counted
from cpp_solver.model.result import Result, Status
from cpp_solver.model.trace import FirstPartition, Greedy, NodePoint, NodeVisit, PricingRound
from cpp_solver.teaching.cuts import is_partition, point_lines, variable
from cpp_solver.teaching.pricing import PricingRoundStep
from cpp_solver.teaching.steps import SHOWN, Passage, Step, abridged
from cpp_solver.teaching.tree import Fate, TreeNode, grow_tree

FINISHED = (Status.OPTIMAL, Status.INFEASIBLE)
OUTLINE_LENGTH = 4  # as a multiple of other lists


@dataclass(frozen=True, eq=False, repr=False)
class _AboutTree(Step):
    TERMS = {
        "x(i,j)": "1 when i and j share a cluster, and 0 otherwise. An LP allows fractions too.",
        "node": "The partitions that obey some decisions, each that a pair is together or apart.",
        "bound": "From the node's LP: none of the node's partitions is better than this.",
        "branch": "Split a node in two, by deciding one more pair each way.",
        "prune": "Drop a node whose bound shows that it cannot beat the best partition so far.",
    }

    node: TreeNode

    def decision(self, node: TreeNode) -> str:
        if node.decision is None:
            return "root"
        first, second, verdict = node.decision
        return f"{self._name(first)} and {self._name(second)} {verdict}"

    def describe(self, node: TreeNode) -> str:
        bound = f"bound {number(node.bound, LP_DIGITS)}, " * math.isfinite(node.bound)
        return f"node {node.number}, {self.decision(node)}: {bound}{node.fate}"

    def _node_fields(self, node: TreeNode) -> dict[str, Any]:
        made = node.decision
        return {
            "node": node.number,
            "parent": node.parent and node.parent.number,
            "decision": made and {made.verdict: self._named(made[:2])},
            "bound": finite(node.bound),
            "fate": node.fate.name.lower(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class NodeStep(_AboutTree):
    visit: NodeVisit
    last_lp: NodePoint | PricingRoundStep | None

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        passages = [Passage("The root stands for every partition.")]
        if path := self.node.path()[1:]:
            lines = [self.decision(node) for node in path[:most]]
            passages = [abridged("It has these decisions:", lines, len(path))]
        if self.last_lp is not None and self.node.fate in (Fate.BRANCHED, Fate.SOLVED):
            lines = point_lines(self.last_lp.x, self.names, most)
            passages.append(Passage("Its LP ends at this point:", tuple(lines)))
        best = number(self.visit.incumbent, LP_DIGITS)
        if self.node.improved:
            is_whole = self.last_lp is None or is_partition(self.last_lp.x)
            how = "That is" if is_whole else "Rounding an LP's point gives"
            passages.append(Passage(f"{how} the best partition so far, of value {best}."))
        return [*passages, self._fate(best)]

    def _fate(self, best: str) -> Passage:
        if (children := self.node.children) and children[0].decision:
            first, second, _ = children[0].decision
            pair = variable(self.names, first, second)
            if self.last_lp is not None:
                pair += f" = {fraction(self.last_lp.x[first, second])}"
            lines = tuple(f"node {child.number}: {self.decision(child)}" for child in children)
            return Passage(f"A better partition may lie here, so it branches on {pair}:", lines)
        if self.node.fate is Fate.EMPTY:
            return Passage("No partition obeys both the rules and these decisions.")
        if self.node.fate is Fate.SOLVED:
            return Passage("Nothing here beats that, so the node is closed.")
        return Passage(f"Nothing here beats the best so far, {best}, so the node is pruned.")

    def _fields(self, most: int | None) -> dict[str, Any]:
        best = finite(self.visit.incumbent)
        return {"stage": "node", **self._node_fields(self.node), "best": best}


@dataclass(frozen=True, eq=False, repr=False)
class TreeStep(_AboutTree):
    """The whole tree, below its root `node`."""

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        nodes = list(self.node.below())
        limit = len(nodes) if most is None else OUTLINE_LENGTH * most
        lines = ["| " * depth + self.describe(node) for depth, node in nodes if node.number < limit]
        ending = "Every leaf is closed, so no better partition is left."
        if still_open := sum(node.fate is Fate.OPEN for _, node in nodes):
            ending = f"The run stopped with {counted(still_open, 'node')} open."
        outline = abridged(f"It has {counted(len(nodes), 'node')}:", lines, len(nodes))
        return [outline, Passage(ending)]

    def _fields(self, most: int | None) -> dict[str, Any]:
        return {"stage": "tree", "nodes": [self._node_fields(n) for _, n in self.node.below()]}


def tree_steps(items: Items, result: Result) -> list[Step]:
    visits = [event for event in result.trace if isinstance(event, NodeVisit)]
    nodes = grow_tree(visits, _first_value(result), result.status in FINISHED) if visits else []
    steps: list[Step] = []
    last_lp: NodePoint | PricingRoundStep | None = None
    turn = rounds = 0
    for event in result.trace:
        if isinstance(event, NodePoint):
            last_lp = event
        elif isinstance(event, PricingRound):
            title = f"Node {visits[turn].number}, master {rounds}"
            steps.append(last_lp := PricingRoundStep(title, event.value, items, event))
            rounds += 1
        elif isinstance(event, NodeVisit):
            node = nodes[event.number]
            # Of a closed node, the search keeps only that its bound reached the best value.
            if node.fate is Fate.EMPTY:
                node.bound = _worst(result)
            elif node.fate is Fate.PRUNED and last_lp is not None:
                node.bound = (min if result.maximize else max)(node.bound, last_lp.bound)
            steps.append(NodeStep(f"Node {node.number}", node.bound, items, node, event, last_lp))
            turn, rounds, last_lp = turn + 1, 0, None
    if nodes:
        bound = result.upper_bound if result.maximize else result.lower_bound
        steps.append(TreeStep("The tree", bound, items, nodes[0]))
    return steps


def _first_value(result: Result) -> float:
    values = (event.value for event in result.trace if isinstance(event, Greedy | FirstPartition))
    return next(values, _worst(result))


def _worst(result: Result) -> float:
    return -math.inf if result.maximize else math.inf
