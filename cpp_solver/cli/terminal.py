"""What the command shows: live progress on a terminal, then JSON or text, and the exit code."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from cpp_solver.core import interrupts
from cpp_solver.core.text import printable

BAD_INPUT = 2
EXIT_CODES = {"optimal": 0, "feasible": 0, "infeasible": 3, "unknown": 4}
SIGNALLED = 128  # a shell adds the signal's number to this


def say(text: str) -> None:
    """Print the answer. If that fails, the command goes on to write its files, and then fails."""
    error = _print("\n".join(map(printable, text.split("\n"))), to_stderr=False)
    if error and not isinstance(error, BrokenPipeError):  # a reader such as `head` has had enough
        fail_at_the_end(f"cannot write to standard output: {error.strerror}")


def fail_at_the_end(cause: str) -> None:
    """Report an output that failed. The command still writes the others, and then exits with 2."""
    note(f"Error: {cause}")
    click.get_current_context().find_root().call_on_close(lambda: sys.exit(BAD_INPUT))


def note(line: str) -> None:
    """Print a remark on standard error."""
    _print(printable(line), to_stderr=True)


def _print(text: str, to_stderr: bool) -> OSError | None:
    try:
        click.echo(text, err=to_stderr)
    except OSError as error:
        # Python flushes the stream once more on its way out.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if to_stderr else sys.stdout).fileno())
        return error
    return None


def echo_json(value: Any) -> None:
    say(json.dumps(value, allow_nan=False, default=str))


@contextmanager
def live_progress() -> Iterator[Callable[[Any], None] | None]:
    """Yield a function for `on_progress`, or None if standard error is no terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    from cpp_solver.progress import progress_bar

    with progress_bar() as show:
        yield show


@contextmanager
def show_log() -> Iterator[None]:
    log, handler = logging.getLogger("cpp_solver"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def interrupted_code() -> int:
    """130 after Ctrl-C, and 143 after SIGTERM."""
    return SIGNALLED + interrupts.last_signal


def exit_code(result: Any) -> int:
    return interrupted_code() if result.interrupted else EXIT_CODES[result.status]
