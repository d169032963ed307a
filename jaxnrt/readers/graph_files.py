"""Graphs in files: links as GraphML, GML or Pajek, and counts with links as npz."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.corpus.limits import check_shape
from jaxnrt.corpus.links import adjacency_pairs
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.names import as_name
from jaxnrt.readers.count_files import open_npz
from jaxnrt.readers.documents import Documents
from jaxnrt.readers.files import parsing, read_bytes, read_text, split_lines, unpacked_name

GRAPH_SUFFIXES = {".graphml": "GraphML", ".gml": "GML", ".net": "Pajek", ".pajek": "Pajek"}
_NAME_ATTRIBUTES = "label", "name", "id", "doi"
_GML_GRAPH = re.compile(r"\bgraph\s*\[")
_PAJEK_SECTION = re.compile(r"(?im)^\*(?:edges|arcs)\b.*\n?")


def graph_pairs(path: Path, encoding: str, index: IdIndex) -> list[tuple[str, str]]:
    """Nodes are named by whichever of their label, name and id matches the most documents."""
    kind = GRAPH_SUFFIXES[unpacked_name(path).suffix.lower()]
    content = read_bytes(path) if kind == "GraphML" else read_text(path, encoding)
    with parsing(path, kind, "mend it, or save the links as a table of source and target ids"):
        graph = _parse(kind, content)
    if not graph.number_of_edges():
        raise ValueError(f"{path} holds no links; save it again, or leave out links= (--links)")
    nodes = {node: {key.lower(): own[key] for key in own} for node, own in graph.nodes.items()}
    namings = [
        {node: as_name(own.get(attribute, node)) for node, own in nodes.items()}
        # Pajek's nodes are already their labels, and its ids only count them.
        for attribute in (*_NAME_ATTRIBUTES[: 0 if kind == "Pajek" else None], None)
    ]
    names = max(namings, key=lambda names: sum(name in index for name in set(names.values())))
    return [(names[source], names[target]) for source, target in graph.edges()]


def _parse(kind: str, content: Any) -> Any:
    import networkx as nx

    if kind == "GraphML":
        return nx.parse_graphml(content)
    if kind == "GML":  # or a repeated edge is an error
        return nx.parse_gml(_GML_GRAPH.sub(r"\g<0> multigraph 1 ", content, 1), label=None)
    # networkx reads one section of links, and takes a blank line for a vertex.
    lines = [line for line in split_lines(content) if line and not line.startswith("%")]
    vertices, *sections = _PAJEK_SECTION.split("\n".join(lines))
    listed = vertices.splitlines()
    if listed[-1].lower().startswith("*vertices"):  # they need not be listed
        listed += [f"{number} {number}" for number in range(1, int(listed[-1].split()[1]) + 1)]
    return nx.parse_pajek([*listed, "*arcs", *"".join(sections).splitlines()])


def read_graph_npz(path: Path) -> Documents | None:
    """Links in the arrays adj_*, and counts in attr_*. None for a file without them."""
    data = open_npz(path)
    with parsing(path, "a graph with the arrays adj_* and attr_*"), np.load(data) as archive:
        stored = {name.replace("_matrix.", "_"): name for name in archive}
        if "adj_indptr" not in stored:
            return None

        def matrix(prefix: str) -> sparse.csr_array:
            parts = (archive[stored[f"{prefix}_{part}"]] for part in ("data", "indices", "indptr"))
            table = sparse.csr_array(tuple(parts), tuple(archive[stored[f"{prefix}_shape"]]))
            table.check_format()
            return table

        def names(array: str, size: int) -> list[str] | None:
            try:
                values = archive[array] if array in stored else ()
            except ValueError:  # it is a pickle
                return None
            return list(map(as_name, values)) if np.shape(values) == (size,) else None

        links = matrix("adj")
        counts = archive["attr_matrix"] if "attr_matrix" in stored else matrix("attr")
        size, num_words = counts.shape
        if links.shape != (size, size):
            raise ValueError(f"adj has the shape {links.shape} for {size:,} documents")
        counts = sparse.csr_array(counts)
        check_shape(path, size, num_words, counts.nnz)
        given, labels = names("node_names", size), names("labels", size)
        vocabulary = names("attr_names", num_words)
    ids = given or list(map(str, range(size)))
    pairs = [(ids[source], ids[target]) for source, target in adjacency_pairs(links).tolist()]
    return Documents(ids, counts, vocabulary, pairs=pairs, labels=tuple(labels) if labels else None)
