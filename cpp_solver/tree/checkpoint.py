"""Save a search now and then, so that a long proof survives a kill.

The file is gzipped JSON. It holds the best partition and bound, and for each tree its open nodes'
decisions and bounds. What the nodes remember is left out: they get the root's memory back.
"""

import gzip
import hashlib
import json
import math
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.io.writing import check_output, replacing
from cpp_solver.model.problem import Problem
from cpp_solver.model.run import Run
from cpp_solver.tree.frontier import Frontier
from cpp_solver.tree.node import Node
from cpp_solver.tree.search import TreeSearch

KIND, FORMAT = "cpp-solver checkpoint", 1
LEAST_PAUSE = 1.0  # seconds between two saves
PAUSE_PER_SAVE = 50  # or so many times what the last one took


class Checkpoint:
    def __init__(self, path: Path, run: Run) -> None:
        self._path, self._run, self._problem = path, run, fingerprint(run.problem)
        self._trees: dict[str, Any] = {}  # by problem and kind of decision
        self._current: tuple[str, TreeSearch] | None = None
        self._due = time.monotonic() + LEAST_PAUSE
        if path.exists():
            self._load()

    def follow(self, search: TreeSearch, root: Node) -> None:
        """Go on from where this tree stood, if it is known, and keep it from now on."""
        self._note_current()
        key = f"{fingerprint(search.run.problem)} {type(root.decisions).__name__}"
        if key in self._trees:
            _restore(search, root, self._trees[key])
        self._current, search.on_step = (key, search), self.save_if_due

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        began = time.monotonic()
        self._note_current()
        header = {"kind": KIND, "format": FORMAT, "problem": self._problem}
        text = json.dumps(
            header | _standing(self._run) | {"trees": self._trees}, default=np.ndarray.tolist
        )
        with replacing(self._path) as temporary:
            temporary.write_bytes(gzip.compress(text.encode(), compresslevel=1))
        self._due = time.monotonic() + max(LEAST_PAUSE, PAUSE_PER_SAVE * (time.monotonic() - began))

    def _note_current(self) -> None:
        if self._current is not None:
            key, search = self._current
            nodes = [(node.bound, node.decisions) for node in search.frontier.nodes]
            nodes = [] if search.run.finished else nodes
            self._trees[key] = _standing(search.run) | {"cutoff": search.run.cutoff, "nodes": nodes}

    def _load(self) -> None:
        try:
            saved = json.loads(gzip.decompress(self._path.read_bytes()))
            kind, version, problem = saved["kind"], saved["format"], saved["problem"]
        except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError):
            kind = None
        if kind != KIND:
            raise InputError(f"{self._path} exists, and is no checkpoint. Choose another name")
        if version != FORMAT:
            raise InputError(f"{self._path} has format {version}, from a later cpp-solver")
        if problem != self._problem:
            raise InputError(
                f"{self._path} is a checkpoint for other data, order of items or rules"
            )
        self._trees = saved["trees"]
        _take_up(self._run, saved)


@contextmanager
def checkpointing(run: Run, path: Any) -> Iterator[Checkpoint]:
    check_output(path, suffixes=(Path(path).suffix.lower(),))
    checkpoint, on_change = Checkpoint(Path(path), run), run.on_change

    def also_save(run: Run) -> None:
        on_change(run)
        checkpoint.save_if_due()

    run.on_change = also_save
    try:
        yield checkpoint
    finally:
        checkpoint.save()


def fingerprint(problem: Problem) -> str:
    digest = hashlib.sha256()

    def absorb(value: object) -> None:
        if isinstance(value, np.ndarray):
            digest.update(repr(value.shape).encode())
            digest.update(np.ascontiguousarray(value).data)
        elif isinstance(value, tuple | list):
            for part in value:
                absorb(part)
        elif value is problem.criterion:
            absorb(problem.criterion.name)
        elif hasattr(value, "__dataclass_fields__"):
            absorb([getattr(value, name) for name in value.__dataclass_fields__])
        else:
            digest.update(f"{value},".encode())

    absorb(problem)
    return digest.hexdigest()


def _standing(run: Run) -> dict[str, Any]:
    return {"labels": run.labels, "bound": run.bound.value}


def _take_up(run: Run, saved: dict[str, Any]) -> None:
    if saved["labels"] is not None:
        run.offer(np.array(saved["labels"], np.int64))
    run.raise_lower(saved["bound"], "the checkpoint", for_all=True)


def _restore(search: TreeSearch, root: Node, saved: dict[str, Any]) -> None:
    """The root is solved again, for its cuts and its memory, which hold at every node."""
    run = search.run
    _take_up(run, saved)
    run.pool.cap(saved["cutoff"])  # the closed nodes were given up under that
    if not saved["nodes"]:
        run.raise_lower(math.inf, "the checkpoint")
    search.advance(1)
    if opened := search.frontier.nodes:
        search.frontier = Frontier(
            Node(_like(root.decisions, decisions), opened[0].memory, bound)
            for bound, decisions in saved["nodes"]
        )


def _like(model: Any, saved: Any) -> Any:
    """Plain data from JSON, with the types that the model has."""
    if isinstance(model, np.ndarray):
        return np.array(saved, model.dtype)
    if hasattr(model, "_make"):
        return model._make(map(_like, model, saved))
    return tuple(_like((), part) for part in saved) if isinstance(saved, list) else saved
