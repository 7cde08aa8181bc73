"""Our use of HiGHS leaves a caller's own models alone."""

import highspy
import numpy as np

from cpp_solver.core.budget import Budget
from cpp_solver.solvers.highs import Highs, Outcome


def ours(at_least):
    model = Highs(1.0)
    model.add_columns(np.ones(2), np.ones(2))
    row = np.array([0]), np.arange(2), np.ones(2)
    model.add_rows(np.array([at_least]), np.array([np.inf]), row)
    outcome = model.solve(Budget(10))
    return model.objective() if outcome is Outcome.OPTIMAL else model.dual_ray()


def knapsack(threads, on_solution=lambda event: None):
    model, rng = highspy.Highs(), np.random.default_rng(0)
    model.setOptionValue("output_flag", False)
    model.setOptionValue("threads", threads)
    chosen = model.addBinaries(20)
    for _ in range(3):
        model.addConstr((rng.integers(1, 99, 20) * chosen).sum() <= 400)
    model.cbMipImprovingSolution.subscribe(on_solution)
    model.maximize((rng.integers(1, 99, 20) * chosen).sum())
    return model.getModelStatus()


def test_the_thread_count_stays_free_and_nothing_is_printed(capfd):
    for threads in (4, 2):
        assert ours(1.5) == 1.5 and ours(3.0).any()
        assert capfd.readouterr() == ("", "")
        assert knapsack(threads) == highspy.HighsModelStatus.kOptimal
        capfd.readouterr()


def test_we_may_be_called_while_highs_runs():
    values = []
    assert ours(1.5) == 1.5
    assert knapsack(2, lambda _: values.append(ours(1.5))) == highspy.HighsModelStatus.kOptimal
    assert set(values) == {1.5}
