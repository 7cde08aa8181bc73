"""The bytes of a file or of standard input, and their text."""

import math
import os
import sys
from pathlib import Path

from cpp_solver.core.errors import InputError

FilePath = str | os.PathLike[str]

# Left to choose among all encodings, the library reads `Forlì` as `Forlė`.
USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def load(path: FilePath) -> bytes:
    if os.fspath(path) == "-":
        return sys.stdin.buffer.read()
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {os.fspath(path)}: {error.strerror}") from None


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text, with plain line ends and no byte-order mark."""
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"cannot read the file as {encoding}: {error}") from None
    else:
        from charset_normalizer import from_bytes

        matches = from_bytes(content, cp_isolation=USUAL_ENCODINGS, threshold=math.inf)
        if not matches:
            raise InputError("the file is not text in a usual encoding. Name it with --encoding")
        # The library's own ranking is made for prose, and prefers `Â°C` to `°C`.
        text = str(min(matches, key=lambda match: USUAL_ENCODINGS.index(match.encoding)))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"line {line} holds a NUL character, so the file is not plain text. "
            "Save it as CSV or XLSX, or name its encoding with --encoding"
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").removesuffix("\x1a")
