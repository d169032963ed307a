"""A fitted model for pyLDAvis, and for graph tools such as Gephi."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import rustworkx

from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.report.arguments import Model, Names, chosen_themes, topic_names
from jaxnrt.report.networks import document_nodes
from jaxnrt.report.tables import Ties
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.checks import check_choice
from jaxnrt.utils.files import FilePath, replacing
from jaxnrt.utils.text import one_line, printable


def to_pyldavis(model: Model) -> Any:
    """Data for `pyLDAvis.display` and `pyLDAvis.save_html`. It needs `jaxnrt[pyldavis]`."""
    fitted = fitted_of(model)
    try:
        import pyLDAvis
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("to_pyldavis needs `pip install pyLDAvis`") from error
    if fitted.chain.num_topics < 2:
        raise ValueError("pyLDAvis needs two topics or more; use write_html for this model")

    class Escaped(pyLDAvis.PreparedData):
        def to_json(self) -> str:
            """pyLDAvis pastes this into a script, which a word such as </script> would end."""
            return str(super().to_json()).replace("<", r"\u003c")

    corpus = fitted.corpus
    prepared = pyLDAvis.prepare(
        fitted.chain.topics,
        # It uses the documents only to size the topics, so one that stands for them all will do.
        [fitted.chain.shares / fitted.chain.shares.sum()],
        [corpus.num_tokens],
        list(map(printable, fitted.corpus.vocabulary)),
        corpus.counts.sum(axis=0),
        mds=lambda topics: pyLDAvis.js_PCoA(topics).real,  # complex under NumPy 2.5
        n_jobs=1,
        sort_topics=False,
        start_index=0,
    )
    # Its script finds a word's circles by their places from 1, whatever their labels.
    prepared.token_table["Topic"] += 1
    return Escaped(*prepared)


def write_graphml(
    model: Model,
    path: FilePath,
    nodes: str = "topics",
    *,
    titles: Any = None,
    names: Names = None,
    themes: Themes | int | None = None,
) -> None:
    """Write the directed graph of the `"themes"`, the `"topics"` or the `"documents"`.

    Themes get an edge if one cites the other, and topics if they are linked well above chance.
    Documents carry their years, authors, venues, citation counts and places on the map.
    """
    fitted = fitted_of(model)
    check_choice("nodes", nodes, ("themes", "topics", "documents"))
    labels = topic_names(fitted, names)
    graph = rustworkx.PyDiGraph()
    if nodes == "documents":
        own = chosen_themes(fitted, themes, titles).statistics
        write_graphml_nodes(fitted, labels, dict(enumerate(document_nodes(own))), path)
        return
    if nodes == "topics":
        _add_topics(graph, fitted, labels)
    else:
        _add_themes(graph, chosen_themes(fitted, themes))
    _write(graph, path)


def _write(graph: rustworkx.PyDiGraph, path: FilePath) -> None:
    # rustworkx writes only to a path, and in place.
    with tempfile.TemporaryDirectory() as folder, replacing(path) as file:
        written = Path(folder, "graph.graphml")
        rustworkx.write_graphml(graph, str(written), _keys(graph))
        with written.open("rb") as source:
            shutil.copyfileobj(source, file)


def _keys(graph: rustworkx.PyDiGraph) -> list[Any]:
    """Left to itself, rustworkx gives a node's field and an edge's field the same key."""
    rx: Any = rustworkx  # its stubs lack these names
    types, domains = rx.GraphMLType, rx.GraphMLDomain
    kinds = {str: types.String, int: types.Int, float: types.Double}
    of_nodes: dict[str, Any] = {}
    for node in graph.nodes():  # each may lack some
        of_nodes.update(node)
    samples: Any = (domains.Node, of_nodes), (domains.Edge, next(iter(graph.edges()), {}))
    return [
        rx.GraphMLKey(name, domain, name, kinds[type(value)], None)
        for domain, fields in samples
        for name, value in fields.items()
        if name != "id"
    ]


def _add_themes(graph: rustworkx.PyDiGraph, themes: Themes) -> None:
    nodes = {
        row.Index: graph.add_node(
            {"id": str(row.Index), "label": one_line(row.name), "documents": row.documents}
        )
        for row in themes.table.itertuples()
    }
    for flow in themes.flows().query("citations > 0 and source != target").itertuples():
        edge = {"citations": flow.citations, "expected": flow.expected, "lift": flow.lift}
        graph.add_edge(nodes[flow.source], nodes[flow.target], edge)


def _add_topics(graph: rustworkx.PyDiGraph, fitted: Fitted, labels: list[str]) -> None:
    for topic, label in enumerate(labels):
        node = {"id": str(topic), "label": label, "share": float(fitted.chain.shares[topic])}
        if not np.isnan(stability := fitted.matching.stability[topic]):
            node["stability"] = float(stability)
        graph.add_node(node)
    ties = Ties.of(fitted)
    for source, target in np.argwhere(ties.surprises()).tolist():
        links, expected = float(ties.links[source, target]), float(ties.expected[source, target])
        graph.add_edge(
            source, target, {"links": links, "expected": expected, "lift": links / expected}
        )
    graph.remove_nodes_from(list(fitted.notes.topic_edits.hidden))


def write_graphml_nodes(
    fitted: Fitted, names: list[str], nodes: Mapping[int, dict[str, Any]], path: FilePath
) -> None:
    """Of the documents that have `nodes`, by row. `names` are the topics'."""
    graph, topics, places = rustworkx.PyDiGraph(), fitted.doc_topics.argmax(axis=1).tolist(), {}
    for row, node in nodes.items():
        share = float(fitted.doc_topics[row, topic := topics[row]])
        of_topic = {"topic": topic, "topic_name": names[topic], "share": share}
        places[row] = graph.add_node({"id": str(row), **node, **of_topic})
    links = fitted.corpus.directed_links.tolist()
    graph.add_edges_from(
        [(places[a], places[b], {}) for a, b in links if a in places and b in places]
    )
    _write(graph, path)
