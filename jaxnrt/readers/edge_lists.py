"""Read links from a table with one (source, target) a row."""

import re

from jaxnrt.corpus.matching import IdIndex
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers.tables import Record, Sheet, Table, column_key, end_columns
from jaxnrt.utils.wording import counted, examples

_TITLE_ROWS = 10
_WEIGHT = re.compile(r"[-+]?[\d.]+(?:e[-+]?\d+)?")
_WEIGHT_NAMES = "weight", "count", "value"


def edge_list_pairs(sheet: Sheet, index: IdIndex) -> tuple[list[tuple[str, str]], list[str]]:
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
    if sheet.has_header or not all(_is_one_cell(record) for record in sheet.records):
        return sheet
    texts = ((line, cells[0].partition(" {")[0]) for line, cells in sheet.records)
    return sheet._replace(records=[Record(line, text.split()) for line, text in texts])


def _is_one_cell(record: Record) -> bool:
    first = record.cells[0]
    return isinstance(first, str) and (len(record.cells) == 1 or " {'" in first)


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
    return None if not ends or all(str(record.cells[end]) in index for end in ends) else ends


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
        return Table(sheet, Record(0, names), records), 0, 1, [doubt] * (ends == ["0", "1"])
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
