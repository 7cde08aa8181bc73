"""Save a search now and then, so that a long proof survives a kill.

The file is a zip archive. `search.json` has the request's identity, the best partitions and bounds,
and each tree's open nodes: every later version reads it. `memory.json` and `arrays` have what only
saves time, such as columns, cuts and warm starts: only the code that wrote them reads those.
"""

import json
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import read_array, write_array

from cpp_solver.core.context import State
from cpp_solver.core.errors import InputError
from cpp_solver.core.files import replacing
from cpp_solver.core.tolerances import ROUNDING
from cpp_solver.core.version import source_digest
from cpp_solver.io.writing import check_output
from cpp_solver.model.reporting import log
from cpp_solver.model.request import Request
from cpp_solver.model.run import Run
from cpp_solver.tree.identity import problem_key, request_identity
from cpp_solver.tree.snapshots import LASTING, bounds_of, restore_bounds

KIND, FORMAT = "cpp-solver checkpoint", 2
LEAST_PAUSE = 0.5  # seconds between two saves
PAUSE_PER_SAVE = 25  # or so many times what the last one took
# Format 1 named each kind of tree for the class of its decisions.
TREES_OF_FORMAT_1 = {
    "PairDecisions": "pairs",
    "CenterDecisions": "centers and pairs",
    "Counts": "regions",
    "Decisions": "regions and services",
}


@contextmanager
def checkpointing(request: Request, run: Run, unit: float) -> Iterator[None]:
    """Go on from the request's checkpoint if it exists, and save the run to it within the block.

    `unit` is what one unit of the run's objective is to the user.
    """
    checkpoint, on_change = Checkpoint(request, run, unit), run.on_change

    def also_save(run: Run) -> None:
        on_change(run)
        checkpoint.save_if_due()

    run.on_change, run.context.checkpoint = also_save, checkpoint
    try:
        yield
    finally:
        checkpoint.save()
        if checkpoint.error is not None:
            run.journal.write_errors.append(checkpoint.error)


class Checkpoint:
    def __init__(self, request: Request, run: Run, unit: float) -> None:
        self._path, self._run, self._unit = Path(request.options.checkpoint or ""), run, unit
        self._request = request_identity(request)
        self.states: dict[str, State] = {}
        self.error: str | None = None  # why the latest save failed
        self._due = time.monotonic() + LEAST_PAUSE
        check_output(self._path, suffixes=())
        if self._path.exists() and self._path.stat().st_size:
            self._resume()

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Replace the file. If that fails the search goes on, and the next save tries again."""
        began = time.monotonic()
        try:
            self._write()
            self.error = None
        except InputError as error:
            if self.error is None:
                log.warning("The search goes on without saving: %s", error)
            self.error = str(error)
        self._due = time.monotonic() + max(LEAST_PAUSE, PAUSE_PER_SAVE * (time.monotonic() - began))

    def _write(self) -> None:
        arrays = dict[int, tuple[int, np.ndarray]]()
        states = {} if self._run.finished else {key: state() for key, state in self.states.items()}
        lasting = {key: states.pop(key) for key in list(states) if key.startswith(LASTING)}
        header = {"kind": KIND, "format": FORMAT, "request": self._request, "code": source_digest()}
        search = header | bounds_of(self._run) | {"unit": self._unit, "states": lasting}
        with replacing(self._path) as temporary, ZipFile(temporary, "w") as archive:
            archive.writestr("search.json", json.dumps(search, default=lambda it: it.tolist()))
            archive.writestr("memory.json", json.dumps([_packed(states, arrays), len(arrays)]))
            with archive.open("arrays", "w", force_zip64=True) as file:
                for _, array in arrays.values():
                    write_array(file, array, allow_pickle=False)

    def _resume(self) -> None:
        try:
            saved = self._read()
        except InputError:
            raise
        except Exception:  # zipfile alone has six kinds of error for one flipped bit
            raise InputError(
                f"{self._path} exists, and is damaged or no checkpoint. Choose another name"
            ) from None
        self.states = {key: _constant(state) for key, state in saved["states"].items()}
        if (ratio := saved["unit"] / self._unit) != 1:  # the weights were scaled in another way
            saved["bound"] *= ratio * (1 - math.copysign(ROUNDING, saved["bound"]))
        restore_bounds(self._run, saved)
        self._run.journal.notes.append(
            f"The search went on from the checkpoint {self._path}, and took its bounds on trust"
        )

    def _read(self) -> dict[str, Any]:
        with ZipFile(self._path) as archive:
            saved = json.loads(archive.read("search.json"))
            if saved["kind"] != KIND or archive.testzip() is not None:
                raise ValueError
            if saved["format"] == 1:
                saved = self._from_format_1(saved)
            self._require_same_request(saved)
            if saved["code"] == source_digest():
                packed, count = json.loads(archive.read("memory.json"))
                with archive.open("arrays") as file:
                    arrays = [read_array(file, allow_pickle=False) for _ in range(count)]
                saved["states"] |= _unpacked(packed, arrays)
        return saved

    def _from_format_1(self, saved: dict[str, Any]) -> dict[str, Any]:
        """Migrate a file that was tied to the scaled problem, and not to the request."""
        if saved["problem"] != problem_key(self._run.problem):
            raise InputError(
                f"{self._path} is a checkpoint for other data, order of items or rules"
            )
        states = {}
        for key, state in saved["states"].items():
            states[" ".join(TREES_OF_FORMAT_1.get(word, word) for word in key.split())] = state
        return saved | {"format": 2, "request": self._request, "unit": self._unit, "states": states}

    def _require_same_request(self, saved: dict[str, Any]) -> None:
        if saved["format"] != FORMAT:
            raise InputError(f"{self._path} has format {saved['format']}, from a later cpp-solver")
        if differences := saved["request"].items() ^ self._request.items():
            parts = ", ".join(sorted({name for name, _ in differences}))
            raise InputError(
                f"{self._path} is a checkpoint for other data, order of items or rules. "
                f"This request differs in: {parts}"
            )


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
