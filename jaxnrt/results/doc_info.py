"""doc_info.csv: the documents' titles, which the user may type, and their trend columns."""

import csv
from pathlib import Path

from jaxnrt.corpus.bibliography import TITLE
from jaxnrt.models.fitted import Fitted
from jaxnrt.results.csv_files import write_csv
from jaxnrt.results.files import DOC_INFO
from jaxnrt.utils.text import LONGEST_TITLE, as_text_cell, from_text_cell, one_line, plain_title

_SHORTEST_CUT = 160
_REMEDY = "restore it as the fit wrote it, or delete it for a report without trends"


def _listed_titles(fitted: Fitted) -> list[str]:
    titles = fitted.catalogue().given_titles or [""] * len(fitted.corpus)
    return [one_line(plain_title(title), LONGEST_TITLE) for title in titles]


def _stands_for(listed: str, title: str) -> bool:
    """An earlier release left the tags in, and cut a title sooner."""
    if listed == title:
        return True
    forms = [one_line(form, LONGEST_TITLE) for form in (title, plain_title(title))]
    is_cut = listed.endswith("…") and len(listed) >= _SHORTEST_CUT
    return any(form.startswith(listed[:-1]) if is_cut else form == listed for form in forms)


def write_doc_info(fitted: Fitted, trends: list[str], path: Path) -> None:
    header = ["id", "title", *(as_text_cell(one_line(name)) for name in trends)]
    metadata = fitted.catalogue().metadata
    values = ([one_line(text, LONGEST_TITLE) for text in metadata[name]] for name in trends)
    rows = zip(fitted.corpus.ids, _listed_titles(fitted), *values, strict=True)
    write_csv(path, header, (list(map(as_text_cell, row)) for row in rows))


def lists_others(folder: Path, fitted: Fitted) -> bool:
    """Whether the folder's file has a document, by id and title, that `fitted` lacks."""
    titles = fitted.catalogue().given_titles or [""] * len(fitted.corpus)
    own, rows = dict(zip(_listed_ids(fitted), titles, strict=True)), _read_rows(folder)[1:]
    return not all(name in own and _stands_for(title, own[name]) for name, title, *_ in rows)


def take_up_doc_info(folder: Path, fitted: Fitted, title_column: str | None) -> list[str]:
    """Give the model the titles and columns of doc_info.csv, and return the names of the latter.

    Its column "title" gets the true titles, and never the start of a text, which may be private.
    """
    catalogue, notes = fitted.catalogue(), fitted.notes
    if not (folder / DOC_INFO).exists():
        return []
    header, *rows = _read_rows(folder)
    if [row[0] for row in rows] != _listed_ids(fitted):
        raise ValueError(
            f"{folder / DOC_INFO} does not list the model's documents in order; {_REMEDY}"
        )
    _, listed, *values = map(list, zip(*rows, strict=True))
    blank, named = [""] * len(rows), title_column and catalogue.field(title_column)
    true = list(notes.metadata.get(TITLE) or named or catalogue.field(TITLE) or blank)
    titles = list(catalogue.given_titles or _starts_of_texts(fitted, listed))
    for row, title in enumerate(listed):
        if not _stands_for(title, titles[row]):  # as typed
            titles[row] = true[row] = title
    trends = dict(zip(header[2:], values, strict=True))
    shown = {TITLE: true} if any(true) else {}
    fitted.keep_catalogue(titles if any(titles) else None, notes.metadata | trends | shown)
    return list(trends)


def _read_rows(folder: Path) -> list[list[str]]:
    """Of doc_info.csv, with its header."""
    try:
        with (folder / DOC_INFO).open(encoding="utf-8-sig", newline="") as file:
            rows = [list(map(from_text_cell, row)) for row in csv.reader(file) if row]
    except (ValueError, csv.Error):
        rows = []
    if len(widths := set(map(len, rows))) != 1 or min(widths) < 2:
        raise ValueError(f"{folder / DOC_INFO} is not a UTF-8 table of ids and titles; {_REMEDY}")
    return rows


def _listed_ids(fitted: Fitted) -> list[str]:
    return [name.encode("utf-8", "backslashreplace").decode() for name in fitted.corpus.ids]


def _starts_of_texts(fitted: Fitted, titles: list[str]) -> list[str]:
    """A model of format 1 cannot tell. Such a title was cut short, or has all of the words."""
    corpus = fitted.corpus
    if corpus.tokenizer is None or corpus.tokenizer.split == "lists":
        return titles if corpus.tokenizer else [""] * len(titles)
    is_whole = fitted.count(titles).counts.sum(axis=1) >= corpus.counts.sum(axis=1)
    pairs = zip(titles, is_whole, strict=True)
    return [title if whole or title.endswith("…") else "" for title, whole in pairs]
