"""Read a certificate, which is untrusted: every field is checked as it is taken."""

import base64
import json
import math
import re
from fractions import Fraction
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

FORMAT, VERSION = "cpp-solver certificate", 1
WHOLE_TYPES = ("i1", "i2", "i4", "i8")
DECIMAL = re.compile(r"-?[0-9]{1,400}(\.[0-9]{1,400})?")


class Invalid(Exception):
    """The certificate does not prove its claim."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Invalid(fault)


def parse(content: bytes) -> "Fields":
    try:
        top = Fields(json.loads(content))
    except (ValueError, RecursionError):
        raise Invalid("the file is not a certificate: it is not JSON") from None
    require(top.raw.get("format") == FORMAT, "the file is not a certificate")
    require(top.raw.get("version") == VERSION, f"only version {VERSION} can be checked")
    return top


class Fields:
    def __init__(self, raw: object) -> None:
        if not isinstance(raw, dict):
            raise Invalid("a record is malformed")
        self.raw: dict[str, Any] = raw

    def has(self, key: str) -> bool:
        return self.raw.get(key) is not None

    def _of_type(self, key: str, kind: type) -> Any:
        require(type(value := self.raw.get(key)) is kind, f"{key} is missing or malformed")
        return value

    def flag(self, key: str) -> bool:
        return self.has(key) and self._of_type(key, bool)

    def text(self, key: str) -> str:
        require((text := self._of_type(key, str)).isprintable(), f"{key} is not printable")
        return str(text)

    def whole(self, key: str, least: int, most: int) -> int:
        require(least <= (value := self._of_type(key, int)) <= most, f"{key} is out of range")
        return int(value)

    def number(self, key: str) -> Fraction:
        require(math.isfinite(value := self._of_type(key, float)), f"{key} is not finite")
        return Fraction(value)

    def decimals(self, key: str, length: int) -> list[Fraction]:
        texts = self.text(key).split()
        require(len(texts) == length and all(map(DECIMAL.fullmatch, texts)), f"{key} is malformed")
        return list(map(Fraction, texts))

    def record(self, key: str) -> "Fields":
        return Fields(self._of_type(key, dict))

    def records(self, key: str) -> list["Fields"]:
        return list(map(Fields, self._of_type(key, list))) if self.has(key) else []

    def wholes(self, key: str, least: int, most: int, length: int | None = None) -> Array:
        values = self._array(key, WHOLE_TYPES, length).astype(np.int64)
        require(((least <= values) & (values <= most)).all(), f"{key} is out of range")
        return values

    def pairs(self, key: str, n: int) -> Array:
        items = self.wholes(key, 0, n - 1)
        require(len(items) % 2 == 0, f"{key} has the wrong length")
        return items.reshape(-1, 2)

    def numbers(self, key: str, length: int | None = None, signed: bool = True) -> Array:
        values = self._array(key, ("f8",), length)
        require(np.isfinite(values).all(), f"{key} is not finite")
        require(signed or (values >= 0).all(), f"{key} is negative")
        return values

    def _array(self, key: str, kinds: tuple[str, ...], length: int | None) -> Array:
        kind, _, code = self._of_type(key, str).partition(":")
        require(kind in kinds, f"{key} is an array of the wrong type")
        try:
            values = np.frombuffer(base64.b64decode(code, validate=True), "<" + kind)
        except ValueError:
            raise Invalid(f"{key} is malformed") from None
        require(length in (None, len(values)), f"{key} has the wrong length")
        return values
