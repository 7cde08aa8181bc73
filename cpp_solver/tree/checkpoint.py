"""Save a search now and then, so that a long proof survives a kill.

The file is a zip archive. `search.json` has the best partitions and bounds, and each tree's open
nodes. `memory.json` and `arrays` have what only saves time, such as columns, cuts and warm starts.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.format import read_array, write_array

from cpp_solver.core.errors import InputError
from cpp_solver.core.jit import PACKAGE_STAMP
from cpp_solver.io.writing import check_output, replacing
from cpp_solver.model.run import Run
from cpp_solver.tree.keeping import (
    LASTING,
    State,
    fingerprint,
    keeping_in,
    standing,
    take_up,
)

KIND, FORMAT = "cpp-solver checkpoint", 1
LEAST_PAUSE = 0.5  # seconds between two saves
PAUSE_PER_SAVE = 25  # or so many times what the last one took


@contextmanager
def checkpointing(run: Run, path: Any) -> Iterator[None]:
    check_output(path, suffixes=(Path(path).suffix.lower(),))
    checkpoint, on_change = Checkpoint(Path(path), run), run.on_change

    def also_save(run: Run) -> None:
        on_change(run)
        checkpoint.save_if_due()

    run.on_change = also_save
    try:
        with keeping_in(checkpoint):
            yield
    finally:
        checkpoint.save()


class Checkpoint:
    def __init__(self, path: Path, run: Run) -> None:
        self._path, self._run, self._problem = path, run, fingerprint(run.problem)
        self.states: dict[str, State] = {}
        self._due = time.monotonic() + LEAST_PAUSE
        try:
            if path.exists():
                self._load()
        except InputError:
            raise
        except (OSError, BadZipFile, ValueError, LookupError, TypeError):
            raise InputError(f"{path} exists, and is no checkpoint. Choose another name") from None

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        began, arrays = time.monotonic(), dict[int, tuple[int, np.ndarray]]()
        states = {} if self._run.finished else {key: state() for key, state in self.states.items()}
        lasting = {key: states.pop(key) for key in list(states) if key.startswith(LASTING)}
        header = {"kind": KIND, "format": FORMAT, "problem": self._problem, "code": PACKAGE_STAMP}
        search = header | standing(self._run) | {"states": lasting}
        with replacing(self._path) as temporary, ZipFile(temporary, "w") as archive:
            archive.writestr("search.json", json.dumps(search, default=lambda it: it.tolist()))
            archive.writestr("memory.json", json.dumps([_packed(states, arrays), len(arrays)]))
            with archive.open("arrays", "w", force_zip64=True) as file:
                for _, array in arrays.values():
                    write_array(file, array, allow_pickle=False)
        self._due = time.monotonic() + max(LEAST_PAUSE, PAUSE_PER_SAVE * (time.monotonic() - began))

    def _load(self) -> None:
        with ZipFile(self._path) as archive:
            saved = json.loads(archive.read("search.json"))
            self._require_ours(saved)
            states = saved["states"]
            if saved["code"] == PACKAGE_STAMP:
                packed, count = json.loads(archive.read("memory.json"))
                with archive.open("arrays") as file:
                    arrays = [read_array(file, allow_pickle=False) for _ in range(count)]
                states |= _unpacked(packed, arrays)
        self.states = {key: _constant(state) for key, state in states.items()}
        take_up(self._run, saved)

    def _require_ours(self, saved: Any) -> None:
        path = self._path
        if saved["kind"] != KIND:
            raise ValueError
        if saved["format"] != FORMAT:
            raise InputError(f"{path} has format {saved['format']}, from a later cpp-solver")
        if saved["problem"] != self._problem:
            raise InputError(f"{path} is a checkpoint for other data, order of items or rules")


def _constant(value: object) -> State:
    return lambda: value


def _packed(value: Any, arrays: dict[int, tuple[int, np.ndarray]]) -> Any:
    """For JSON, as a pair of type and content. An array is its place in `arrays`."""
    if isinstance(value, np.ndarray):
        return "array", arrays.setdefault(id(value), (len(arrays), value))[0]
    if isinstance(value, dict):
        return "dict", [_packed(entry, arrays) for entry in value.items()]
    if isinstance(value, tuple | list):
        kind = f"{type(value).__module__}:{type(value).__name__}"
        return kind, [_packed(part, arrays) for part in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(packed: Any, arrays: list[np.ndarray]) -> Any:
    """It makes no object but a plain one, or a named tuple of this package."""
    if not isinstance(packed, list):
        return packed
    kind, content = packed
    if kind == "array":
        return arrays[content]
    parts = [_unpacked(part, arrays) for part in content]
    module, _, name = kind.partition(":")
    if module.startswith("cpp_solver."):
        return vars(import_module(module))[name]._make(parts)
    return {"dict": dict, "builtins:tuple": tuple, "builtins:list": list}[kind](parts)
