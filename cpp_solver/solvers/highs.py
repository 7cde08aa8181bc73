"""A warm HiGHS model, with every call checked and a solve that can be stopped."""

import math
import traceback
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats, Ints
from cpp_solver.core.budget import Budget

# HiGHS runs in slices, between which Ctrl-C is seen. A slice is this many pivots times rows and
# entries: counted in work, so that a run repeats.
SLICE_WORK = 4e7
MIN_SLICE_PIVOTS = 30
LARGEST_COST = 2.0**20  # HiGHS's tolerances are absolute, and it fails on much larger costs
DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4


class Outcome(Enum):
    OPTIMAL = auto()
    INFEASIBLE = auto()
    UNBOUNDED = auto()
    STOPPED = auto()  # by a limit, the cutoff, or numerical trouble


def _indices(indices: Ints) -> Any:
    return indices.astype(np.int32)


def _in_callback_of_highs() -> bool:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("highspy") for module in modules)


class Highs:
    """Minimises. Its answers guide a search; a bound is always recomputed from the duals."""

    def __init__(self, largest_cost: float) -> None:
        import highspy

        self._library = highspy
        self._model = highspy.Highs()
        self._scale = 2.0 ** min(0, math.floor(math.log2(LARGEST_COST / (largest_cost or 1.0))))
        self.pivots = 0
        self._nested = _in_callback_of_highs()
        self.set(output_flag=False, presolve="off", threads=0 if self._nested else 1)

    def __getstate__(self) -> dict[str, Any]:
        lp, basis = self._model.getLp(), self.basis()
        matrix, statuses = lp.a_matrix_, (basis.col_status, basis.row_status)
        return {
            "scale": self._scale,
            "tolerance": self._model.getOptions().dual_feasibility_tolerance,
            "columns": np.array([lp.col_cost_, lp.col_lower_, lp.col_upper_]),
            "rows": np.array([lp.row_lower_, lp.row_upper_]),
            "by_columns": matrix.format_ == self._library.MatrixFormat.kColwise,
            "entries": (np.array(matrix.start_), np.array(matrix.index_), np.array(matrix.value_)),
            "basis": [list(map(int, each)) for each in statuses] if basis.valid else None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(1.0)  # type: ignore[misc]
        self.set(dual_feasibility_tolerance=state["tolerance"])
        (cost, lower, upper), entries = state["columns"], state["entries"]
        if state["by_columns"]:
            self.add_rows(*state["rows"])
            self.add_columns(cost, upper, entries)
        else:
            self.add_columns(cost, upper)
            self.add_rows(state["rows"][0], state["rows"][1], entries)
        self.set_bounds(np.arange(len(cost)), lower, upper)
        self._scale = state["scale"]  # only now, since those costs were scaled already
        if state["basis"] is not None:
            basis, status = (
                self._library.HighsBasis(),
                list(map(self._library.HighsBasisStatus, range(5))),
            )
            basis.col_status, basis.row_status = (
                [status[n] for n in each] for each in state["basis"]
            )
            basis.valid = True
            self.restore(basis)

    def _on_one_thread(self, call: Callable[[], Any]) -> Any:
        """HiGHS keeps its first run's thread count, and refuses any other until it is reset.

        Leave it unset, for the caller's own models. But one that is running must keep its own.
        """
        if self._nested:
            return call()
        self._model.resetGlobalScheduler(True)
        try:
            return call()
        finally:
            self._model.resetGlobalScheduler(True)

    def _check(self, status: Any) -> None:
        if status == self._library.HighsStatus.kError:
            raise RuntimeError("HiGHS refused a change to its model")

    def set(self, **options: object) -> None:
        for name, value in options.items():
            self._check(self._model.setOptionValue(name, value))

    def add_columns(
        self, cost: Floats, upper: Floats, entries: tuple[Ints, Ints, Floats] | None = None
    ) -> None:
        """Columns in [0, upper]. `entries` are their starts, rows and values."""
        count = len(cost)
        start, row, value = entries or (np.zeros(count, np.int64), np.empty(0, np.int64), cost[:0])
        bounds = cost * self._scale, np.zeros(count), upper
        matrix = len(row), _indices(start[:count]), _indices(row), value
        self._check(self._model.addCols(count, *bounds, *matrix))

    def add_rows(
        self, lower: Floats, upper: Floats, entries: tuple[Ints, Ints, Floats] | None = None
    ) -> None:
        count = len(lower)
        start, col, value = entries or (np.zeros(count, np.int64), np.empty(0, np.int64), lower[:0])
        matrix = len(col), _indices(start[:count]), _indices(col), value
        self._check(self._model.addRows(count, lower, upper, *matrix))

    def delete_rows(self, ascending: Ints) -> None:
        self._check(self._model.deleteRows(len(ascending), _indices(ascending)))

    def delete_columns(self, ascending: Ints) -> None:
        self._check(self._model.deleteCols(len(ascending), _indices(ascending)))

    def set_bounds(self, columns: Ints, lower: Floats, upper: Floats) -> None:
        self._check(self._model.changeColsBounds(len(columns), _indices(columns), lower, upper))

    def set_costs(self, columns: Ints, cost: Floats) -> None:
        self._check(self._model.changeColsCost(len(columns), _indices(columns), cost * self._scale))

    def solve(
        self,
        budget: Budget,
        *,
        cutoff: float = math.inf,
        pivots: float = math.inf,
        simplex: int = DUAL_SIMPLEX,
    ) -> Outcome:
        model, statuses = self._model, self._library.HighsModelStatus
        size = model.getNumNz() + 10 * model.getNumRow() + 1
        stride = max(MIN_SLICE_PIVOTS, int(SLICE_WORK / size))
        self.set(objective_bound=cutoff * self._scale, simplex_strategy=simplex)
        last, restarted = self.pivots + pivots, False
        while True:
            # The time limit counts all runs of a model together.
            self.set(
                simplex_iteration_limit=int(min(stride, last - self.pivots)),
                time_limit=model.getRunTime() + budget.left() + 1e-3,
            )
            failed = self._on_one_thread(model.run) == self._library.HighsStatus.kError
            self.pivots += max(0, model.getInfo().simplex_iteration_count)
            status = model.getModelStatus()
            if status in (statuses.kOptimal, statuses.kModelEmpty):
                return Outcome.OPTIMAL
            if status == statuses.kInfeasible:
                return Outcome.INFEASIBLE
            if status in (statuses.kUnbounded, statuses.kUnboundedOrInfeasible):
                return Outcome.UNBOUNDED
            if (failed or status == statuses.kUnknown) and not restarted:
                model.clearSolver()  # the basis has gone bad
                restarted = True
            elif status != statuses.kIterationLimit or self.pivots >= last or not budget.remains():
                return Outcome.STOPPED

    def solution(self) -> tuple[Floats, Floats]:
        """The columns' values and the rows' duals; zeros where HiGHS has none."""
        solution, model = self._model.getSolution(), self._model
        values, duals = np.array(solution.col_value), np.array(solution.row_dual) / self._scale
        if len(values) != model.getNumCol() or not np.isfinite(values).all():
            values = np.zeros(model.getNumCol())
        if len(duals) != model.getNumRow() or not np.isfinite(duals).all():
            duals = np.zeros(model.getNumRow())
        return values, duals

    def objective(self) -> float:
        return float(self._model.getObjectiveValue()) / self._scale

    def dual_ray(self) -> Floats | None:
        _, found, ray = self._on_one_thread(self._model.getDualRay)
        return np.array(ray) if found else None

    def basis(self) -> Any:
        return self._model.getBasis()

    def restore(self, basis: Any) -> None:
        if basis.valid:
            self._check(self._model.setBasis(basis))
