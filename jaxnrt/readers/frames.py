"""Turn tables whose cells have types into rows of text: DataFrames and workbooks."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxnrt.corpus.limits import check_bytes
from jaxnrt.corpus.names import as_name
from jaxnrt.readers.exports import USUAL, export_of, name_key, split
from jaxnrt.readers.facts import DETAILS
from jaxnrt.readers.files import parsing, read_bytes
from jaxnrt.readers.tables import Record, Sheet, column_key
from jaxnrt.utils.wording import examples, quoted

if TYPE_CHECKING:
    import pandas as pd

# Excel keeps 15 digits, and a float little more.
_FIRST_ROUNDED = 1e15
_EXCEL_ROWS = 2**20
_DETAIL_NAMES = {
    name_key(name)
    for fact in DETAILS
    for whole in split(USUAL[fact])
    for name in (whole, whole.partition(".")[0])
}


def frame_sheet(frame: "pd.DataFrame", name: str, wanted: Sequence[str] = ()) -> Sheet:
    """A named index is a column too. If all `wanted` columns exist, the others are left blank."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [str(column).strip() for column in frame.columns]
    present, used = set(map(column_key, header)), set(map(column_key, wanted))
    is_enough = used and used <= present and not export_of(header)
    used |= {name for name in present if not is_enough or name_key(name) in _DETAIL_NAMES}
    columns = [
        map(_cell, values.tolist()) if column_key(title) in used else repeat("", len(frame))
        for title, (_, values) in zip(header, frame.items(), strict=True)
    ]
    rows = enumerate(map(list, zip(*columns, strict=True)))
    records = [Record(number, cells) for number, cells in rows if any(cells)]
    return Sheet(name, [Record(-1, header), *records], "row", has_header=True)


def workbook_sheet(path: Path, kind: str, skip_rows: int) -> Sheet:
    """The first sheet that is not hidden, with the values that its formulas last had."""
    if not (data := read_bytes(path)):
        return Sheet(str(path), [], "row")
    if kind == "xlsx":
        with parsing(path, kind):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        check_bytes(path, sum(member.file_size for member in members))
    # openpyxl warns of styles and extensions that it does not know.
    with parsing(path, kind), warnings.catch_warnings(action="ignore"):
        (first, *others), values = (_xlsx_values if kind == "xlsx" else _xls_values)(data)
        rows = _filled_cells(values, skip_rows)
    columns = sorted(set().union(*rows.values()))
    check_bytes(path, 8 * len(rows) * len(columns))
    records = [Record(line, [cells.get(at, "") for at in columns]) for line, cells in rows.items()]
    if not others:
        return Sheet(str(path), records, "row")
    notice = f"only the first sheet of {path} read, {quoted(first)}, and not {examples(others)}"
    return Sheet(f"the first sheet of {path} (no other is read)", records, "row", notices=(notice,))


def _xlsx_values(data: bytes) -> tuple[list[str], Iterable[Sequence[Any]]]:
    """The names of the visible sheets, and the rows of the first."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheets[0].reset_dimensions()  # the size that a file states is often wrong
    rows = (
        [unescape(one) if isinstance(one, str) else one for one in row] for row in sheets[0].values
    )
    return [sheet.title for sheet in sheets], rows


def _xls_values(data: bytes) -> tuple[list[str], Iterable[Sequence[Any]]]:
    import pandas as pd
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO())
    names = [sheet.name for sheet in book.sheets() if not sheet.visibility]
    frame = pd.read_excel(book, names[0], header=None, dtype=object, na_filter=False)
    return names, frame.to_numpy().tolist()


def _filled_cells(values: Iterable[Sequence[Any]], skip_rows: int) -> dict[int, dict[int, Any]]:
    rows = {}
    for line, row in islice(enumerate(values, 1), skip_rows, None):
        if line > _EXCEL_ROWS:
            raise ValueError(f"it claims more than {_EXCEL_ROWS:,} rows")
        filled = ((column, _cell(value)) for column, value in enumerate(row) if value is not None)
        if cells := {column: cell for column, cell in filled if cell}:
            rows[line] = cells
    return rows


def _cell(value: Any) -> Any:
    """Text, or a list of it. What has no faithful text stays, to be refused if it is used."""
    if isinstance(value, str):
        return value.strip()
    if value is None or (isinstance(value, float) and value != value):  # most of a wide frame
        return ""
    if isinstance(value, list | tuple | set | np.ndarray):
        return list(map(_cell, value))
    if isinstance(value, dict | bytes) or (
        isinstance(value, float | np.floating) and abs(float(value)) >= _FIRST_ROUNDED
    ):
        return value
    text = as_name(value)
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else text
