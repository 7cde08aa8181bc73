"""Every component has a good partition before any is proved."""

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import block_diag

import cpp_solver as cpp
from cpp_solver.model.building import build
from cpp_solver.model.options import Options
from cpp_solver.model.request import make_request
from cpp_solver.presolve import decomposition
from tests.problems import signed, stopping_at_poll


@pytest.mark.parametrize("workers", [1, 2])
def test_a_stop_at_the_first_proof_leaves_no_block_in_singletons(workers, monkeypatch):
    def interrupted(own, *others):
        own.run.budget.interrupted = True
        return take_turns(own, *others)

    blocks, take_turns = [signed(40, seed) for seed in range(4)], decomposition._take_turns
    best = sum(
        cpp.solve(block, method="heuristic", time_limit=np.inf).objective for block in blocks
    )
    monkeypatch.setattr(decomposition, "_take_turns", interrupted)
    result = cpp.solve(block_diag(*blocks), workers=workers)
    assert result.interrupted and result.objective <= 0.99 * best


def test_with_no_time_records_are_merged_by_their_likely_matches():
    graph = nx.disjoint_union_all([nx.complete_graph(2 + entity % 3) for entity in range(300)])
    nx.set_edge_attributes(graph, 0.9, "weight")
    graph.add_edges_from(((record, record + 7) for record in range(890)), weight=0.1)
    with stopping_at_poll(0):
        result = cpp.solve(graph, maximize=True, threshold=0.5, missing=0.2)
    assert len(result.clusters) == 300 and result.objective == pytest.approx(0.4 * 1000)


@pytest.mark.parametrize("missing", [0, 1, "forbid"])
@pytest.mark.parametrize("seed", range(10))
def test_joined_components_keep_to_the_rules_and_never_lose(seed, missing):
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(40, 30, seed)
    for pair in graph.edges:
        graph.edges[pair]["weight"] = int(rng.integers(-9, 4))
    rules = {"max_size": 4, "cannot_link": list(graph.edges)[:2], "missing": missing}
    problem = build(make_request(graph, Options(**rules)), keeps_pairs=True)[0]
    labels = np.unique(problem.joined_components(), return_inverse=True)[1]
    assert cpp.score(graph, labels, **rules)["clique"] < 0 or labels.max() == 39
