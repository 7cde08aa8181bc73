"""Graph files: GraphML and GML through networkx, Pajek, and PACE's cluster editing."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import PACE, Dataset
from cpp_solver.io.formats.numbers import spaced_numbers
from cpp_solver.io.instance import PairList
from cpp_solver.io.names import counted, numbered, require_distinct
from cpp_solver.io.pairs import from_edges, from_graph

MAX_NODES = 10_000_000
PAJEK_OPTION = re.compile("(?i)(?!nan?$|inf)[a-z]+[12]?")
SIGNATURES = {
    "graphml": re.compile(r"<graphml\b"),
    "gml": re.compile(r"^\s*graph\s*\[", re.MULTILINE),
    "pajek": re.compile(r"^\s*\*vertices[ \t]+([0-9]{1,18})", re.MULTILINE | re.IGNORECASE),
    "pace": re.compile(r"^p cep +([0-9]{1,18}) +([0-9]{1,18}) *$", re.MULTILINE),
}


def network_layout(text: str) -> str | None:
    return next((name for name, sign in SIGNATURES.items() if sign.search(text[:4000])), None)


def read_graphml(text: str) -> Dataset:
    graph = _parsed("GraphML", text)
    return _weighted("GraphML", graph, list(graph), graph.graph.get("edge_default", {}))


def read_gml(text: str) -> Dataset:
    # networkx needs a point before an exponent, and reads 1e-05 as 1.
    exponent = r'("[^"]*")|(?<![\w.])(\d+)(?=[eE][+-]?\d)'
    text = re.sub(exponent, lambda found: found[1] or found[2] + ".0", text)
    graph = _parsed("GML", text, label=None)
    names = [str(data["label"]) if "label" in data else node for node, data in graph.nodes.items()]
    return _weighted("GML", graph, names, {})


def _parsed(layout: str, text: str, **options: None) -> Any:
    import networkx as nx

    try:
        return (nx.parse_gml if layout == "GML" else nx.parse_graphml)(text, **options)
    except Exception as error:  # its parsers let errors of any type through
        raise InputError(f"the file is no readable {layout}: {error!r}") from None


def _weighted(layout: str, graph: Any, names: list[Any], defaults: dict[str, Any]) -> Dataset:
    if not names:
        raise InputError(f"the {layout} file holds no nodes")
    require_distinct(names, "nodes")
    for _, _, data in graph.edges(data=True):
        given = {str(key).lower(): value for key, value in (defaults | data).items()}
        for key in {"value", "weight"} & set(given):  # `value` is customary in GML
            data["weight"] = given.get("weight", given[key])
    dataset = from_graph(graph, f"{layout} graph")
    details = (counted(graph.number_of_edges(), "edge"), *dataset.details)
    return replace(dataset, names=names, details=details)


def _after_counts(text: str, layout: str, example: str) -> tuple[list[int], str, int]:
    """The counts that open the file, the text after them, and the line on which that starts."""
    header = SIGNATURES[layout].search(text)
    if not header or not 0 < int(header[1]) <= MAX_NODES:
        raise InputError(f"the file needs a line '{example}', with n from 1 to {MAX_NODES:,}")
    return [*map(int, header.groups())], text[header.end() :], text.count("\n", 0, header.end()) + 1


def read_pace(text: str) -> Dataset:
    (n, n_edges), text, first_line = _after_counts(text, "pace", "p cep n m")
    ends = spaced_numbers(re.sub(r"(?m)^c.*", "", text), first_line)
    if len(ends) != 2 * n_edges:
        raise InputError(f"the file counts {n_edges} edges, but {len(ends) / 2:g} follow")
    first, second, _ = numbered_edges(np.c_[ends.reshape(-1, 2), np.ones(n_edges)], n)
    keys = (np.minimum(first, second) * n + np.maximum(first, second))[first != second]
    first, second = np.divmod(np.unique(keys), n)  # a repeated edge counts once
    dataset = from_edges(PACE, numbered(n), PairList(first, second, np.ones(len(first))), False)
    return replace(dataset, maximize=True, missing=-1.0)


def read_pajek(text: str) -> Dataset:
    """A vertex without a line of its own is named by its number."""
    (n,), text, first_line = _after_counts(text, "pajek", "*Vertices n")
    names, section, matrix_rows = list(map(str, numbered(n))), "*vertices", 0
    edges: list[list[float]] = []
    arcs: list[list[float]] = []
    for number, line in enumerate(text.split("\n")[1:], first_line + 1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if not words or words[0].startswith("%"):
            continue
        if words[0].startswith("*"):
            section = words[0].lower()
            continue
        found = edges if section.startswith("*edges") else arcs
        try:
            if section == "*vertices":
                names[numbered(n).index(int(words[0]))] = words[:2][-1]
            elif section in ("*edges", "*arcs"):  # a word after the ends starts a drawing's option
                is_weighted = words[2:] and not PAJEK_OPTION.fullmatch(words[2])
                found.append([*map(float, (words[0], words[1], words[2] if is_weighted else 1))])
            elif section in ("*edgeslist", "*arcslist"):
                found += ([float(words[0]), float(other), 1] for other in words[1:])
            elif section == "*matrix":
                matrix_rows += 1
                weights = zip(numbered(n), map(float, words), strict=True)
                found += ([matrix_rows, other, weight] for other, weight in weights if weight)
        except (ValueError, IndexError):
            raise InputError(f"line {number} does not fit Pajek's {section} section") from None
    require_distinct(names, "vertices")
    both_ways = [[other, one, weight] for one, other, weight in edges if arcs and one != other]
    rows = np.array(edges + both_ways + arcs).reshape(-1, 3)
    return from_edges("Pajek graph", names, numbered_edges(rows, n), directed=bool(arcs))


def numbered_edges(rows: Floats, n: int) -> PairList:
    """From rows of two nodes, counted from 1, and a weight."""
    ends = rows[:, :2]
    for edge in np.flatnonzero((np.clip(np.floor(ends), 1, n) != ends).any(axis=1))[:1]:
        raise InputError(f"edge {edge + 1} needs two nodes from 1 to {n}")
    first, second = ends.T.astype(np.int64) - 1
    return PairList(first, second, rows[:, 2])
