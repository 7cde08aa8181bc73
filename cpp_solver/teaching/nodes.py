"""A search in a tree, told as steps: each node after its rounds of pricing, and then the tree."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from cpp_solver.analysis.items import LP_DIGITS, ZERO, Items, fraction
from cpp_solver.core.arrays import Floats
from cpp_solver.core.text import finite, number, shortened
from cpp_solver.io.names import counted
from cpp_solver.model.result import Result, Status
from cpp_solver.model.trace import FirstPartition, Greedy, NodePoint, NodeVisit, PricingRound
from cpp_solver.teaching.steps import (
    SHOWN,
    Passage,
    Step,
    abridged,
    is_partition,
    point_lines,
    variable,
)
from cpp_solver.tree.pairs import PairDecisions

# --------------------------------------------------------------------------------------------------
# The branch-and-bound tree, rebuilt from the visits to its nodes.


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


# --------------------------------------------------------------------------------------------------
# A round of column generation, told as a step.

PRICE_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class PricingRoundStep(Step):
    TERMS = {
        "master": "An LP that takes a share of each known cluster, and covers each item once.",
        "price": "An item's dual value in the master: what covering it is worth just now.",
        "reduced cost": "A cluster's value, less its items' prices and the price of a cluster.",
        "pricing": "The search for clusters whose reduced cost would improve the master.",
    }

    event: PricingRound

    @property
    def x(self) -> Floats:
        """For each pair, the shares of the clusters that hold both."""
        x = np.zeros((len(self.names), len(self.names)))
        for members, share in self.event.used:
            x[np.ix_(members, members)] += share
        np.fill_diagonal(x, 0.0)
        return x

    @property
    def bound(self) -> float:
        return self.event.bound

    @property
    def found(self) -> list[tuple[list[int], float]]:
        """The new clusters with their reduced costs, the best first."""
        sign = -1 if self.items.request.maximize else 1
        return sorted(self.event.found, key=lambda new: (round(sign * new[1], 9), new[0]))

    def price(self, item: int) -> str:
        prices = self.event.prices
        return number(prices[item] * (abs(prices[item]) > ZERO * abs(prices).max()), PRICE_DIGITS)

    def passages(self, most: int | None = SHOWN) -> list[Passage]:
        return [*self._master(most), self._prices(most), self._pricing(most), self._bound()]

    def _master(self, most: int | None) -> list[Passage]:
        used = sorted(self.event.used, key=lambda old: (-round(old[1], 6), old[0]))
        lines = [f"{fraction(share)} of {self._set(each, most)}" for each, share in used[:most]]
        passages = [abridged("The master takes, of the clusters known:", lines, len(used))]
        if sum(len(members) * share for members, share in used) < len(self.names) - 1e-4:
            passages.append(Passage("These cannot meet all its rows yet, so it pays a penalty."))
        return passages

    def _prices(self, most: int | None) -> Passage:
        prices = [f"{self._name(item)}: {self.price(item)}" for item in range(len(self.names))]
        lines = [shortened(prices, most and 2 * most)]
        if abs(price := self.event.cluster_price) > ZERO * abs(self.event.prices).max():
            lines.append(f"a cluster: {number(price, PRICE_DIGITS)}")
        return Passage("Its duals are the prices:", tuple(lines))

    def _pricing(self, most: int | None) -> Passage:
        side = "more" if self.items.request.maximize else "less"
        if not (found := self.found):
            return Passage(f"Pricing finds no new cluster whose value is {side} than its prices.")
        lines = [
            f"{self._set(members, most)}   (reduced cost {number(reduced, PRICE_DIGITS)})"
            for members, reduced in found[:most]
        ]
        sentence = f"Pricing adds clusters whose value is {side} than their prices:"
        return abridged(sentence, lines, len(found))

    def _bound(self) -> Passage:
        if not math.isfinite(self.event.bound):
            return Passage(
                "It was a quick search, which may have missed better ones: no bound yet."
            )
        bound = number(self.event.bound, LP_DIGITS)
        return Passage(f"It also bounds every reduced cost, so no partition here beats {bound}.")

    def _fields(self, most: int | None) -> dict[str, Any]:
        event, named = self.event, self._named
        return {
            "stage": "pricing",
            "bound": finite(event.bound),
            "used": [{"cluster": named(each), "share": share} for each, share in event.used],
            "prices": event.prices.tolist(),
            "cluster_price": float(event.cluster_price),
            "found_count": len(event.found),
            "found": [
                {"cluster": named(members), "reduced_cost": reduced}
                for members, reduced in self.found[:most]
            ],
        }


# --------------------------------------------------------------------------------------------------
# A search in a tree, told as steps: each node after its rounds of pricing, and then the tree.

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
