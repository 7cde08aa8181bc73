"""Partition items into clusters, and prove the answer optimal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from cpp_solver.analysis.assessing import assess as assess
    from cpp_solver.analysis.bounding import bounds as bounds
    from cpp_solver.analysis.classics import elbow as elbow
    from cpp_solver.analysis.classics import run_classic as run_classic
    from cpp_solver.api import score as score
    from cpp_solver.api import solve as solve
    from cpp_solver.api import solve_best as solve_best
    from cpp_solver.core.errors import InputError as InputError
    from cpp_solver.io.reading import read as read
    from cpp_solver.model.result import Progress as Progress
    from cpp_solver.model.result import Result as Result
    from cpp_solver.model.result import Status as Status
    from cpp_solver.progress import progress_bar as progress_bar
    from cpp_solver.proof.verifying import verify as verify
    from cpp_solver.report.curves import plot_bounds as plot_bounds
    from cpp_solver.report.curves import plot_dendrogram as plot_dendrogram
    from cpp_solver.report.curves import plot_elbow as plot_elbow
    from cpp_solver.report.curves import plot_history as plot_history
    from cpp_solver.report.page import write_report as write_report
    from cpp_solver.report.partitions import plot_matrix as plot_matrix
    from cpp_solver.report.partitions import plot_partition as plot_partition
    from cpp_solver.report.steps import plot_step as plot_step
    from cpp_solver.teaching.explaining import explain as explain
    from cpp_solver.teaching.explaining import seminar as seminar
    from cpp_solver.teaching.explaining import seminar_data as seminar_data

# Loaded on first use, so that `--help` does not wait for NumPy and Numba.
_HOMES = {
    "InputError": "core.errors",
    "Progress": "model.result",
    "Result": "model.result",
    "Status": "model.result",
    "progress_bar": "progress",
    "read": "io.reading",
    "score": "api",
    "solve": "api",
    "solve_best": "api",
    "assess": "analysis.assessing",
    "bounds": "analysis.bounding",
    "elbow": "analysis.classics",
    "explain": "teaching.explaining",
    "plot_bounds": "report.curves",
    "plot_dendrogram": "report.curves",
    "plot_elbow": "report.curves",
    "plot_history": "report.curves",
    "plot_matrix": "report.partitions",
    "plot_partition": "report.partitions",
    "plot_step": "report.steps",
    "run_classic": "analysis.classics",
    "seminar": "teaching.explaining",
    "seminar_data": "teaching.explaining",
    "verify": "proof.verifying",
    "write_report": "report.page",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
