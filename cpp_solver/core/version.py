"""Tell apart two copies of the package that have the same version number."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_digest() -> str:
    """Hash the package's source, whatever line ends it was checked out with."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    content = b"".join(source.read_bytes() for source in sources)
    return hashlib.sha256(content.replace(b"\r", b"")).hexdigest()
