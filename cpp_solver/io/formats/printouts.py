"""Matrices as programs print them: in brackets, or in blocks of aligned columns as R does."""

import re
from itertools import pairwise

from cpp_solver.io.formats.numbers import is_value


def without_wrapping(text: str) -> str:
    """The printout with plain names and one line a row. Any other text is returned as it is."""
    if re.match(r"\s*\[\s*\[", text):  # JSON, Python or NumPy
        return "\n".join(re.sub(r"[\s,\[]+", " ", row) for row in text.split("]"))
    if not re.match(r"\n*  ", text):
        return text
    # Each block has an indented header, and then the same rows as the others.
    blocks = [_cells(block) for block in re.split(r"\n+(?= +\S)", text.strip("\n").rstrip())]
    names = [row[0] for row in blocks[0]]
    if names and all([row[0] for row in block] == names for block in blocks):
        rows = (
            [row[0][0], *(x for part in row for x in part[1:])] for row in zip(*blocks, strict=True)
        )
        text = "\n".join(map("\t".join, rows))
    return re.sub(r"\[,?(\d+),?\]", r"\1", text) if text.lstrip().startswith("[,1]") else text


def _cells(block: str) -> list[list[str]]:
    """Cut where a title and a value end together, so that names may hold spaces."""
    header, *lines = block.split("\n")
    last_letters = re.compile(r"\S(?!\S)")
    ends = {found.end() for line in lines for found in last_letters.finditer(line)}
    edges = [found.end() for found in last_letters.finditer(header) if found.end() in ends]
    if not edges or edges[-1] != len(header.rstrip()):
        return []
    rows = [["", *(header[start:stop].strip() for start, stop in pairwise([0, *edges]))]]
    for line in lines:
        name, _, first = line[: edges[0]].ljust(edges[0]).rpartition(" ")
        cells = [first, *(line[start:stop].strip() for start, stop in pairwise(edges))]
        is_cut = any(line[edge : edge + 1].strip() for edge in edges) or line[edges[-1] :].strip()
        if is_cut or not name.strip() or not all(map(is_value, cells)):
            return []
        rows.append([name.strip(), *cells])
    return rows
