"""Gather links from wherever they are given: a column of ids, an edge list or a graph file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import KeptReferences, References, Works, without_links
from jaxnrt.corpus.cited_works import OutsideWorks
from jaxnrt.corpus.links import end_columns, plain_links
from jaxnrt.corpus.matching import IdIndex, as_id_pairs, match_links, unmatched
from jaxnrt.corpus.names import as_name, column_key
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers.citation_search import Citations, CitationSearch
from jaxnrt.readers.citations import parse_reference
from jaxnrt.readers.count_files import parse_cites
from jaxnrt.readers.delimited import Record
from jaxnrt.readers.documents import LINKS_OPTION, Documents
from jaxnrt.readers.files import parsing, read_bytes, read_text, split_lines, unpacked_name
from jaxnrt.readers.formats import TAGGED_FORMATS, format_of, read_sheet
from jaxnrt.readers.outside_works import Spellings, facts_of, facts_of_documents
from jaxnrt.readers.tables import Sheet, Table
from jaxnrt.utils.processes import Workers
from jaxnrt.utils.wording import counted, examples, quoted

_LIKELY_LINK_COLUMNS = ("references", "links", "citations", "cites", "parent id")
Pairs = list[tuple[str, str]]


class Found(NamedTuple):
    rows: np.ndarray  # (source, target)
    kept: KeptReferences | None
    outside: OutsideWorks | None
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


class LinkSearch:
    """Any workers go on until `result` is asked for. The references are kept only packed."""

    def __init__(
        self,
        references: References,
        works: Works | None,
        index: IdIndex,
        workers: Workers,
        *,
        may_all_miss: bool = False,
    ) -> None:
        listed, notices = match_links(references.pairs, index, are_references=may_all_miss)
        in_cells = pairs_in_cells(references, index.ids, index)
        cited, unknown = match_links(in_cells, index, are_references=True)
        is_all_found = len(listed) == len(references.pairs)
        pairs = [] if is_all_found else unmatched(references.pairs, index)
        waiting = references._replace(pairs=pairs)
        if not unknown:  # so further documents cannot change them
            listed, cited = np.vstack([listed, cited]), cited[:0]
            waiting = waiting._replace(by_id=[])
        self.named = [*references.pairs, *in_cells]  # all that name their ends by id
        self._listed, self._cited, self._notices = listed, cited, notices + unknown
        self._size, self._by_text = len(index.ids), None
        with ThreadPoolExecutor(1) as pool:  # compressing needs no lock of the interpreter
            self._packed = pool.submit(waiting.packed) if any(waiting) else None
            if works and references.by_text:
                sources, cells = zip(*references.by_text, strict=True)
                self._by_text = CitationSearch(cells, works, index, sources, workers)
        self._outside, self._entries = _leaving(chain(pairs, in_cells if unknown else ()), index)
        self._facts = workers.submit(_facts, self._outside, works if any(waiting) else None)

    def result(self, known: np.ndarray | None = None) -> Found:
        """The `known` links come first."""
        by_text = self._by_text.result() if self._by_text else Citations.none()
        listed = self._listed if known is None else np.vstack([known, self._listed])
        cited = np.vstack([self._cited, by_text.pairs])
        only_cited = without_links(cited, listed).astype(np.int32)
        kept = KeptReferences(self._packed.result(), only_cited) if self._packed else None
        of_ids, of_works = self._facts.result()
        spellings = Spellings(self._outside, of_ids, self._entries).followed_by(by_text.outside)
        outside = spellings.joined(of_works, self._size)
        return Found(np.vstack([listed, cited]), kept, outside, self._notices + by_text.notices)


def _facts(_: object, ids: list[str], works: Works | None) -> tuple[np.ndarray, np.ndarray]:
    return facts_of(map(parse_reference, ids)), facts_of_documents(works)


def _leaving(pairs: Iterable[tuple[str, str]], index: IdIndex) -> tuple[list[str], np.ndarray]:
    """The unknown ids that documents link to, and (row, place among those) for each such link."""
    leaving = [
        (index.row(source), target)
        for source, target in pairs
        if target not in index and source in index
    ]
    places = {name: at for at, name in enumerate(dict.fromkeys(name for _, name in leaving))}
    entries = np.array([(row, places[target]) for row, target in leaving], "i")
    return list(places), entries.reshape(-1, 2)


def search_links(
    documents: Documents, links: Any, encoding: str, workers: Workers
) -> tuple[LinkSearch, list[str]]:
    """Of a new corpus; and notices."""
    ids, index = documents.ids, IdIndex(documents.ids)
    references, notices = read_references(documents, links, encoding, index)
    search = LinkSearch(references, documents.works, index, workers)
    # Only a link to document 0, or to the last of those from 1, shows how links are numbered.
    if documents.is_numbered and search.named:
        proof = ids[0] if ids[0] == "0" else ids[-1]
        if not any(proof in pair for pair in search.named):
            doubt = f"the documents are numbered from {ids[0]} and no link names {proof}"
            notices.append(
                warn_dropped(f"{doubt}; check that the links are numbered in the same way")
            )
    search.named.clear()  # they would take memory while words are counted
    return search, notices


def _from_file(path: Path, encoding: str, index: IdIndex) -> tuple[Pairs, list[str]]:
    suffix = unpacked_name(path).suffix.lower()
    if suffix in _GRAPH_SUFFIXES:
        return _graph_pairs(path, encoding, index), []
    if suffix == ".cites":
        return parse_cites(read_text(path, encoding), path), []
    kind = format_of(path)
    if kind in ("folder", "linqs", "mm", "npz", *TAGGED_FORMATS):
        raise ValueError(
            f"{path} is not a table of links; give one file with a source and a target id in "
            "each row"
        )
    sheet = read_sheet(path, kind, encoding)
    pairs, notices = _edge_list_pairs(sheet, index)
    return pairs, [*sheet.notices, *notices]


_SEPARATORS = (";", "|", ",")
# How pandas writes a column of Python lists.
_PRINTED_LIST = re.compile(r"\[(.*)\]", re.DOTALL)
_PRINTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;]+)""")
_MOST_SEPARATORS_IN_AN_ID = 4


