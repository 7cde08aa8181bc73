"""`verify`: make the weights from the user's data, and hand them to the checker."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath
from cpp_solver.core.jit import with_cache
from cpp_solver.core.text import finite
from cpp_solver.io.instance import Instance
from cpp_solver.io.preparing import prepare
from cpp_solver.model.options import Options
from cpp_solver.model.request import make_request
from cpp_solver.model.roster import ON_OTHER_WEIGHTS
from cpp_solver.proof.checker import check, searches
from cpp_solver.proof.checker.question import Data
from cpp_solver.proof.checker.reading import Fields, Invalid, parse, require


@dataclass(frozen=True, repr=False)
class Verdict:
    """The optimum lies between the bounds. A certificate that is not `valid` proves none."""

    valid: bool
    objective: float | None  # of the certificate's partition
    lower_bound: float
    upper_bound: float
    statement: str  # what was checked, or what failed

    def __bool__(self) -> bool:
        return self.valid

    def to_dict(self) -> dict[str, Any]:
        bounds = {"lower_bound": finite(self.lower_bound), "upper_bound": finite(self.upper_bound)}
        return asdict(self) | bounds

    def __repr__(self) -> str:
        return self.statement


def verify(
    data: Any, path: FilePath, *, on_progress: Callable[[float], object] | None = None
) -> Verdict:
    """Check the certificate at `path` against `data`, in exact arithmetic.

    `data` is what `solve` was given. The certificate states the objective and the rules, so read
    the verdict's `statement` to see that they are the ones you mean. `on_progress` is called with
    the share of the check that is done. Ctrl-C raises `KeyboardInterrupt`, as there is no verdict.
    """
    _cache_the_kernels()
    try:
        certificate = parse(_content(path))
        options = _reading_options(certificate)
        instance = _instance(data, certificate, options)
        proved = check(_data(instance), certificate, _hint, on_progress or (lambda share: None))
    except Invalid as fault:
        return Verdict(False, None, -math.inf, math.inf, f"The certificate is not valid: {fault}")
    worst = -math.inf if proved.maximize else math.inf
    objective = None if proved.objective is None else _double(proved.objective)
    bound = worst if proved.bound is None else _double(proved.bound)
    if proved.bound is not None and proved.bound != proved.objective:
        claims_more = bound < proved.bound if proved.maximize else bound > proved.bound
        bound = math.nextafter(bound, -worst) if claims_more else bound
    lower, upper = sorted((bound, worst if objective is None else objective))
    return Verdict(True, objective, lower, upper, proved.statement + _weights(instance, options))


def _weights(instance: Instance, options: dict[str, Any]) -> str:
    """Say all that shaped the weights. The metric and the columns may come from the file too."""
    lines = [instance.measure] if instance.measure else []
    said = ("metric", "columns") if instance.measure else ("metric",)
    lines += [f"{name}={value!r}" for name, value in options.items() if name not in said]
    listed = "".join(f"\n  {line}" for line in lines)
    return listed and f"\nThe weights were made from the data with:{listed}"


@cache
def _cache_the_kernels() -> None:
    """Give the checker the solver's cache, which unlike Numba's own survives a damaged file."""
    for function in searches.CALLED_FROM_PYTHON:
        with_cache(function, getattr(function, "py_func", function))


def reading_options(path: FilePath) -> dict[str, Any]:
    """The options that made the weights, for a caller that has yet to read the data."""
    with suppress(Invalid):
        return _reading_options(parse(_content(path)))
    return {}


def _content(path: FilePath) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _reading_options(certificate: Fields) -> dict[str, Any]:
    options = certificate.record("reading").record("options").raw
    require(options.keys() <= {*ON_OTHER_WEIGHTS, "wishes"}, "it has an unknown option")
    try:
        Options(**options)
    except (ValueError, TypeError) as error:
        raise Invalid(f"an option is malformed: {error}") from None
    return options


def _rule_columns(certificate: Fields) -> list[str]:
    titles = certificate.record("reading").raw.get("rule_columns")
    if not (isinstance(titles, list) and all(isinstance(title, str) for title in titles)):
        raise Invalid("rule_columns is missing or malformed")
    return titles


def _instance(data: Any, certificate: Fields, options: dict[str, Any]) -> Instance:
    squares = certificate.record("question").text("criterion") == "k-means"
    if isinstance(data, str | PathLike):
        return prepare(data)  # which says what to do
    try:
        if "wishes" in options:
            return make_request(data, Options(**options)).instance
        ruled = _rule_columns(certificate)
        return prepare(data, **options, rule_columns=ruled, wants_points=squares)
    except InputError as error:
        raise Invalid(f"the data cannot be taken as it says: {error}") from None


def _data(instance: Instance) -> Data:
    names = list(map(str, instance.names))
    if instance.pairs is None:
        assert instance.matrix is not None
        pairs = np.triu_indices(len(names), 1)
        return Data(names, np.column_stack(pairs), instance.matrix[pairs], None)
    (first, second, weights), missing = instance.pairs, instance.missing
    is_complete = len(weights) == math.comb(len(names), 2)
    require(is_complete or missing is not None, "the data omit pairs, and it gives them no weight")
    weight = None if missing is None or isinstance(missing, str) else float(missing)
    return Data(names, np.column_stack((first, second)), weights, weight)


def _hint(*node: Any) -> Any:
    from cpp_solver.proof.hints import sum_of_squares

    return sum_of_squares(*node)


def _double(value: Fraction) -> float:
    return float(value) if abs(value) < 1e308 else math.inf * (1 if value > 0 else -1)
