"""The command. It translates, and imports nothing heavy until a subcommand runs."""

import sys
from typing import Any

import click

from cpp_solver.cli import bounds, classic, explain, score, seminar, solve
from cpp_solver.cli.terminal import INTERRUPTED
from cpp_solver.core.errors import InputError

BAD_INPUT = 2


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
