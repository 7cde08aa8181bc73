"""Shows the options that a function takes as `**options` to `help` and to type checkers."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from cpp_solver.model.options import ENTRIES, Options

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])


def documents_options(function: Function) -> Function:
    """Spell the options out in the signature and the docstring."""
    signature, options = inspect.signature(function), inspect.signature(Options).parameters
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    unannotated = [each.replace(annotation=each.empty) for each in options.values()]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *unannotated])
    lines = [f"{name}\n    {entry.described}" for name, entry in ENTRIES.items()]
    parts = inspect.getdoc(function) or "", "", "Other Parameters", "-" * 16, *lines
    function.__doc__ = "\n".join(parts)
    return function


def takes_keywords_of(
    _: Callable[Keywords, object],
) -> Callable[[Callable[..., Returned]], Callable[Concatenate[Any, Keywords], Returned]]:
    """For a function of the data and the options, whose types are then checked too."""
    return cast(Any, documents_options)
