"""Keep a tree's open nodes in the checkpoint, and go on from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cpp_solver.tree.frontier import Frontier
from cpp_solver.tree.keeping import TREE, keeping, standing, take_up
from cpp_solver.tree.node import Node, ResumableSolver
from cpp_solver.tree.search import TreeSearch


@contextmanager
def resuming(search: TreeSearch, solver: ResumableSolver, root: Node) -> Iterator[None]:
    """Start the search from its saved nodes, if there are any, and save them within the block.

    Any solver that branches in the same way can take the nodes, but not another's memory of them.
    """
    run = search.run
    waiting: dict[str, Any] | None = None  # the saved tree, until its nodes are in the frontier

    def outline() -> dict[str, Any]:
        nodes = [(node.bound, node.decisions) for node in search.frontier.nodes]
        return waiting or standing(run) | {"cutoff": run.cutoff, "nodes": nodes}

    def memories() -> tuple[str, list[Node]] | None:
        return None if waiting else (solver.name, search.open_nodes())

    with (
        keeping(run, f"{TREE} of {solver.branches_on}", outline) as saved,
        keeping(run, f"nodes of {solver.branches_on}", memories) as remembered,
    ):
        if saved is not None:
            waiting = saved
            take_up(run, saved)
            run.pool.cap(saved["cutoff"])  # the closed nodes were given up under that
            if remembered is not None and remembered[0] == solver.name:
                search.frontier = Frontier(remembered[1])
            else:
                search.frontier = Frontier(_from_the_root(search, root, saved["nodes"]))
            waiting = None
            run.raise_lower(search.frontier.bound(), "the checkpoint")
        yield


def _from_the_root(search: TreeSearch, root: Node, outline: list[Any]) -> list[Node]:
    """Solve the root again, and give the saved nodes its memory, which holds at every node."""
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
