"""The bytes of a file or of standard input, and their text."""

import gzip
import io
import os
import sys
import zlib
from pathlib import Path

from cpp_solver.core.errors import InputError
from cpp_solver.core.files import FilePath

MAX_UNPACKED_BYTES = 10**9


def load(path: FilePath) -> bytes:
    name = os.fspath(path)
    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(path).expanduser().read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.open(io.BytesIO(content)).read(MAX_UNPACKED_BYTES + 1)  # noqa: SIM115
            if len(content) > MAX_UNPACKED_BYTES:
                raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from None
    return content


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text, with plain line ends and no byte-order mark."""
    from bs4 import UnicodeDammit

    try:
        if encoding or not content:
            text = content.decode(encoding or "utf-8")
        else:
            text = str(UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot read the file as {encoding}: {error}") from None
    for control in filter(text.__contains__, "\0\x1f"):
        line = text.count("\n", 0, text.index(control)) + 1
        raise InputError(
            f"line {line} holds the control character {control!r}, so the file is not plain "
            "text. Save it as CSV or XLSX, or name its encoding with --encoding"
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").removesuffix("\x1a")