def pairs_in_cells(references: References, ids: Sequence[str], index: IdIndex) -> Pairs:
    """(citing, cited) from a column of ids. `ids` are the rows'; `index` has those to be cited."""
    sources = [ids[row] for row, _ in references.by_id]
    cells = [cell for _, cell in references.by_id]
    separator = _separator([cell for cell in cells if isinstance(cell, str)], index)
    # In Reddit's parent_id, t1_ comes before the id of a comment and t3_ before that of a post.
    prefixes = {
        source: "t1_" if cell else "t3_" for source, cell in zip(sources, cells, strict=True)
    }

    def bare(target: str) -> str:
        kind, name = target[:3], target[3:]
        is_prefixed = kind in ("t1_", "t3_") and target not in index
        return (
            name if is_prefixed and prefixes.get(name, kind) == kind and name in index else target
        )

    return [
        (source, bare(target))
        for source, cell in zip(sources, cells, strict=True)
        for target in _split_cell(cell, separator, index)
        if target
    ]


def _separator(cells: list[str], index: IdIndex) -> str:
    """One for the whole column, so that 'Smith, 12, 2001; ...' does not cite document 12."""
    lists = [cell for cell in cells if cell not in index]
    if found := next((mark for mark in _SEPARATORS if any(mark in cell for cell in lists)), None):
        return found
    are_ids = [word in index for cell in lists if " " in cell for word in cell.split()]
    return " " if 2 * sum(are_ids) > len(are_ids) else ";"


def _split_cell(cell: str | list[str], separator: str, index: IdIndex) -> list[str]:
    if isinstance(cell, list):
        return cell
    if cell in index:
        return [cell]
    if printed := _PRINTED_LIST.fullmatch(cell):
        return ["".join(groups) for groups in _PRINTED_ITEM.findall(printed[1])]
    return [
        name
        for line in cell.splitlines()
        for name in _rejoin(line.split(separator), separator, index)
    ]


def _rejoin(pieces: list[str], separator: str, index: IdIndex) -> Iterator[str]:
    """Mend the ids that hold the separator, as older DOIs hold a semicolon."""
    start = 0
    while start < len(pieces):
        end = start + 1
        if pieces[start].strip() not in index:
            ends = range(end + 1, min(len(pieces), end + _MOST_SEPARATORS_IN_AN_ID) + 1)
            end = next((stop for stop in ends if separator.join(pieces[start:stop]) in index), end)
        yield separator.join(pieces[start:end]).strip()
        start = end


_TITLE_ROWS = 10
_WEIGHT = re.compile(r"[-+]?[\d.]+(?:e[-+]?\d+)?")
_WEIGHT_NAMES = "weight", "count", "value"


def _edge_list_pairs(sheet: Sheet, index: IdIndex) -> tuple[Pairs, list[str]]:
    """Pairs of ids, and notices. `index` tells a header from a first link."""
    sheet = _split_at_spaces(sheet)
    table, source, target, notices = _under_known_header(sheet, index) or _two_columns(sheet, index)
    pairs = list(zip(table.strings(source), table.strings(target), strict=True))
    if all("" in pair for pair in pairs):
        raise ValueError(
            f"{sheet.name} holds no links; give it a source and a target in each row, or leave out "
            "links= (--links)"
        )
    if incomplete := [row.line for row, pair in zip(table.rows, pairs, strict=True) if "" in pair]:
        notices.append(
            warn_dropped(
                f"{counted(len(incomplete), 'link')} dropped for lacking a source or a target, "
                f"the first on {sheet.unit} {incomplete[0]} of {sheet.name}"
            )
        )
    return [pair for pair in pairs if "" not in pair], notices


