"""Gather the links of documents that were read, from wherever they are given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import KeptReferences, References, Works, without_links
from jaxnrt.corpus.foreign import plain_links
from jaxnrt.corpus.matching import IdIndex, as_id_pairs, match_links, unmatched
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers.citations.matcher import find_citations
from jaxnrt.readers.documents import Documents
from jaxnrt.readers.edge_lists import edge_list_pairs
from jaxnrt.readers.files import read_text, unpacked_name
from jaxnrt.readers.formats import TAGGED_FORMATS, format_of
from jaxnrt.readers.graph_files import GRAPH_SUFFIXES, graph_pairs
from jaxnrt.readers.layout import LINKS_OPTION
from jaxnrt.readers.linqs import parse_cites
from jaxnrt.readers.references import reference_pairs
from jaxnrt.readers.sources import read_sheet
from jaxnrt.readers.tables import column_key
from jaxnrt.utils.wording import quoted

_LIKELY_LINK_COLUMNS = ("references", "links", "citations", "cites", "parent id")
Pairs = list[tuple[str, str]]


class Found(NamedTuple):
    rows: np.ndarray  # (source, target)
    named: Pairs  # all that named their ends by id
    kept: KeptReferences | None
    notices: list[str]


def read_references(
    documents: Documents, links: Any, encoding: str, index: IdIndex
) -> tuple[References, list[str]]:
    """From the format itself, a file or collection of `links`, and a column; and notices."""
    pairs, notices = list(documents.pairs), list[str]()
    if isinstance(links, Path):
        pairs, notices = _from_file(links, encoding, index)
    elif sparse.issparse(links):
        raise ValueError(
            "links must name documents by id; give an adjacency matrix to Corpus or "
            "Corpus.from_texts"
        )
    elif links is not None:
        pairs = as_id_pairs(plain_links(links))
    cells = list(enumerate(documents.references or ()))
    if documents.works:
        return References(pairs, by_text=[(row, cell) for row, cell in cells if cell]), notices
    if documents.references is None and links is None:
        notices = [
            f"no links read; to take them from the column {quoted(name)}, set {LINKS_OPTION}"
            for name in documents.columns
            if column_key(name) in _LIKELY_LINK_COLUMNS
        ]
    elif documents.references is not None and not any(documents.references):
        return References(pairs), [*notices, f"the column of {LINKS_OPTION} is empty"]
    return References(pairs, by_id=cells), notices


def pairs_in_cells(references: References, sources: Sequence[str], index: IdIndex) -> Pairs:
    """Those of a column of ids. `sources` has the id of each row."""
    names = [sources[row] for row, _ in references.by_id]
    return reference_pairs(names, [cell for _, cell in references.by_id], index)


def find_links(
    references: References,
    works: Works | None,
    index: IdIndex,
    known: np.ndarray | None = None,
    *,
    may_all_miss: bool = False,
) -> Found:
    """The `known` links come first."""
    listed, notices = match_links(references.pairs, index, are_references=may_all_miss)
    in_cells = pairs_in_cells(references, index.ids, index)
    cited, unknown = match_links(in_cells, index, are_references=True)
    notices += unknown
    is_all_found = len(listed) == len(references.pairs)
    waiting = references._replace(pairs=[] if is_all_found else unmatched(references.pairs, index))
    if not unknown:  # so further documents cannot change them
        listed, cited, waiting = np.vstack([listed, cited]), cited[:0], waiting._replace(by_id=[])
    if works and references.by_text:
        sources, cells = zip(*references.by_text, strict=True)
        by_text, said = find_citations(cells, works, index, sources)
        cited, notices = np.vstack([cited, by_text]), notices + said
    listed = listed if known is None else np.vstack([known, listed])
    kept = waiting.kept(without_links(cited, listed))
    return Found(np.vstack([listed, cited]), [*references.pairs, *in_cells], kept, notices)


def doubt_numbering(pairs: Pairs, ids: Sequence[str]) -> list[str]:
    """Only a link to document 0, or to the last of those from 1, shows how links are numbered."""
    proof = ids[0] if ids[0] == "0" else ids[-1]
    if not pairs or any(proof in pair for pair in pairs):
        return []
    return [
        warn_dropped(
            f"the documents are numbered from {ids[0]} and no link names {proof}; check that the "
            "links are numbered in the same way"
        )
    ]


def _from_file(path: Path, encoding: str, index: IdIndex) -> tuple[Pairs, list[str]]:
    suffix = unpacked_name(path).suffix.lower()
    if suffix in GRAPH_SUFFIXES:
        return graph_pairs(path, encoding, index), []
    if suffix == ".cites":
        return parse_cites(read_text(path, encoding), path), []
    kind = format_of(path)
    if kind in ("folder", "linqs", "mm", "npz", *TAGGED_FORMATS):
        raise ValueError(
            f"{path} is not a table of links; give one file with a source and a target id in "
            "each row"
        )
    sheet = read_sheet(path, kind, encoding)
    pairs, notices = edge_list_pairs(sheet, index)
    return pairs, [*sheet.notices, *notices]
