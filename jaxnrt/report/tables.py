"""The tables of topics and of documents' titles."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from jaxnrt.models.base import TopicModel
from jaxnrt.report.csv_files import write_csv
from jaxnrt.report.text import as_text_cell, one_line, printable
from jaxnrt.report.words import distinctive_words, topic_names

WORDS_IN_CSV = 20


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


def write_topics(model: TopicModel, path: Path) -> None:
    header, *rows = topic_cells(model)
    write_csv(path, header, rows)


def write_doc_info(
    ids: Sequence[str], titles: Sequence[str] | None, trend: pd.Series | None, path: Path
) -> None:
    header, columns = ["id", "title"], [[""] * len(ids) if titles is None else titles]
    if trend is not None:
        header.append(as_text_cell(one_line(str(trend.name))))
        columns.append(trend.tolist())
    cells = (
        [as_text_cell(name), *(as_text_cell(one_line(text)) for text in texts)]
        for name, *texts in zip(ids, *columns, strict=True)
    )
    write_csv(path, header, cells)


def id_cell(name: str) -> str:
    """An id as it is read back from one of these files."""
    return as_text_cell(name).encode("utf-8", "backslashreplace").decode()


def _has_stability(model: TopicModel) -> bool:
    return len(model.topic_matches_) > 1
