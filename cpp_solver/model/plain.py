"""Whatever users pass as an option, as plain lists and dicts that a result can keep."""

import math
from collections.abc import Collection, Mapping
from typing import Any


def plain(value: Any) -> Any:
    """A copy that means the same to `solve`. Anything else, such as a client, becomes text."""
    if type(value) in (str, int, float, bool, type(None)):
        return value
    if hasattr(value, "status") and hasattr(value, "clusters"):  # a result
        return plain(value.clusters)
    if hasattr(value, "iloc"):
        return _plain_pandas(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str | bytes):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    return str(value)


def _plain_pandas(value: Any) -> Any:
    if value.ndim == 2 and {"item", "cluster"} <= set(value.columns):
        return plain(dict(zip(value["item"], value["cluster"], strict=True)))
    if value.index.tolist() == list(range(len(value))):
        return plain(value.to_numpy())
    return plain(value.to_dict() if value.ndim == 1 else value.to_numpy())


def for_json(value: Any) -> Any:
    """Strict JSON has only text for keys, and no infinity."""
    if isinstance(value, Mapping):
        return {str(key): for_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
