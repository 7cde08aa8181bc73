"""The seminar's file stands alone, is right by itself, and is what the package runs."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import cpp_solver as cpp
from cpp_solver.textbook import seminar
from tests import brute_force
from tests.problems import planar, signed


def test_it_imports_only_what_a_student_has():
    tree = ast.parse(Path(seminar.__file__).read_text("utf-8"))
    modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    modules += [
        a.name for node in ast.walk(tree) if isinstance(node, ast.Import) for a in node.names
    ]
    packages = {module.partition(".")[0] for module in modules}
    assert packages - sys.stdlib_module_names == {"networkx", "numpy", "pulp"}


def test_a_copy_prints_the_values_of_the_slides(tmp_path):
    command = [sys.executable, shutil.copy(seminar.__file__, tmp_path)]
    assert subprocess.check_output(command, text=True, cwd=tmp_path).splitlines() == [
        "LP: 1.8, with 3 violated triangle rows",
        "LP: 6.25, with 2 violated 2-partition rows",
        "LP: 7.833",
        "Branch-and-bound: 10.7",
        "Greedy: 11",
        "Optimal clusters: [[0, 3], [1, 4], [2, 5]]",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_the_brute_force(seed):
    n, s = 5 + seed % 4, 1 + seed % 3
    matrix = 1.0 * (signed(n, seed) if seed % 2 else planar(n, seed))
    clusters = seminar.solve(matrix, s)
    assert brute_force.is_valid(clusters, {"min_size": s}, matrix)
    assert brute_force.scorer(matrix, {})(clusters) == brute_force.optimum(matrix, {"min_size": s})


def test_a_sample_of_triangles_is_violated_and_has_no_repeats(monkeypatch):
    monkeypatch.setattr(seminar, "TRIANGLES_PER_ROUND", 30)
    x = 1.0 * (signed(12) > 0)
    rows = seminar.violated_triangles(x)
    assert len({frozenset(row.terms.items()) for row in rows}) == 30
    assert all(sum(factor * x[e] for e, factor in terms.items()) > limit for terms, limit in rows)


@pytest.mark.parametrize(
    "name",
    [
        *("build_graph", "size_rows", "triangles_of", "grow_stars", "cutting_planes"),
        *("branch_and_bound", "farthest_pairs", "place_the_rest"),
    ],
)
def test_the_package_runs_this_code(name):
    with mock.patch.object(seminar, name, wraps=getattr(seminar, name)) as function:
        result = cpp.solve(np.array(seminar.EXAMPLE), min_size=2, method="cutting-plane")
    assert function.called and result.objective == pytest.approx(10.7)
