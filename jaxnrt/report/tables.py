"""The topics and the documents' proportions, as text and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from jaxnrt.corpus.files import FilePath
from jaxnrt.models.archive import replacing
from jaxnrt.models.nrt import NRT

WORDS_IN_CSV = 20
_FORMULA = re.compile(r"\s*[=+@-]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")


def topics_text(model: NRT, num_words: int) -> str:
    """One line for each topic."""
    rows = zip(model.topic_shares_, model.top_words(num_words), strict=True)
    lines = [
        f"{topic:5}  {share:6.1%}  {' '.join(map(_printable, words))}"
        for topic, (share, words) in enumerate(rows)
    ]
    return "\n".join(["topic   share  words", *lines])


def write_topics(model: NRT, path: FilePath) -> None:
    rows = zip(model.topic_shares_, model.top_words(WORDS_IN_CSV), strict=True)
    cells = (
        [topic, f"{share:.6g}", as_text_cell(" ".join(words))]
        for topic, (share, words) in enumerate(rows)
    )
    _write_csv(path, ["topic", "share", "words"], cells)


def write_doc_topics(model: NRT, path: FilePath) -> None:
    header = ["id", *(f"topic_{topic}" for topic in range(model.num_topics_))]
    cells = (
        [as_text_cell(name), *(f"{share:.7g}" for share in shares.tolist())]
        for name, shares in zip(model.ids_, model.doc_topics_, strict=True)
    )
    _write_csv(path, header, cells)


def as_text_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula.

    Apostrophes already in that place get one more, so that distinct texts stay distinct.
    """
    is_formula = _FORMULA.match(text.lstrip("'")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _printable(word: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], word)


def _write_csv(path: FilePath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(rows)
        text.detach()
