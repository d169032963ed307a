"""Topics, documents' proportions and suggested links, as text and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from jaxnrt.corpus.files import FilePath
from jaxnrt.models.archive import replacing
from jaxnrt.models.base import TopicModel

WORDS_IN_CSV = 20
_FORMULA = re.compile(r"\s*[=+@-]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")


def topics_text(model: TopicModel, num_words: int) -> str:
    """One line for each topic, with its stability if there are several chains."""
    lines = [f"topic   share  {'stability  ' * _has_stability(model)}words"]
    for topic, words in enumerate(model.top_words(num_words)):
        stability = f"{model.topic_stability_[topic]:9.2f}  " * _has_stability(model)
        shown = " ".join(map(printable, words))
        lines.append(f"{topic:5}  {model.topic_shares_[topic]:6.1%}  {stability}{shown}")
    return "\n".join(lines)


def write_topics(model: TopicModel, path: FilePath) -> None:
    cells = (
        [
            topic,
            f"{model.topic_shares_[topic]:.6g}",
            as_text_cell(" ".join(words)),
            f"{model.topic_stability_[topic]:.3f}" if _has_stability(model) else "",
        ]
        for topic, words in enumerate(model.top_words(WORDS_IN_CSV))
    )
    _write_csv(path, ["topic", "share", "words", "stability"], cells)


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


def as_text_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula.

    Apostrophes already in that place get one more, so that distinct texts stay distinct.
    """
    is_formula = _FORMULA.match(text.lstrip("'")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _has_stability(model: TopicModel) -> bool:
    return len(model.topic_matches_) > 1


def printable(word: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], word)


def _write_csv(path: FilePath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(rows)
        text.detach()
