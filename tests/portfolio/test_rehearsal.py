"""A rehearsal fails in silence, so only these tests would notice."""

import time

import networkx as nx
import numpy as np
import pytest

from cpp_solver.core.jit import kernel
from cpp_solver.model.building import build
from cpp_solver.model.options import Options
from cpp_solver.model.request import make_request
from cpp_solver.portfolio import rehearsal
from cpp_solver.portfolio.rehearsal import rehearse, rehearsing
from cpp_solver.solvers.columns.depth_first_pricer import DepthFirstPricer
from tests.switches import counting


def problem_of(n, **options):
    points = np.random.default_rng(0).random((n, 2))
    return build(make_request(points, Options.from_keywords({"metric": "euclidean", **options})))[0]


def test_it_skips_ahead_to_exact_pricing(monkeypatch):
    calls, cheapest = [], DepthFirstPricer.cheapest
    monkeypatch.setattr(DepthFirstPricer, "cheapest", lambda *a: calls.append(cheapest(*a)))
    rehearse(problem_of(20, min_size=3), ("auto",))
    assert len(calls) == 1


def test_it_skips_local_search_on_the_way_to_another_bound():
    with counting() as counts:
        rehearse(problem_of(50, criterion="k-means", n_clusters=3, min_size=5), ("auto",))
    assert counts["semidefinite rounds"]


@pytest.mark.parametrize(("workers", "misses", "started"), [(2, 1, 1), (1, 1, 0), (2, 0, 0)])
def test_a_process_starts_only_for_a_missing_kernel(
    tmp_path, monkeypatch, workers, misses, started
):
    source = tmp_path / f"fresh_{time.time_ns()}.py"  # which no cache has
    names = {"__name__": "cpp_solver.fresh", "__file__": str(source)}
    source.write_text("def fresh():\n    return 0\n")
    exec(compile(source.read_text(), source, "exec"), names)
    processes, start = [], rehearsal._started
    monkeypatch.setattr(
        rehearsal, "_started", lambda *a: processes.append(start(*a)) or processes[0]
    )
    with rehearsing(problem_of(5), workers, "auto"):
        if misses:
            kernel(names["fresh"])()
    assert len(processes) == started
    assert all(process.returncode is not None for process in processes)


@pytest.mark.slow
def test_the_second_process_ends_well_by_itself():
    assert rehearsal._started(problem_of(20, min_size=3), ("auto",)).wait() == 0


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_list_of_pairs_is_rehearsed_as_a_matrix():
    request = make_request(nx.cycle_graph(200), Options.from_keywords({"missing": 0}))
    problem = build(request, keeps_pairs=True)[0]
    assert not problem.weights.size
    rehearse(problem, ("branch-and-price",))
