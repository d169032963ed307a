"""The CSV files of proportions and predictions, written row by row and without pandas."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from jaxnrt.models.fitted import Fitted
from jaxnrt.predict.explanations import Suggestion
from jaxnrt.themes.grouping import Grouping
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


def write_suggested_links(
    fitted: Fitted,
    sources: Sequence[str],
    source_titles: Sequence[str],
    suggestions: Iterable[list[Suggestion]],
    path: Path,
) -> None:
    ids, titles, names = fitted.corpus.ids, fitted.catalogue().titles(), fitted.topic_names()

    def cells(row: int, rank: int, link: Suggestion) -> list[object]:
        topics = "; ".join(f"{topic}: {names[topic]}" for topic in link.topics)
        texts = source_titles[row], titles[link.target], topics, "; ".join(link.words)
        source, target = map(as_text_cell, (sources[row], ids[link.target]))
        return [source, rank, target, f"{link.score:.5f}", *map(as_text_cell, texts)]

    header = "source rank target score source_title target_title shared_topics shared_words"
    rows = (
        cells(row, rank, link)
        for row, links in enumerate(suggestions)
        for rank, link in enumerate(links, 1)
    )
    write_csv(path, header.split(), rows)


def write_new_themes(
    grouping: Grouping, ids: Sequence[str], titles: Sequence[str], memberships: Any, path: Path
) -> None:
    """As doc_themes.csv."""
    labels, shares = grouping.labels(memberships), grouping.doc_themes(memberships)
    kept, names = np.unique(grouping.owners), grouping.names_by_label()
    rows = (
        [as_text_cell(name), label, as_text_cell(names[label]), as_text_cell(title)]
        + [f"{share:.7g}" for share in own[kept]]
        for name, title, label, own in zip(ids, titles, labels, shares, strict=True)
    )
    write_csv(path, ["id", "theme", "name", "title", *(f"theme_{theme}" for theme in kept)], rows)
