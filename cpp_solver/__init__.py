"""Partition items into clusters, and prove the answer optimal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpp_solver.api import score as score
    from cpp_solver.api import solve as solve
    from cpp_solver.core.errors import InputError as InputError
    from cpp_solver.core.result import Progress as Progress
    from cpp_solver.core.result import Result as Result
    from cpp_solver.core.result import Status as Status
    from cpp_solver.data.reading import read as read

# Loaded on first use, so that `--help` does not wait for NumPy and Numba.
_HOMES = {
    "InputError": "core.errors",
    "Progress": "core.result",
    "Result": "core.result",
    "Status": "core.result",
    "read": "data.reading",
    "score": "api",
    "solve": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
