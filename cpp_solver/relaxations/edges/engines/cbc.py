"""Solve the seminar's PuLP model by CBC, on the clock.

PuLP's own call can be neither timed nor interrupted, so this runs the program itself. It hands
back the duals too, from which `EdgeLP` computes a bound that does not rest on CBC's word.
"""

import math
import platform
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pulp

from cpp_solver.core.arrays import Floats
from cpp_solver.core.budget import Budget
from cpp_solver.model.problem import Problem
from cpp_solver.relaxations.edges.model import Answer, EdgeLP
from cpp_solver.textbook import seminar

POLL_SECONDS = 0.05
# CBC's defaults would let it stop at a small gap, or ignore a small improvement.
EXACT_SEARCH = ("-ratio", "0", "-allow", "0", "-increment", "1e-7")
# On these models its general-purpose aids cost more time than they save.
PLAIN_SEARCH = ("-cuts", "off", "-heuristics", "off", "-preprocess", "off", "-strong", "0")


def cbc_path() -> str:
    """Return the program to run. PuLP 3's own is the quickest, but not built for Apple silicon."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        import cbcbox

        return cbcbox.cbc_bin_path()
    return pulp.COIN_CMD(path=seminar.CBC).path


def linked_model(weights: Floats, problem: Problem) -> seminar.Model:
    """Return the seminar's model on these weights, with the problem's links as bounds on x."""
    model = seminar.Model(seminar.build_graph(weights))
    for (i, j), variable in model.x.items():
        variable.lowBound = int(problem.group_of[i] == problem.group_of[j])
        variable.upBound = int(not problem.apart[i, j])
    return model


class Cbc:
    """An engine for an `EdgeLP` that has the same rows as the model."""

    def __init__(self, model: seminar.Model) -> None:
        self.model = model
        self.edges = np.array([i * model.n + j for i, j in model.x], np.int64)
        self.says_infeasible = False  # of the integer model
        self._overhead = 0.0  # seconds that the last model took to write, which nothing can stop

    def solve(self, lp: EdgeLP, cutoff: float, budget: Budget) -> Answer:
        stopped = Answer(self.edges[:0], np.empty(0), np.zeros(len(lp.duals)), converged=False)
        began, branches = budget.elapsed(), bool(self.model.problem.isMIP())
        if budget.left() <= self._overhead or not budget.remains():
            return stopped
        with tempfile.TemporaryDirectory(prefix="cpp-solver-") as folder:
            solution = Path(folder, "solution.txt")
            self.model.problem.writeMPS(str(Path(folder, "model.mps")))
            self._overhead = budget.elapsed() - began
            if not _run(folder, branches, budget) or not solution.exists():
                return stopped
            status, *lines = solution.read_text("ascii").splitlines()
        self.says_infeasible = branches and status.startswith(("Infeasible", "Integer infeasible"))
        if not status.startswith("Optimal"):
            return stopped
        # Each row and column has a line that ends with its name, its value and its dual.
        found = {
            name: (value, dual) for *_, name, value, dual in map(str.split, filter(None, lines))
        }
        # A variable with no weight and no row is not in the file.
        x = [found.get(each.name, [each.lowBound])[0] for each in self.model.x.values()]
        y = [found[f"row_{row + 1}"][1] for row in range(len(lp.duals))]
        return Answer(self.edges, np.array(x, float), -np.array(y, float), converged=True)


def _run(folder: str, branches: bool, budget: Budget) -> bool:
    """Run CBC on the model in this folder, and tell whether it ended by itself."""
    command = [cbc_path(), "model.mps"]
    if math.isfinite(budget.left()):  # in case this process is killed
        command += ["-sec", str(budget.left() + 1)]
    command += (*EXACT_SEARCH, *PLAIN_SEARCH, "-solve") if branches else ("-initialSolve",)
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
