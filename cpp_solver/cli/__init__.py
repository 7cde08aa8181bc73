"""The command. It translates, and imports nothing heavy until a subcommand runs."""

import gc
import io
import sys
from collections import Counter
from typing import Any

import click

from cpp_solver import __version__
from cpp_solver.cli import analysis, explain, solve
from cpp_solver.cli.terminal import BAD_INPUT, interrupted_code, note
from cpp_solver.core.errors import InputError
from cpp_solver.core.interrupts import interrupt_on_termination

OBJECTS_PER_COLLECTION = 500_000


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            note(f"Error: {error}")
        except MemoryError:
            note("Error: too little memory. Free some, or take fewer items")
        except KeyboardInterrupt:
            sys.exit(interrupted_code())
        sys.exit(BAD_INPUT)


def _refuse_repeats(context: click.Context, words: list[str]) -> None:
    """Click would keep an option's last value, and drop the others in silence."""
    *_, uses = context.command.make_parser(context).parse_args(list(words))
    for option, count in Counter(uses).items():
        if count > 1 and not option.multiple:
            spelled = " / ".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{spelled} may be given only once", context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Partition items into clusters, and prove the answer optimal."""


main.add_command(solve.solve)
main.add_command(solve.verify)
main.add_command(explain.explain)
main.add_command(analysis.bounds)
main.add_command(explain.seminar)
main.add_command(analysis.score)
main.add_command(analysis.classic)


def launch() -> None:
    """Run the command as a process of its own."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    if sys.stderr is None:  # it was closed, and NumPy 2.0 cannot load without one
        sys.stderr = io.StringIO()
    # Numba's import makes a great many objects, and looking through them is a third of a short run.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    interrupt_on_termination()
    try:
        main(prog_name="cpp-solver")
    finally:
        gc.freeze()
