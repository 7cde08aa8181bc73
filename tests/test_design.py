"""Rules of the architecture that no linter checks."""

import ast
from collections import Counter
from pathlib import Path

import cpp_solver
from cpp_solver.criteria import CRITERION_NAMES

PACKAGE = Path(cpp_solver.__file__).parent
SOLVER = ("methods", "presolve", "relaxations", "tree", "heuristics")


def nodes(kind, folders=("",)):
    for folder in folders:
        for path in (PACKAGE / folder).rglob("*.py"):
            found = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            yield from ((path.name, node) for node in found if isinstance(node, kind))


def test_no_two_classes_share_a_name():
    counts = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


def test_no_solver_compares_a_criterions_name():
    def is_name(part):
        return isinstance(part, ast.Constant) and part.value in CRITERION_NAMES

    comparisons = nodes(ast.Compare, SOLVER)
    assert [file for file, node in comparisons if any(map(is_name, ast.walk(node)))] == []
