"""Read Parquet, once it is known how large the table will be."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxnrt.corpus.limits import check_bytes, check_documents
from jaxnrt.readers.files import parsing, read_bytes

if TYPE_CHECKING:
    import pandas as pd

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
    check_documents(path, num_rows)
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
