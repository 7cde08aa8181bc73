"""`cpp-solver verify`."""

import sys
from typing import Any

import click

from cpp_solver.cli import options
from cpp_solver.cli.loading import load
from cpp_solver.cli.terminal import echo_json, live_progress, say
from cpp_solver.core.errors import InputError

NOT_VALID = 5


@click.command(cls=options.Command)
@options.json_option
@options.named("columns", *options.READING_KEYWORDS)
@click.argument("file")
@click.argument("certificate")
def verify(file: str, certificate: str, as_json: bool, **given: Any) -> None:
    """Check CERTIFICATE against the data in FILE.

    The objective and the rules come from the certificate. The exit code is 5 if it is not valid.
    """
    from cpp_solver.proof import verifying

    stated = verifying.reading_options(certificate)
    if given["columns"] and stated.get("columns") not in (None, given["columns"]):
        raise InputError("the certificate names other columns: leave --columns out")
    dataset = load(file, given | stated).dataset
    with live_progress() as show:
        verdict = verifying.verify(dataset, certificate, on_progress=show)
    if as_json:
        echo_json(verdict.to_dict())
    else:
        say(verdict.statement)
    sys.exit(0 if verdict.valid else NOT_VALID)
