"""Numbers, names and tables as text. Imports nothing heavy."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

# Control characters, line breaks, the marks that reorder text, and what no encoding can hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def number(value: float | None, digits: int = 10) -> str:
    """At most this many digits, though never fewer than the whole part has."""
    if value is None or not math.isfinite(value):
        return "-"
    if 10**digits <= abs(value) < 1e15:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def percent(share: float | None) -> str:
    if share is None or not math.isfinite(share):
        return "-"
    return "<0.001%" if 0 < share < 1e-5 else f"{100 * share:.3g}%"


def finite(value: float | None) -> float | None:
    """For strict JSON."""
    return value if value is not None and math.isfinite(value) else None


def printable(name: object) -> str:
    r"""The name on one line, with its control characters escaped.

    >>> print(printable("red\x1b[31m\nForlì"))
    red\x1b[31m\nForlì
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(name))


def shortened(texts: Iterable[object], most: int | None, separator: str = ", ") -> str:
    """The first `most` of them, and a count of the rest."""
    every = list(texts)
    shown = [printable(text) for text in every[:most]]
    more = f" and {len(every) - len(shown):,} more" if len(shown) < len(every) else ""
    return separator.join(shown) + more


def cells(records: Sequence[Mapping[str, object]]) -> list[list[str]]:
    """Records with the same keys, as a header and rows."""

    def cell(value: object) -> str:
        return number(value, 7) if isinstance(value, float | None) else str(value)

    return [list(records[0]), *([*map(cell, row.values())] for row in records)] if records else []


def table(rows: Sequence[Sequence[str]]) -> str:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1] + [0]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def html_table(rows: Sequence[Sequence[str]], *, header: bool = True) -> str:
    """For a notebook. Without a header, each row's first cell is its title."""
    from html import escape

    def cell(text: str, is_title: bool) -> str:
        tag = "th" if is_title else "td"
        return f'<{tag} style="text-align: left">{escape(printable(text))}</{tag}>'

    body = "".join(
        "<tr>"
        + "".join(cell(text, (line if header else place) == 0) for place, text in enumerate(row))
        + "</tr>"
        for line, row in enumerate(rows)
    )
    # The classes keep MathJax from setting a name such as $x$ as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'
