"""Digests of the package's source, which tell whether stored or remote code is the same."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# The package's modules import each other in no other form. A name after `import` may be one too.
IMPORT = re.compile(r"from (cpp_solver\.[\w.]+) import (\([^)]*\)|.*)")


@cache
def source_digest() -> str:
    """Hash the whole package."""
    return _digest(_files())


@cache
def digest_with_imports(module: str) -> str:
    """Hash a module of the package, and each one that it imports, directly or through others."""
    reached, waiting = set[str](), {module} & _files().keys()
    while waiting:
        reached |= waiting
        waiting = set().union(*map(_imported_by, waiting)) - reached
    return _digest(reached)


@cache
def _imported_by(module: str) -> set[str]:
    imported = set()
    for parent, names in IMPORT.findall(_source(module)):
        imported |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))}
    return imported & _files().keys()


@cache
def _files() -> dict[str, Path]:
    """Map each module's name to its file."""
    files = {}
    for file in PACKAGE.rglob("*.py"):
        name = ".".join(file.parts[len(PACKAGE.parts) - 1 :])
        files[name.removesuffix(".py").removesuffix(".__init__")] = file
    return files


@cache
def _source(module: str) -> str:
    return _files()[module].read_text("utf-8")  # as text, so that line ends make no difference


def _digest(modules: Iterable[str]) -> str:
    return hashlib.sha256("".join(map(_source, sorted(modules))).encode()).hexdigest()
