"""Keep a tree's open nodes in the checkpoint, and go on from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cpp_solver.tree.frontier import Frontier
from cpp_solver.tree.keeping import TREE, keeping, standing, take_up
from cpp_solver.tree.node import Node
from cpp_solver.tree.search import TreeSearch


@contextmanager
def resuming(search: TreeSearch, root: Node) -> Iterator[None]:
    run, kind = search.run, type(root.decisions).__name__

    def outline() -> dict[str, Any]:
        nodes = [(node.bound, node.decisions) for node in search.frontier.nodes]
        return standing(run) | {"cutoff": run.cutoff, "nodes": nodes}

    with (
        keeping(run, f"{TREE} of {kind}", outline) as saved,
        keeping(run, f"nodes of {kind}", search.open_nodes) as nodes,
    ):
        if saved is not None:
            take_up(run, saved)
            run.pool.cap(saved["cutoff"])  # the closed nodes were given up under that
            search.frontier = Frontier(nodes or _from_the_root(search, root, saved["nodes"]))
            run.raise_lower(search.frontier.bound(), "the checkpoint")
        yield


def _from_the_root(search: TreeSearch, root: Node, outline: list[Any]) -> list[Node]:
    """Another version's nodes get the root's memory, which holds at every node."""
    search.advance(1)
    return [
        Node(_like(root.decisions, decisions), child.memory, bound)
        for child in search.frontier.nodes[:1]
        for bound, decisions in outline
    ]


def _like(model: Any, saved: Any) -> Any:
    """Plain data from JSON, with the types that the model has."""
    if isinstance(model, np.ndarray):
        return np.array(saved, model.dtype)
    if hasattr(model, "_make"):
        return model._make(map(_like, model, saved))
    return tuple(_like((), part) for part in saved) if isinstance(saved, list) else saved
