"""Read links from a table with one (source, target) a row."""

from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.notices import counted, examples, warn_dropped
from jaxnrt.corpus.tables import Record, Sheet, Table, end_columns

_TITLE_ROWS = 10


def edge_list_pairs(sheet: Sheet, index: IdIndex) -> tuple[list[tuple[str, str]], list[str]]:
    """Pairs of ids, and notices. `index` tells a header from a first link."""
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


def _under_known_header(sheet: Sheet, index: IdIndex) -> tuple[Table, int, int, list[str]] | None:
    records = sheet.records
    for above, record in enumerate(records[:_TITLE_ROWS]):
        if ends := _named_ends(record, index):
            table = Table(sheet, record, records[above + 1 :])
            notices = [f"{counted(above, 'row')} above the header of {sheet.name} skipped"]
            return table, *ends, notices if above else []
        if sum(isinstance(cell, str) and cell in index for cell in record.cells) >= 2:
            break
    return None


def _named_ends(record: Record, index: IdIndex) -> tuple[int, int] | None:
    ends = end_columns(record.cells)
    return None if not ends or all(record.cells[end] in index for end in ends) else ends


def _two_columns(sheet: Sheet, index: IdIndex) -> tuple[Table, int, int, list[str]]:
    records = sheet.records
    if not records:
        return Table(sheet, Record(0, ["source", "target"]), []), 0, 1, []
    first = records[0]
    # Weights or remarks may follow. A further id means a row index or an adjacency list.
    rows = records[1:] if sheet.has_header else records
    has_third_id = any(str(cell) in index for record in rows for cell in record.cells[2:])
    if len(first.cells) < 2 or has_third_id:
        raise ValueError(
            f"{sheet.at(first)} has {counted(len(first.cells), 'field')}: "
            f"{examples(first.cells)}; links need two, separated by a comma, semicolon or tab, "
            "or a header that names the columns source and target"
        )
    if sheet.has_header:
        return Table(sheet, first, records[1:]), 0, 1, []
    ends = list(map(str, first.cells[:2]))
    if any(cell in index for cell in ends) or _are_spelled_like_ids(ends, index):
        names = ["source", "target", *first.cells[2:]]
        return Table(sheet, Record(0, names), records), 0, 1, []
    notice = f"{sheet.unit} {first.line} of {sheet.name} taken as a header: {examples(ends)}"
    return Table(sheet, first, records[1:]), 0, 1, [notice]


def _are_spelled_like_ids(names: list[str], index: IdIndex) -> bool:
    """Names that differ from the ids only in digits or case make a link, not a header."""

    def letters(name: str) -> str:
        return "".join(filter(str.isalpha, name.casefold()))

    spellings = set(map(letters, index.ids))
    return all(letters(name) in spellings for name in names)
