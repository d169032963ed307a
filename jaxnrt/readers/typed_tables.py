"""Tables whose cells have types, as rows of text: DataFrames, workbooks, Parquet and JSON."""

import datetime
import io
import json
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxnrt.corpus.counts import check_shape
from jaxnrt.corpus.names import as_name, column_key
from jaxnrt.readers.delimited import Body, Record
from jaxnrt.readers.exports import DETAILS, USUAL, VAGUE, alternatives, export_of, name_key
from jaxnrt.readers.files import check_bytes, parsing, read_bytes
from jaxnrt.readers.tables import Sheet, flattened, sheet_of_fields
from jaxnrt.utils.wording import examples, quoted

if TYPE_CHECKING:
    import pandas as pd

# Excel keeps 15 digits, and a float little more.
_FIRST_ROUNDED = 1e15
_EXCEL_ROWS = 2**20
_DETAIL_NAMES = {
    name_key(name)
    for fact in DETAILS
    for whole in alternatives(USUAL[fact]) + alternatives(VAGUE.get(fact, ""))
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


_BYTES_OF_A_ROW, _BYTES_OF_A_NUMBER = 256, 8  # at least, in memory


def parquet_frame(path: Path) -> "pd.DataFrame":
    """A file, or a folder of parts."""
    import pandas as pd
    from pyarrow import BufferReader, dataset, parquet

    data = None if path.is_dir() else BufferReader(read_bytes(path))
    with parsing(path, "Parquet"):
        folder = dataset.dataset(path, partitioning="hive") if data is None else None
        files = [data] if folder is None else folder.files
        parts = list(map(parquet.read_metadata, files))
        groups = [part.row_group(at) for part in parts for at in range(part.num_row_groups)]
    num_rows = max(sum(one.num_rows for one in own) for own in (parts, groups))
    check_shape(path, num_rows, 0, num_rows)
    with parsing(path, "Parquet"):
        size = _BYTES_OF_A_ROW * num_rows + sum(map(_stated_bytes, parts))
    check_bytes(path, size)
    with parsing(path, "Parquet"):
        size += sum(map(_repeated_bytes, files, parts))
    check_bytes(path, size)
    with parsing(path, "Parquet"):
        table = parquet.ParquetFile(data).read() if folder is None else folder.to_table()
        # Arrow's types, or one missing value would turn a column of long ids into floats.
        return table.to_pandas(types_mapper=pd.ArrowDtype)


def _stated_bytes(part: Any) -> int:
    """A run of one number is stored as its length."""
    total = 0
    for group in map(part.row_group, range(part.num_row_groups)):
        for at in range(part.num_columns):
            chunk, width = group.column(at), max(part.schema.column(at).length, _BYTES_OF_A_NUMBER)
            total += max(chunk.total_uncompressed_size, width * chunk.num_values)
    return total


def _repeated_bytes(file: Any, part: Any) -> int:
    """A dictionary stores a text once, however many rows hold it. No header gives their sum."""
    from pyarrow import parquet

    total = 0
    for number in range(part.num_row_groups):
        for chunk in map(part.row_group(number).column, range(part.num_columns)):
            has_dictionary = any("DICTIONARY" in encoding for encoding in chunk.encodings)
            if chunk.physical_type == "BYTE_ARRAY" and has_dictionary:
                names = [chunk.path_in_schema]
                source = parquet.ParquetFile(file, metadata=part, read_dictionary=names)
                for column in source.read_row_group(number, names).columns:
                    own = sum(map(_text_bytes, column.chunks))
                    total += max(0, own - chunk.total_uncompressed_size)
    return total


def _text_bytes(values: Any) -> int:
    from pyarrow import DictionaryArray, compute

    while values.type.num_fields:  # a list, or an object of which one field was read
        values = values.values if hasattr(values, "values") else values.field(0)
    if not isinstance(values, DictionaryArray):
        return 0
    lengths = compute.binary_length(values.dictionary).take(values.indices)
    return int(compute.sum(lengths, min_count=0).as_py())


# Numbers stay as written, since they may be ids. pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, object_hook=flattened
)
# Where the APIs of OpenAlex, Lens and Semantic Scholar put their papers, and what else a page has.
_LISTS, _WRAPPED = ("results", "data", "recommendedPapers"), ("citingPaper", "citedPaper")
_PAGE = {*_LISTS, "meta", "group_by", "total", "offset", "next", "token", "scroll_id", "max_score"}


def json_sheet(body: Body) -> Sheet:
    """From JSON Lines, an array or a page of an API. The keys make a header."""
    path = body.path
    values = list(_json_values(path, iter(body), body.first_line))
    rows = [(line, fields) for line, value in values for fields in _json_objects(path, line, value)]
    is_by_line = [fields for _, fields in rows] == [value for _, value in values]
    numbered = rows if is_by_line else enumerate((fields for _, fields in rows), 1)
    cells = [(at, {key: _json_cell(fields[key]) for key in fields}) for at, fields in numbered]
    return sheet_of_fields(str(path), cells, unit="line" if is_by_line else "record")


def _json_values(path: Path, lines: Iterator[str], first_line: int) -> Iterator[tuple[int, Any]]:
    """A value a line or, if the first goes on beyond its line, one value."""
    for line, text in enumerate(lines, first_line):
        try:
            try:
                if text := text.removeprefix("\ufeff").strip():
                    yield line, _DECODER.decode(text)
            except json.JSONDecodeError as error:
                if line > first_line or error.pos < len(text):
                    raise
                yield line, _DECODER.decode("".join(chain([text, "\n"], lines)))
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(
                f"{path}, line {line + getattr(error, 'lineno', 1) - 1}: invalid JSON "
                f"({getattr(error, 'msg', 'nested too deeply')}); give one whole object a line, "
                "or one array of objects"
            ) from None


def _json_objects(path: Path, line: int, value: Any) -> Iterator[dict[str, Any]]:
    for item in value if isinstance(value, list) else [value]:
        if item is None and isinstance(value, list):  # an id that the API did not know
            continue
        if not isinstance(item, dict):
            raise ValueError(f"{path}, line {line}: not a JSON object; give one for each document")
        lists = [item[key] for key in _LISTS if isinstance(item.get(key), list)]
        if lists and item.keys() <= _PAGE:
            papers = _json_objects(path, line, lists[0])
            yield from (next(filter(None, map(one.get, _WRAPPED)), one) for one in papers)
        else:
            yield item


def _json_cell(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else value
