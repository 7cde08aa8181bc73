"""Rules of the architecture that no linter checks."""

import ast
import re
from pathlib import Path

import pytest

import cpp_solver
from cpp_solver.criteria import CRITERION_NAMES

PACKAGE = Path(cpp_solver.__file__).parent
SOLVER = ("portfolio", "presolve", "solvers", "tree", "heuristics")
FOLDERS = ("cpp_solver", "tests", "benchmarks", "docs")


def nodes(kind, folders=("",)):
    for folder in folders:
        for path in (PACKAGE / folder).rglob("*.py"):
            found = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            yield from ((path.name, node) for node in found if isinstance(node, kind))


def test_no_solver_compares_a_criterions_name():
    def is_name(part):
        return isinstance(part, ast.Constant) and part.value in CRITERION_NAMES

    comparisons = nodes(ast.Compare, SOLVER)
    assert [file for file, node in comparisons if any(map(is_name, ast.walk(node)))] == []


def test_no_test_module_imports_another():
    for path in Path(__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tests"):
                names = [*node.module.split("."), *(name.name for name in node.names)]
                assert not any(name.startswith("test_") for name in names), path


@pytest.mark.slow
def test_no_state_travels_in_a_context_variable():
    assert [file for file, node in nodes(ast.ImportFrom) if node.module == "contextvars"] == []


def test_each_file_that_the_docs_or_a_comment_name_exists():
    root = Path(__file__).parents[1]
    files = [path.as_posix() for folder in FOLDERS for path in (root / folder).rglob("*.py")]
    texts = [*(root / "cpp_solver").rglob("*.py"), *(root / "docs").glob("*.md")]
    missing = {
        (text.name, name)
        for text in texts
        for name in re.findall(r"`([\w/]+\.py)`", text.read_text(encoding="utf-8"))
        if not any(file.endswith(f"/{name}") for file in files)
    }
    assert missing == set()
