"""Arrays as a certificate holds them: a type, a colon, and their bytes in Base64."""

import base64
from typing import Any

import numpy as np

Record = dict[str, Any]


def numbers(values: Any) -> str:
    return _encoded("f8", np.asarray(values))


def wholes(values: Any) -> str:
    array = np.asarray(values, np.int64)
    bits = int(np.maximum(array, ~array).max(initial=0)).bit_length()
    return _encoded(f"i{next(size for size in (1, 2, 4, 8) if bits < 8 * size)}", array)


def _encoded(kind: str, array: np.ndarray) -> str:
    return f"{kind}:{base64.b64encode(array.astype('<' + kind).tobytes()).decode()}"
