"""Graph files, parsed by networkx."""

import re

from cpp_solver.core.errors import InputError
from cpp_solver.io.dataset import Dataset
from cpp_solver.io.pairs import from_graph

FORMAT_NAMES = {"graphml": "GraphML", "gml": "GML", "pajek": "Pajek"}
SIGNATURES = {
    "graphml": re.compile(r"<graphml\b"),
    "gml": re.compile(r"^\s*graph\s*\[", re.MULTILINE),
    "pajek": re.compile(r"^\*vertices\s+(\d+)", re.MULTILINE | re.IGNORECASE),
}


def network_layout(text: str) -> str | None:
    return next((name for name, sign in SIGNATURES.items() if sign.search(text[:4000])), None)


def read_network(text: str, layout: str) -> Dataset:
    import networkx as nx

    if layout == "pajek" and (section := re.search(r"(?im)^\*(arcs|edges)list", text)):
        raise InputError(f"Pajek's {section[0]} is not read. Save the file with *Edges or *Arcs")
    try:
        if layout == "graphml":
            graph = nx.parse_graphml(text)
        elif layout == "gml":
            graph = nx.parse_gml(text, label="label" if re.search(r"\blabel\s", text) else "id")
        else:
            graph = nx.parse_pajek([line for line in text.split("\n") if _is_pajek_data(line)])
    except Exception as error:  # its parsers let errors of any type through
        raise InputError(f"the file is no readable {FORMAT_NAMES[layout]}: {error!r}") from None
    if not len(graph):
        raise InputError(f"the {FORMAT_NAMES[layout]} file holds no nodes")
    header = SIGNATURES["pajek"].search(text) if layout == "pajek" else None
    if header and header[1] != str(len(graph)):
        raise InputError(
            f"the file counts {header[1]} vertices, but names {len(graph)} different ones"
        )
    for _, _, data in graph.edges(data=True):
        if "value" in data:  # the customary name of a weight in GML
            data.setdefault("weight", data["value"])
    return from_graph(graph, f"{FORMAT_NAMES[layout]} graph")


def _is_pajek_data(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("%")
