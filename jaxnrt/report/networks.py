"""The network of the documents, for Gephi and VOSviewer."""

import html
import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import numpy as np

from jaxnrt.corpus.bibliography import AUTHORS, VENUE
from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.report.arguments import Model, chosen_themes
from jaxnrt.report.page_documents import without_private
from jaxnrt.themes.layout import lay_out
from jaxnrt.themes.themes import DATABASE, Statistics, Themes
from jaxnrt.utils.arrays import whole_numbers
from jaxnrt.utils.files import FilePath, replacing
from jaxnrt.utils.text import (
    LONGEST_AUTHORS,
    LONGEST_NAME,
    LONGEST_TITLE,
    one_line,
    plain_title,
    printable,
)

_SPACING = 40  # between neighbours, for Gephi's nodes of radius 10
# VOSviewer Online reads a label as HTML, and the desktop program would show an escape as it is.
_NO_TAGS = str.maketrans("<>", "\u2039\u203a")
_WEIGHTS = {"cited_in_set": "Citations in this set", DATABASE: "Citations in the database"}


def document_nodes(themes: Statistics) -> Iterator[dict[str, Any]]:
    """What is known of each document, and its place on the report's map."""
    catalogue, labels = themes.catalogue, themes.labels
    rows, names = range(len(labels)), themes.grouping.names_by_label()
    points = lay_out(themes.doc_topics, labels, themes.grouping.shown).points
    x, y = (_SPACING * np.sqrt(len(labels)) * points * [1, -1]).round(1).T.tolist()

    def lines(texts: list[str] | None, longest: int = LONGEST_TITLE) -> list[str]:
        return [one_line(plain_title(text), longest) for text in texts or [""] * len(labels)]

    columns = {
        "document": map(printable, catalogue.ids),
        "label": [one_line(title, LONGEST_TITLE) for title in catalogue.titles()],
        "citation": [one_line(own, LONGEST_NAME) for own in catalogue.short_citations(rows)],
        AUTHORS: lines(catalogue.field(AUTHORS), LONGEST_AUTHORS),
        "year": whole_numbers(catalogue.years()),
        VENUE: lines(catalogue.field(VENUE)),
        "doi": map(printable, catalogue.dois()),
        "theme": labels.tolist(),
        "theme_name": [one_line(names[label]) for label in labels.tolist()],
        "cited_in_set": themes.times_cited.tolist(),
        DATABASE: whole_numbers(catalogue.database_citations()),
        "x": x,
        "y": y,
    }
    for values in zip(*columns.values(), strict=True):
        fields = zip(columns, values, strict=True)
        yield {name: own for name, own in fields if own not in ("", None) and own == own}


def write_vosviewer(
    model: Model, path: FilePath, *, titles: Any = None, themes: Themes | int | None = None
) -> None:
    """Write the documents and their links as a VOSviewer JSON file, with themes as its clusters.

    Theme 0 is cluster 1. Documents of a hidden theme, or of none, are left out.
    """
    fitted = fitted_of(model)
    write_vosviewer_nodes(*nodes_to_send(fitted, themes, titles), path)


def nodes_to_send(
    fitted: Fitted, themes: Themes | int | None, titles: Any = None
) -> tuple[Statistics, dict[int, dict[str, Any]]]:
    """By row. A network may be published, so it withholds what the page does."""
    own = chosen_themes(fitted, themes, titles).statistics
    own.catalogue = without_private(own.catalogue)
    is_withheld = fitted.notes.is_withheld(len(fitted.corpus)) | own.grouping.is_hidden
    return own, {row: node for row, node in enumerate(document_nodes(own)) if not is_withheld[row]}


def write_vosviewer_nodes(
    themes: Statistics, nodes: Mapping[int, dict[str, Any]], path: FilePath
) -> None:
    grouping, labels = themes.grouping, themes.labels
    is_shown = np.isin(np.arange(len(labels)), list(nodes)) & (labels >= 0)
    # Every item needs every weight, but may lack a score.
    weights = [name for name in _WEIGHTS if any(name in node for node in nodes.values())]
    items = [_item(row, nodes[row], weights) for row in np.flatnonzero(is_shown).tolist()]
    pairs = np.unique(np.sort(themes.corpus.directed_links, axis=1), axis=0)
    network = {
        "items": items,
        "links": [
            {"source_id": source + 1, "target_id": target + 1, "strength": 1}
            for source, target in pairs[is_shown[pairs].all(axis=1)].tolist()
        ],
        "clusters": [
            {"cluster": theme + 1, "label": one_line(grouping.names[theme]).translate(_NO_TAGS)}
            for theme in sorted(grouping.shown)
        ],
    }
    with replacing(path) as file:
        file.write(json.dumps({"network": network}, separators=(",", ":")).encode())


def _item(row: int, node: dict[str, Any], weights: list[str]) -> dict[str, Any]:
    facts = (node.get(name) for name in ("label", AUTHORS, VENUE, "year"))
    item = {
        "id": row + 1,
        "label": node["citation"].translate(_NO_TAGS),
        "description": "<br>".join(html.escape(str(fact), quote=False) for fact in facts if fact),
        "x": node["x"],
        "y": node["y"],
        "cluster": node["theme"] + 1,
        "weights": {_WEIGHTS[name]: node.get(name, 0) for name in weights},
    }
    if "year" in node:
        item["scores"] = {"Year": node["year"]}
    if "doi" in node:
        item["url"] = f"https://doi.org/{quote(node['doi'])}"
    return item
