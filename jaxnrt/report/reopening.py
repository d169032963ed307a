"""The titles, columns and notices that a folder of results holds beside the model."""

import csv
import json
from pathlib import Path
from typing import Any

from jaxnrt.corpus.bibliography import TITLE
from jaxnrt.models.prediction import PredictionMixin
from jaxnrt.report.files import DOC_INFO, SUMMARY
from jaxnrt.utils.text import LONGEST_TITLE, from_text_cell, one_line

_REMEDY = "restore it as the fit wrote it, or delete it for a report without trends"


def take_up_doc_info(folder: Path, model: PredictionMixin, title_column: str | None) -> list[str]:
    """Give the model the titles and columns of doc_info.csv, and return the names of the latter.

    Its column "title" gets the true titles, and never the start of a text, which may be private.
    """
    catalogue, notes = model._catalogue(), model._annotations
    if not (folder / DOC_INFO).exists():
        return []
    header, *rows = read_rows(folder)
    ids = (name.encode("utf-8", "backslashreplace").decode() for name in catalogue.ids)
    if [row[0] for row in rows] != list(ids):
        raise ValueError(
            f"{folder / DOC_INFO} does not list the model's documents in order; {_REMEDY}"
        )
    _, listed, *values = map(list, zip(*rows, strict=True))
    blank, named = [""] * len(rows), title_column and catalogue.field(title_column)
    true = list(notes.metadata.get(TITLE) or named or catalogue.field(TITLE) or blank)
    titles = list(catalogue.given_titles or _starts_of_texts(model, listed))
    for row, title in enumerate(listed):
        if title != titles[row] and title != one_line(titles[row], LONGEST_TITLE):  # as typed
            titles[row] = true[row] = title
    trends = dict(zip(header[2:], values, strict=True))
    shown = {TITLE: true} if any(true) else {}
    model._keep_catalogue(titles if any(titles) else None, notes.metadata | trends | shown)
    return list(trends)


def read_rows(folder: Path) -> list[list[str]]:
    """Of doc_info.csv, with its header."""
    try:
        with (folder / DOC_INFO).open(encoding="utf-8-sig", newline="") as file:
            rows = [list(map(from_text_cell, row)) for row in csv.reader(file) if row]
    except (ValueError, csv.Error):
        rows = []
    if len(widths := set(map(len, rows))) != 1 or min(widths) < 2:
        raise ValueError(f"{folder / DOC_INFO} is not a UTF-8 table of ids and titles; {_REMEDY}")
    return rows


def read_summary(folder: Path) -> dict[str, Any]:
    """It always has `notices`, and `report_notices`, which quote nothing."""
    path, lists = folder / SUMMARY, ("notices", "report_notices")
    try:
        summary = json.loads(path.read_bytes()) if path.exists() else {}
        return {**summary, **{name: list(summary.get(name, ())) for name in lists}}
    except (ValueError, TypeError):
        raise ValueError(f"{path} is damaged; delete it for a report without notices") from None


def _starts_of_texts(model: PredictionMixin, titles: list[str]) -> list[str]:
    """A model of format 1 cannot tell. Such a title was cut short, or has all of the words."""
    corpus = model._fitted.corpus
    if corpus.tokenizer is None or corpus.tokenizer.split == "lists":
        return titles if corpus.tokenizer else [""] * len(titles)
    is_whole = model._read(titles).counts.sum(axis=1) >= corpus.counts.sum(axis=1)
    pairs = zip(titles, is_whole, strict=True)
    return [title if whole or title.endswith("…") else "" for title, whole in pairs]
