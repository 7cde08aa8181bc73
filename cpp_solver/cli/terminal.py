"""What the command shows: live progress on a terminal, then JSON or text, and the exit code."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

EXIT_CODES = {"optimal": 0, "feasible": 0, "infeasible": 3, "unknown": 4}
INTERRUPTED = 130


@contextmanager
def live_progress() -> Iterator[Callable[[Any], None] | None]:
    """Yield a function for `on_progress`, or None if standard error is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    from cpp_solver.core.jit import compilation

    columns = SpinnerColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("searching", total=None)

        def show(progress: Any) -> None:
            gap = f", gap {100 * progress.gap:.3g}%" if math.isfinite(progress.gap) else ""
            bounds = f"bounds {progress.lower_bound:.10g} to {progress.upper_bound:.10g}"
            display.update(task, description=bounds + gap)

        def announce() -> None:
            compilation.announce = None
            display.console.print("Compiling. This happens once, and is not charged to the limit.")

        compilation.announce = announce
        try:
            yield show
        finally:
            compilation.announce = None


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False, default=str))


def exit_code(result: Any) -> int:
    return INTERRUPTED if result.interrupted else EXIT_CODES[result.status]
