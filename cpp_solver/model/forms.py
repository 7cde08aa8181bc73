"""The forms that an option's value takes: how it is checked, and how a command line spells it."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import Any, NamedTuple

from cpp_solver.core.errors import InputError
from cpp_solver.model.plain import plain


class Form(NamedTuple):
    check: Callable[[str, Any], Any] = lambda name, value: value  # gives the value to keep
    parse: Callable[..., Any] = str  # takes the words that follow the option
    words: int = 1
    metavar: str = ""
    adds_up: bool = False  # it may be repeated, and `parse` gives a list or a dict
    names_file: bool = False
    choices: Sequence[str] = ()
    recorded: Callable[[Any], Any] = plain  # what a result keeps of it


def suggestion(word: object, known: Iterable[object]) -> str:
    """The end of an error message that names the nearest match, if there is one."""
    by_text = {str(name).casefold(): name for name in known}
    nearest = get_close_matches(str(word).casefold(), by_text, n=1, cutoff=0.5)
    return f"; the nearest is {by_text[nearest[0]]!r}" if nearest else ""


def whole_number(name: str, value: Any, least: int = 1) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value < math.inf and value == int(value)):
        shown = value if is_number else repr(value)
        raise InputError(f"{name} must be a whole number of at least {least}, not {shown}")
    return int(value)


def whole(least: int = 1) -> Form:
    return Form(lambda name, value: whole_number(name, value, least), _numeric, metavar="N")


def number(wanted: str, fits: Callable[[float], bool], metavar: str = "NUMBER") -> Form:
    def check(name: str, value: Any) -> float:
        if not isinstance(value, Real) or not fits(float(value)):
            raise InputError(f"{name} must be a number ({wanted}), not {value!r}")
        return float(value)

    return Form(check, _numeric, metavar=metavar)


def one_of(choices: Sequence[str]) -> Form:
    def check(name: str, value: object) -> str:
        spelled = str(value).lower().replace("_", "-")
        if spelled not in choices:
            known = ", ".join(choices)
            raise InputError(
                f"{name} must be one of {known}, not {value!r}{suggestion(value, choices)}"
            )
        return spelled

    return Form(check, metavar="NAME", choices=choices)


def item_tuples(metavar: str) -> Form:
    """A list of pairs or triples of names, which are looked up once the data are read."""
    return Form(_lasting, lambda *names: [names], len(metavar.split()), metavar, adds_up=True)


def side_file(metavar: str = "FILE", *, adds_up: bool = False) -> Form:
    """On the command line, a file that holds what Python takes as a sequence or a mapping."""
    parse = (lambda path: [path]) if adds_up else str
    return Form(_lasting, parse, metavar=metavar, adds_up=adds_up, names_file=True)


def _numeric(word: str) -> int | float | str:
    """A word that is no number stays as it is, for the check to refuse."""
    try:
        return int(word) if word.isdecimal() else float(word)
    except ValueError:
        return word


def _split(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _lasting(name: str, value: Any) -> Any:
    """An iterator could be read only once."""
    return list(value) if isinstance(value, Iterator) else value


def _flag(name: str, value: Any) -> bool:
    if isinstance(value, Iterable) or value not in (True, False, None):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _function(name: str, value: Any) -> Any:
    if not callable(value):
        raise InputError(f"{name} must be a function, not {value!r}")
    return value


def _functions(name: str, value: Any) -> tuple[Any, ...] | None:
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(_function(f"each of {name}", each) for each in several) or None


def _their_names(functions: Sequence[Any]) -> list[str]:
    return [getattr(each, "__name__", type(each).__name__) for each in functions]


def _path(name: str, value: Any) -> Any:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{name} must be the path of a file, not {value!r}")
    return value


def _scheduler(name: str, value: Any) -> Any:
    if not (value and isinstance(value, str)) and not hasattr(value, "submit"):
        raise InputError(f"{name} must be a Dask client or its scheduler's address, not {value!r}")
    return value


def _sizes(name: str, value: Any) -> list[int]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of whole numbers, not {value!r}")
    if not (sizes := [whole_number(f"each of {name}", size) for size in value]):
        raise InputError(f"{name} is empty: give one size for each cluster")
    return sizes


def _weight_or_forbid(name: str, value: Any) -> float | str:
    if isinstance(value, str) and value.lower() == "forbid":
        return "forbid"
    return number("finite, or 'forbid'", math.isfinite).check(name, value)


def _levels(text: str) -> dict[str, list[str] | None]:
    column, _, levels = text.partition("=")
    return {column: _split(levels) if levels else None}


def _limit(column: str, *ends: str) -> dict[str, tuple[object, ...]]:
    return {column: tuple(None if end.lower() == "none" else _numeric(end) for end in ends)}


FLAG = Form(_flag, bool, words=0)
FUNCTION = Form(_function)
FUNCTIONS = Form(_functions, recorded=_their_names)
PATH = Form(_path, metavar="FILE")
SCHEDULER = Form(_scheduler, metavar="ADDRESS")
COLUMNS = Form(_lasting, _split, metavar="A,B", adds_up=True)
LEVELS = Form(_lasting, _levels, metavar="A[=LOW,HIGH]", adds_up=True)
SIZES = Form(_sizes, lambda text: [*map(_numeric, _split(text))], metavar="3,4,4", adds_up=True)
WEIGHT_OR_FORBID = Form(_weight_or_forbid, _numeric, metavar="WEIGHT|forbid")
ITEMS = Form(_lasting, lambda name: [name], metavar="NAME", adds_up=True)
LIMITS = Form(parse=_limit, words=3, metavar="COLUMN LEAST MOST", adds_up=True)
PINS = Form(parse=lambda item, to: {item: to}, words=2, metavar="ITEM CLUSTER", adds_up=True)
# A roster may be large or private, so a result does not copy it.
TABLE = side_file()._replace(recorded=lambda table: "a table")
