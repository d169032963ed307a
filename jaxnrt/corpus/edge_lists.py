"""Read links from a file with one (source, target) a row."""

from pathlib import Path

from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.notices import counted, examples, warn_dropped
from jaxnrt.corpus.records import Record, read_records
from jaxnrt.corpus.tables import Table, column_key

_END_NAMES = (("source", "target"), ("from", "to"), ("citing", "cited"), ("src", "dst"))
_TITLE_ROWS = 10


def read_edge_list(
    path: Path, encoding: str, index: IdIndex
) -> tuple[list[tuple[str, str]], list[str]]:
    """Pairs of ids, and notices. `index` tells a header from a first link."""
    records = read_records(path, encoding)
    table, source, target, notices = _under_known_header(path, records, index) or _two_columns(
        path, records, index
    )
    pairs = list(zip(table.strings(source), table.strings(target), strict=True))
    if all("" in pair for pair in pairs):
        raise ValueError(
            f"{path} holds no links; give it a source and a target in each row, or leave out "
            "links= (--links)"
        )
    if incomplete := [row.line for row, pair in zip(table.rows, pairs, strict=True) if "" in pair]:
        notices.append(
            warn_dropped(
                f"{counted(len(incomplete), 'link')} dropped for lacking a source or a target, "
                f"the first on line {incomplete[0]} of {path}"
            )
        )
    return [pair for pair in pairs if "" not in pair], notices


def _under_known_header(
    path: Path, records: list[Record], index: IdIndex
) -> tuple[Table, int, int, list[str]] | None:
    for above, record in enumerate(records[:_TITLE_ROWS]):
        if ends := _named_ends(record, index):
            table = Table(path, record, records[above + 1 :])
            notices = [f"{counted(above, 'row')} above the header of {path} skipped"]
            return table, *ends, notices if above else []
        if sum(isinstance(cell, str) and cell in index for cell in record.cells) >= 2:
            break
    return None


def _named_ends(record: Record, index: IdIndex) -> tuple[int, int] | None:
    keys = [column_key(cell).removesuffix("id").strip() for cell in record.cells]
    for names in _END_NAMES:
        if all(keys.count(name) == 1 for name in names):
            source, target = map(keys.index, names)
            if not (record.cells[source] in index and record.cells[target] in index):
                return source, target
    return None


def _two_columns(
    path: Path, records: list[Record], index: IdIndex
) -> tuple[Table, int, int, list[str]]:
    if not records:
        return Table(path, Record(0, ["source", "target"]), []), 0, 1, []
    first = records[0]
    # Weights or remarks may follow. A further id means a row index or an adjacency list.
    has_third_id = any(str(cell) in index for record in records for cell in record.cells[2:])
    if len(first.cells) < 2 or has_third_id:
        raise ValueError(
            f"{path}, line {first.line} has {counted(len(first.cells), 'field')}: "
            f"{examples(first.cells)}; links need two, separated by a comma, semicolon or tab, "
            "or a header that names the columns source and target"
        )
    if any(cell in index for cell in first.cells[:2]) or _is_spelled_like_ids(first, index):
        names = ["source", "target", *first.cells[2:]]
        return Table(path, Record(0, names), records), 0, 1, []
    notice = f"line {first.line} of {path} taken as a header: {examples(first.cells[:2])}"
    return Table(path, first, records[1:]), 0, 1, [notice]


def _is_spelled_like_ids(record: Record, index: IdIndex) -> bool:
    """Names that differ from the ids only in digits or case make a link, not a header."""

    def letters(name: str) -> str:
        return "".join(filter(str.isalpha, name.casefold()))

    spellings = set(map(letters, index.ids))
    return all(letters(cell) in spellings for cell in record.cells[:2])
