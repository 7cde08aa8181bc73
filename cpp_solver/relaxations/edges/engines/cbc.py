"""The LP on edges as the seminar has it: a PuLP model of a networkx graph, solved by CBC."""

import math
import platform
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pulp

from cpp_solver.core.budget import Budget
from cpp_solver.core.rows import Rows
from cpp_solver.relaxations.edges.model import Answer, EdgeLP

POLL_SECONDS = 0.05
# CBC's defaults would let it stop at a small gap, or ignore a small improvement.
EXACT_SEARCH = ("-ratio", "0", "-allow", "0", "-increment", "1e-7")
# On these models its general-purpose aids cost more time than they save.
PLAIN_SEARCH = ("-cuts", "off", "-heuristics", "off", "-preprocess", "off", "-strong", "0")


def cbc_path() -> str:
    """PuLP's own CBC is the quicker on these models, but it is not built for Apple silicon."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        import cbcbox

        return cbcbox.cbc_bin_path()
    return pulp.PULP_CBC_CMD.pulp_cbc_path


class PulpModel:
    """A variable for each edge of a graph on 0..n-1, with its `weight`, `lower` and `upper`."""

    def __init__(self, graph: Any) -> None:
        self.n = len(graph)
        self.problem = pulp.LpProblem("clique_partitioning", pulp.LpMinimize)
        self.x = {
            (i, j): self.problem.add_variable(f"x_{i + 1}_{j + 1}", edge["lower"], edge["upper"])
            for i, j, edge in graph.edges(data=True)
        }
        self.problem += pulp.LpAffineExpression(
            (self.x[i, j], weight) for i, j, weight in graph.edges(data="weight")
        )
        self.row_names: list[str] = []

    def add(self, rows: Rows) -> None:
        for terms, limit in rows.written(self.n):
            self.row_names.append(f"row_{len(self.row_names) + 1}")
            left = pulp.LpAffineExpression((self.x[i, j], factor) for factor, i, j in terms)
            row = pulp.LpConstraint(left, pulp.LpConstraintLE, self.row_names[-1], limit)
            self.problem.addConstraint(row)

    def make_integer(self) -> None:
        for variable in self.x.values():
            variable.cat = pulp.LpInteger


class Cbc:
    """Runs CBC itself, since PuLP's own call can be neither timed nor interrupted."""

    def __init__(self, graph: Any) -> None:
        self.model = PulpModel(graph)
        self.edges = np.array([i * self.model.n + j for i, j in self.model.x], np.int64)
        self.branches = False
        self.says_infeasible = False
        self._overhead = 0.0  # seconds that the last model took to write, which nothing can stop

    def hand_over_to_branch_and_bound(self) -> None:
        self.model.make_integer()
        self.branches = True

    def solve(self, lp: EdgeLP, cutoff: float, budget: Budget) -> Answer:
        stopped = Answer(self.edges[:0], np.empty(0), np.zeros(len(lp.duals)), converged=False)
        began = budget.elapsed()
        if budget.left() < self._overhead:
            return stopped
        model = self.model
        model.add(lp.rows.select(np.arange(len(lp.duals)) >= len(model.row_names)))
        solver = pulp.COIN_CMD(path=cbc_path())
        with tempfile.TemporaryDirectory(prefix="cpp-solver-") as folder:
            solution = Path(folder, "solution.txt")
            names = model.problem.writeMPS(str(Path(folder, "model.mps")), rename=1)[:3]
            self._overhead = budget.elapsed() - began
            if not self._run(solver.path, folder, budget) or not solution.exists():
                return stopped
            status, values, _, duals, _, found = solver.readsol_MPS(solution, model.problem, *names)
        self.says_infeasible = self.branches and status == pulp.LpStatusInfeasible
        # After a time-out `status` is still Optimal: only `found` tells.
        if found != pulp.LpSolutionOptimal:
            return stopped
        x = np.array([values[variable.name] for variable in model.x.values()], float)
        y = np.array([-duals.get(name, 0.0) for name in model.row_names], float)
        return Answer(self.edges, x, y, converged=True)

    def _run(self, program: str, folder: str, budget: Budget) -> bool:
        """Whether CBC ended by itself."""
        command = [program, "model.mps"]
        if math.isfinite(budget.left()):  # in case this process is killed
            command += ["-sec", str(budget.left() + 1)]
        command += (*EXACT_SEARCH, *PLAIN_SEARCH, "-solve") if self.branches else ("-initialSolve",)
        command += ["-printingOptions", "all", "-solution", "solution.txt"]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet) as cbc:
            try:
                while cbc.returncode is None and budget.remains():
                    with suppress(subprocess.TimeoutExpired):
                        cbc.wait(POLL_SECONDS)
                return cbc.returncode == 0 and not budget.interrupted
            finally:
                cbc.kill()
