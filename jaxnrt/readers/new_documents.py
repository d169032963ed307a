"""Read new texts, and their links to the documents that a model knows."""

from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import Works
from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.names import column_key, is_frame
from jaxnrt.readers.citation_search import find_citations
from jaxnrt.readers.documents import ID, Documents, Layout
from jaxnrt.readers.link_sources import Pairs, pairs_in_cells, read_references
from jaxnrt.readers.read import read_documents
from jaxnrt.utils.wording import counted, examples

# One paper may well cite no known document. When this many miss, the ids must be spelled apart.
MANY_SOURCES = 10


class NewTexts(NamedTuple):
    ids: list[str]
    texts: Any  # or the counts that a file has in their place
    titles: tuple[str, ...] | None
    linked_to: sparse.csr_array | None  # (new, known), of 0 and 1
    notices: list[str]


def read_as_fitted(
    paths: Any, known: Corpus, has_links: bool, **options: Any
) -> tuple[Documents, str]:
    """And the encoding. The options are those of `read`; those not given are the fit's."""
    layout = Layout(
        tokenizer=known.tokenizer, has_links=has_links, fitted=known.details.columns, **options
    )
    table = read_documents(paths, layout)
    if table.vocabulary:
        table = table._replace(contents=Corpus(table.contents, vocabulary=table.vocabulary))
    # Ids in a column are the user's own, even if they count from 0.
    is_lines = (layout.format or (known.details.columns or {}).get("format")) == "lines"
    is_index = is_frame(paths) and not layout.id_column and ID not in map(column_key, paths.columns)
    is_numbered = table.is_numbered and (is_lines or is_index or not table.places)
    return table._replace(is_numbered=is_numbered), layout.encoding


def read_new_documents(
    paths: Any, known: Corpus, *, links: Path | None = None, **options: Any
) -> NewTexts:
    """A link may run either way between new and known, unless some id is both."""
    table, encoding = read_as_fitted(paths, known, links is not None, **options)
    new, old = IdIndex(table.ids), IdIndex(known.ids)
    is_fresh = np.array([name not in old for name in table.ids])
    either = IdIndex([*known.ids, *compress(table.ids, is_fresh)])
    given, notices = read_references(table, links, encoding, either)
    pairs = [*given.pairs, *pairs_in_cells(given, table.ids, either)]
    if table.works and table.references:
        works = known.details.works or Works.unknown(len(known))
        works = works.followed_by(table.works.only(is_fresh))
        sources = list(map(either.row, table.ids))
        cited, _, found = find_citations(table.references, works, either, sources)
        pairs += [(either.ids[source], either.ids[target]) for source, target in cited]
        notices += found
    shared = list(compress(table.ids, ~is_fresh))
    linked_to, unused = _to_known(
        pairs, new, old, either_way=not shared, must_join=bool(given.pairs)
    )
    if shared:
        unused.append(
            f"{counted(len(shared), 'document')} taken as new, though the model knows the id: "
            f"{examples(shared)}; any links are read as from a new document to a known one"
        )
    notices = [*table.notices, *notices, *unused]
    return NewTexts(table.ids, table.contents, table.titles, linked_to, notices)


def _to_known(
    pairs: Pairs, new: IdIndex, known: IdIndex, *, either_way: bool, must_join: bool
) -> tuple[sparse.csr_array | None, list[str]]:
    if not pairs:
        return None, []

    def new_and_known(source: str, target: str) -> tuple[int, int] | None:
        ends = new.row(source), known.row(target)
        if min(ends) < 0 and either_way:
            ends = new.row(target), known.row(source)
        return ends if min(ends) >= 0 else None

    rows = [new_and_known(*pair) for pair in pairs]
    matched = {ends for ends in rows if ends}
    dropped = [" -> ".join(pair) for pair, ends in zip(pairs, rows, strict=True) if not ends]
    is_among_new = any(source in new and target in new for source, target in pairs)
    is_many = len({source for source, _ in pairs}) >= MANY_SOURCES
    if must_join and is_many and not (matched or is_among_new):
        raise ValueError(
            f"no link joins a new document to a known one: links are {examples(dropped, 3)}, new "
            f"ids look like {examples(new.ids, 3)} and known ids like {examples(known.ids, 3)}; "
            "spell them alike, or leave the links out"
        )
    notice = (
        f"{counted(len(dropped), 'link')} dropped for not joining a new document to a known "
        f"one: {examples(dropped, 3)}; known ids look like {examples(known.ids, 3)}"
    )
    entries = np.ones(len(matched)), np.array(sorted(matched), int).reshape(-1, 2).T
    return sparse.csr_array(entries, (len(new.ids), len(known.ids))), [notice] if dropped else []
