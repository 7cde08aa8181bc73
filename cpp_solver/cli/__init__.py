"""The command. It translates, and imports nothing heavy until a subcommand runs."""

import gc
import io
import sys
from typing import Any

import click

from cpp_solver.cli import bounds, classic, explain, score, seminar, solve
from cpp_solver.cli.terminal import INTERRUPTED
from cpp_solver.core.errors import InputError

BAD_INPUT = 2
OBJECTS_PER_COLLECTION = 500_000


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(BAD_INPUT)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cpp-solver")
def main() -> None:
    """Partition items into clusters, and prove the answer optimal."""


main.add_command(solve.solve)
main.add_command(explain.explain)
main.add_command(bounds.bounds)
main.add_command(seminar.seminar)
main.add_command(score.score)
main.add_command(classic.classic)


def launch() -> None:
    """Run the command as a process of its own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    # Numba's import makes a great many objects, and looking through them is a third of a short run.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        main(prog_name="cpp-solver")
    finally:
        gc.freeze()