def _split_at_spaces(sheet: Sheet) -> Sheet:
    """A file with no other delimiter, as networkx writes it, less its `{attributes}`."""
    if sheet.has_header or not all(map(_is_one_cell, sheet.records)):
        return sheet
    texts = ((line, cells[0].partition(" {")[0]) for line, cells in sheet.records)
    return sheet._replace(records=[Record(line, text.split()) for line, text in texts])


def _is_one_cell(record: Record) -> bool:
    first = record.cells[0]
    return isinstance(first, str) and (len(record.cells) == 1 or " {'" in first)


def _under_known_header(sheet: Sheet, index: IdIndex) -> tuple[Table, int, int, list[str]] | None:
    records = sheet.records
    for above, record in enumerate(records[:_TITLE_ROWS]):
        ends = end_columns(record.cells)
        if ends and not all(str(record.cells[end]) in index for end in ends):
            table = Table(sheet, record, records[above + 1 :])
            notices = [f"{counted(above, 'row')} above the header of {sheet.name} skipped"]
            return table, *ends, notices if above else []
        if sum(isinstance(cell, str) and cell in index for cell in record.cells) >= 2:
            break
    return None


def _two_columns(sheet: Sheet, index: IdIndex) -> tuple[Table, int, int, list[str]]:
    records = sheet.records
    if not records:
        return Table(sheet, Record(0, ["source", "target"]), []), 0, 1, []
    first = records[0]
    # Weights or remarks may follow. A further id means a row index or an adjacency list.
    rows = records[1:] if sheet.has_header else records
    has_weights = len(first.cells) == 3 and column_key(first.cells[2]) in _WEIGHT_NAMES
    has_third_id = not (has_weights or _are_weighted(records)) and any(
        str(cell) in index for record in rows for cell in record.cells[2:]
    )
    if len(first.cells) < 2 or has_third_id:
        raise ValueError(
            f"{sheet.at(first)} has {counted(len(first.cells), 'field')}: "
            f"{examples(first.cells)}; links need two, separated by a comma, semicolon, tab or "
            "space, or a header that names the columns source and target, and any third weight"
        )
    ends = list(map(str, first.cells[:2]))
    is_link = any(cell in index for cell in ends) or _are_spelled_like_ids(ends, index)
    if is_link and not sheet.has_header:
        names = ["source", "target", *first.cells[2:]]
        doubt = f"{sheet.at(first)} taken as a link from 0 to 1; if it is pandas' header, remove it"
        return Table(sheet, Record(0, names), records), 0, 1, [doubt] if ends == ["0", "1"] else []
    notice = f"{examples(ends)} in {sheet.name} taken as a header, of the source and the target"
    return Table(sheet, first, records[1:]), 0, 1, [notice]


def _are_weighted(records: list[Record]) -> bool:
    """Whether each row ends in a number that is neither a target after an index nor a neighbour.

    An index and an adjacency list both begin each row with another id.
    """
    rows = [record.cells for record in records]
    if not all(len(row) == 3 for row in rows):
        return False
    weights = [str(row[2]) for row in rows[1:]]
    has_fractions = any("." in weight for weight in weights)
    repeats_a_source = len({str(row[0]) for row in rows}) < len(rows)
    is_constant = len(set(weights)) == 1 < len(weights)
    return all(map(_WEIGHT.fullmatch, weights)) and (
        has_fractions or repeats_a_source or is_constant
    )


def _are_spelled_like_ids(names: list[str], index: IdIndex) -> bool:
    """Names that differ from the ids only in digits or case make a link, not a header."""

    def letters(name: str) -> str:
        return "".join(filter(str.isalpha, name.casefold()))

    spellings = set(map(letters, index.ids))
    return all(letters(name) in spellings for name in names)


_GRAPH_SUFFIXES = {".graphml": "GraphML", ".gml": "GML", ".net": "Pajek", ".pajek": "Pajek"}
_NAME_ATTRIBUTES = "label", "name", "id", "doi"
_GML_GRAPH = re.compile(r"\bgraph\s*\[")
_PAJEK_SECTION = re.compile(r"(?im)^\*(?:edges|arcs)\b.*\n?")


def _graph_pairs(path: Path, encoding: str, index: IdIndex) -> Pairs:
    """Nodes are named by whichever of their label, name and id matches the most documents."""
    kind = _GRAPH_SUFFIXES[unpacked_name(path).suffix.lower()]
    content = read_bytes(path) if kind == "GraphML" else read_text(path, encoding)
    with parsing(path, kind, "mend it, or save the links as a table of source and target ids"):
        graph = _parse_graph(kind, content)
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


def _parse_graph(kind: str, content: Any) -> Any:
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
