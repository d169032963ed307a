"""CSV files that need no estimator, written row by row."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from jaxnrt.utils.files import replacing
from jaxnrt.utils.text import as_text_cell


def write_doc_topics(ids: Sequence[str], proportions: np.ndarray, path: Path) -> None:
    header = ["id", *(f"topic_{topic}" for topic in range(proportions.shape[1]))]
    # Numbers need no quoting, and a whole row is formatted twice as fast as its cells.
    layout = ",%.7g" * proportions.shape[1] + "\r\n"
    with _writing(path) as text:
        csv.writer(text).writerow(header)
        for name, shares in zip(ids, proportions, strict=True):
            text.write(_quoted(as_text_cell(name)) + layout % tuple(shares.tolist()))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with _writing(path) as text:
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(rows)


def _quoted(cell: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow([cell])
    return line.getvalue().removesuffix("\r\n")


@contextmanager
def _writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        yield text
        text.detach()
