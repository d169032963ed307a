"""Topics, documents' proportions and suggested links, as text and as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from jaxnrt.corpus.files import FilePath
from jaxnrt.models.archive import replacing
from jaxnrt.models.base import TopicModel
from jaxnrt.report.text import as_text_cell, one_line, printable
from jaxnrt.report.words import distinctive_words, topic_names

WORDS_IN_CSV = 20


def topics_text(model: TopicModel, num_words: int) -> str:
    """One line for each topic, with its stability if there are several chains."""
    lines = [f"topic   share  {'stability  ' * _has_stability(model)}words"]
    for topic, words in enumerate(model.top_words(num_words)):
        stability = f"{model.topic_stability_[topic]:9.2f}  " * _has_stability(model)
        shown = " ".join(map(printable, words))
        lines.append(f"{topic:5}  {model.topic_shares_[topic]:6.1%}  {stability}{shown}")
    return "\n".join(lines)


def topic_cells(model: TopicModel) -> list[list[str]]:
    """The header and the rows of topics.csv."""

    def as_cells(topics: list[list[str]]) -> list[str]:
        return [as_text_cell(printable(" ".join(words))) for words in topics]

    columns = {
        "topic": list(map(str, range(model.num_topics_))),
        "share": [f"{share:.6g}" for share in model.topic_shares_],
        "words": as_cells(model.top_words(WORDS_IN_CSV)),
        "stability": [f"{score:.3f}" * _has_stability(model) for score in model.topic_stability_],
        "name": list(map(as_text_cell, topic_names(model))),
        "distinctive_words": as_cells(distinctive_words(model, WORDS_IN_CSV)),
    }
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def write_topics(model: TopicModel, path: FilePath) -> None:
    header, *rows = topic_cells(model)
    _write_csv(path, header, rows)


def write_doc_info(
    ids: Sequence[str], titles: Sequence[str] | None, trend: pd.Series | None, path: FilePath
) -> None:
    header, columns = ["id", "title"], [[""] * len(ids) if titles is None else titles]
    if trend is not None:
        header.append(as_text_cell(one_line(str(trend.name))))
        columns.append(trend.tolist())
    cells = (
        [as_text_cell(name), *(as_text_cell(one_line(text)) for text in texts)]
        for name, *texts in zip(ids, *columns, strict=True)
    )
    _write_csv(path, header, cells)


def write_doc_topics(ids: Sequence[str], proportions: np.ndarray, path: FilePath) -> None:
    header = ["id", *(f"topic_{topic}" for topic in range(proportions.shape[1]))]
    cells = (
        [as_text_cell(name), *(f"{share:.7g}" for share in shares.tolist())]
        for name, shares in zip(ids, proportions, strict=True)
    )
    _write_csv(path, header, cells)


def write_suggested_links(links: pd.DataFrame, path: FilePath) -> None:
    cells = (
        [as_text_cell(source), rank, as_text_cell(target), f"{score:.5f}"]
        for source, rank, target, score in links.itertuples(index=False)
    )
    _write_csv(path, list(links.columns), cells)


def id_cell(name: str) -> str:
    """An id as it is read back from one of these files."""
    return as_text_cell(name).encode("utf-8", "backslashreplace").decode()


def _has_stability(model: TopicModel) -> bool:
    return len(model.topic_matches_) > 1


def _write_csv(path: FilePath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(rows)
        text.detach()
