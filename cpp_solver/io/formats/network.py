"""Graph files: GraphML and GML through networkx, Pajek, and PACE's cluster editing."""

import re
from dataclasses import replace

import numpy as np

from cpp_solver.core.arrays import Floats
from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import PACE, Dataset
from cpp_solver.io.formats.numbers import spaced_numbers
from cpp_solver.io.instance import PairList
from cpp_solver.io.names import counted, numbered, require_distinct
from cpp_solver.io.pairs import from_edges, from_graph

MAX_NODES = 10_000_000
SIGNATURES = {
    "graphml": re.compile(r"<graphml\b"),
    "gml": re.compile(r"^\s*graph\s*\[", re.MULTILINE),
    "pajek": re.compile(r"^\s*\*vertices[ \t]+([0-9]{1,18})", re.MULTILINE | re.IGNORECASE),
    "pace": re.compile(r"^p cep +([0-9]{1,18}) +([0-9]{1,18}) *$", re.MULTILINE),
}


def network_layout(text: str) -> str | None:
    return next((name for name, sign in SIGNATURES.items() if sign.search(text[:4000])), None)


def read_network(text: str, layout: str) -> Dataset:
    if layout in ("graphml", "gml"):
        return _read_with_networkx(text, "GML" if layout == "gml" else "GraphML")
    header = SIGNATURES[layout].search(text)
    if not header or not 0 < int(header[1]) <= MAX_NODES:
        line = "p cep n m" if layout == "pace" else "*Vertices n"
        raise InputError(f"the file needs a line '{line}', with n from 1 to {MAX_NODES:,}")
    rest, first_line = text[header.end() :], text.count("\n", 0, header.end()) + 1
    if layout == "pajek":
        return _read_pajek(int(header[1]), rest, first_line)
    ends = spaced_numbers(re.sub(r"(?m)^c.*", "", rest), first_line)
    if len(ends) != 2 * int(header[2]):
        raise InputError(f"the file counts {header[2]} edges, but {len(ends) / 2:g} follow")
    edges = _edges(np.c_[ends.reshape(-1, 2), np.ones(len(ends) // 2)], int(header[1]))
    dataset = from_edges(PACE, numbered(int(header[1])), edges, directed=False)
    assert dataset.pairs is not None
    first, second = (end[dataset.pairs.first != dataset.pairs.second] for end in dataset.pairs[:2])
    pairs = PairList(first, second, np.ones(len(first)))
    return replace(dataset, pairs=pairs, maximize=True, missing=-1.0)


def _read_with_networkx(text: str, name: str) -> Dataset:
    import networkx as nx

    try:
        if name == "GraphML":
            graph = nx.parse_graphml(text)
        else:  # networkx needs a point before an exponent, and reads 1e-05 as 1
            exponent = r'("[^"]*")|(?<![\w.])(\d+)(?=[eE][+-]?\d)'
            text = re.sub(exponent, lambda found: found[1] or found[2] + ".0", text)
            graph = nx.parse_gml(text, label=None)
            labels = {node: str(x["label"]) for node, x in graph.nodes.items() if "label" in x}
    except Exception as error:  # its parsers let errors of any type through
        raise InputError(f"the file is no readable {name}: {error!r}") from None
    if not len(graph):
        raise InputError(f"the {name} file holds no nodes")
    defaults = graph.graph.get("edge_default", {}) if name == "GraphML" else {}
    for _, _, data in graph.edges(data=True):
        given = {str(key).lower(): value for key, value in (defaults | data).items()}
        for key in {"value", "weight"} & set(given):  # `value` is customary in GML
            data["weight"] = given.get("weight", given[key])
    dataset = from_graph(graph, f"{name} graph")
    names = list(graph) if name == "GraphML" else [labels.get(x, x) for x in graph]
    require_distinct(names, "nodes")
    details = (counted(graph.number_of_edges(), "edge"), *dataset.details)
    return replace(dataset, names=names, details=details)


def _read_pajek(n: int, text: str, first_line: int) -> Dataset:
    """A vertex without a line of its own is named by its number."""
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
                is_weighted = words[2:] and not re.fullmatch(
                    "(?i)(?!nan?$|inf)[a-z]+[12]?", words[2]
                )
                found.append(
                    [float(words[0]), float(words[1]), float(words[2]) if is_weighted else 1]
                )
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
    return from_edges("Pajek graph", names, _edges(rows, n), directed=bool(arcs))


def _edges(rows: Floats, n: int) -> PairList:
    """From rows of two nodes, counted from 1, and a weight."""
    ends = rows[:, :2]
    for edge in np.flatnonzero((np.clip(np.floor(ends), 1, n) != ends).any(axis=1))[:1]:
        raise InputError(f"edge {edge + 1} needs two nodes from 1 to {n}")
    first, second = ends.T.astype(np.int64) - 1
    return PairList(first, second, rows[:, 2])
