"""The open nodes of a tree."""

import heapq
import math
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from cpp_solver.tree.node import Node

MAX_BYTES = 1 << 30  # past this the search dives, which opens no more nodes than it closes
NODE_BYTES = 500


class OpenNode(NamedTuple):
    bound: float
    rank: int  # its number, negated: the newest wins a tie
    parent: int | None
    bytes: int
    node: Node


class Frontier:
    """Every partition within the cutoff lies under one of these nodes, or has been offered.

    A node that is handed out stays here until its children take its place, so none is lost.
    """

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._heap: list[OpenNode] = []
        self._stack: list[OpenNode] = []
        self._out: dict[int, OpenNode] = {}
        self._numbers, self._bytes = count(), 0
        self._push(None, nodes)

    def __len__(self) -> int:
        """The nodes that wait their turn."""
        return len(self._heap) + len(self._stack)

    @property
    def nodes(self) -> list[Node]:
        return [entry.node for entry in (*self._heap, *self._stack, *self._out.values())]

    def bound(self, without: OpenNode | None = None) -> float:
        entries = (*self._heap[:1], *self._stack, *self._out.values())
        return min((entry.bound for entry in entries if entry is not without), default=math.inf)

    def hand_out(self) -> OpenNode:
        """The node with the best bound, or the newest one of a dive."""
        entry = self._stack.pop() if self._stack else heapq.heappop(self._heap)
        self._out[entry.rank] = entry
        return entry

    def replace(self, entry: OpenNode, children: Iterable[Node]) -> None:
        self._bytes -= self._out.pop(entry.rank).bytes
        self._push(-entry.rank, children)

    def _push(self, parent: int | None, nodes: Iterable[Node]) -> None:
        for node in nodes:
            size = NODE_BYTES + _bytes_of(node)
            entry, self._bytes = (
                OpenNode(node.bound, -next(self._numbers), parent, size, node),
                self._bytes + size,
            )
            if self._bytes > MAX_BYTES:
                self._stack.append(entry)
            else:
                heapq.heappush(self._heap, entry)


def _bytes_of(data: object) -> int:
    return sum(map(_bytes_of, data)) if isinstance(data, tuple) else getattr(data, "nbytes", 8)
