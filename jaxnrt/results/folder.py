"""The folder of results that the command line writes."""

import json
from collections.abc import Iterator, Mapping
from filecmp import cmp
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxnrt.corpus.notices import summaries
from jaxnrt.models.fitted import Fitted
from jaxnrt.readers.files import read_text
from jaxnrt.report.arguments import topic_names
from jaxnrt.report.cells import Cells, as_cell, theme_cells, topic_cells
from jaxnrt.report.exports import write_graphml_nodes
from jaxnrt.report.methods import methods_of
from jaxnrt.report.networks import nodes_to_send, write_vosviewer_nodes
from jaxnrt.report.page import write_html
from jaxnrt.results import files
from jaxnrt.results.csv_files import write_csv, write_doc_topics
from jaxnrt.results.doc_info import lists_others, take_up_doc_info, write_doc_info
from jaxnrt.results.edits import apply_edits, encoding_of
from jaxnrt.results.record import read_record, recording
from jaxnrt.themes.grouping import Request
from jaxnrt.themes.placing import BACKGROUND
from jaxnrt.themes.profiles import LEADING, leading_table
from jaxnrt.themes.themes import DATABASE, Statistics, Themes
from jaxnrt.themes.trends import Groups
from jaxnrt.utils.files import replacing
from jaxnrt.utils.wording import counted, examples

READ_BACK = files.MODEL, files.THEMES, files.TOPICS, files.DOC_INFO
UPDATED = "added by an update, with no new fit"  # in the notices of every release
MOST_NODES, MOST_EDGES = 100_000, 1_000_000  # their files take 100 MB or more
_OF_THEME_TOPICS = ["theme", "name", "topic", "topic_name"]


def write_results(
    folder: Path, fitted: Fitted, notices: list[str], trends: list[str], title_column: str | None
) -> list[str]:
    """Of a new fit. `trends` names columns of the model's metadata. It gives notices."""
    with recording(folder, [*files.REDRAWN, *files.PREDICTIONS]) as writing:
        try:
            said = _draw(writing.stage, fitted, trends, summaries(notices))
        except Exception as error:  # whatever it is, the fit must be saved
            for name in files.REDRAWN:
                (writing.stage / name).unlink(missing_ok=True)
            said = [
                f"warning: the fit is saved, but its report failed ({type(error).__name__}: "
                f"{error}); try again with `jaxnrt report {folder}`"
            ]
        history = {"notices": notices, "report_notices": summaries(notices)}
        _write_fit(writing.stage, fitted, trends, {"title_column": title_column} | history)
        if _has_our_model(folder):
            writing.keeps_all = _is_more_than_an_earlier_fit(folder, fitted)
    return writing.notices + said


def write_updated(
    folder: Path, fitted: Fitted, trends: list[str], history: dict[str, Any], in_place: bool
) -> list[str]:
    """`history` has the title column and the notices, as in summary.json."""
    outdated = *files.PREDICTIONS, files.GRAPHML, files.VOSVIEWER
    with recording(folder, outdated, READ_BACK if in_place else ()) as writing:
        undated = _draw(writing.stage, fitted, trends, history["report_notices"])
        _write_fit(writing.stage, fitted, trends, history)
        if not in_place and _has_our_model(folder):
            writing.keeps_all = not cmp(folder / files.MODEL, writing.stage / files.MODEL, False)
    return undated + writing.notices


def write_report(
    folder: Path,
    fitted: Fitted,
    encoding: str = "utf-8",
    number: int | None = None,
    seeds: Mapping[str, list[str]] | None = None,
) -> list[str]:
    """The page and the tables of themes, from the folder's own files; and notices of its edits.

    A `number` or `seeds` regroup the documents. The model is saved again if its themes change.
    """
    notes, default_names = fitted.notes, fitted.default_topic_names()
    saved, summary = json.dumps(notes.describe()), read_summary(folder)
    trends = take_up_doc_info(folder, fitted, summary.get("title_column"))
    notices = apply_edits(folder, notes, default_names, encoding)
    outdated, taken_up = [], set(READ_BACK)
    if (asked := fitted.request(number or "auto", seeds)) != (notes.chosen or fitted.request()):
        notices += _regroup(fitted, asked)
        outdated.append(files.NEW_DOC_THEMES)
        taken_up.remove(files.THEMES)
    with recording(folder, outdated, taken_up) as writing:
        notices += _draw(writing.stage, fitted, trends, summary["report_notices"])
        if json.dumps(notes.describe()) != saved:
            fitted.save(writing.stage / files.MODEL)
        # Other commands read it as UTF-8.
        if (path := folder / files.TOPICS).exists() and encoding_of(path, encoding) != "utf-8":
            (writing.stage / files.TOPICS).write_bytes(read_text(path, encoding).encode())
    return notices + writing.notices


def _write_fit(folder: Path, fitted: Fitted, trends: list[str], history: dict[str, Any]) -> None:
    _write_cells(folder / files.TOPICS, topic_cells(fitted))
    fitted.save(folder / files.MODEL)
    write_doc_topics(fitted.corpus.ids, fitted.doc_topics, folder / files.DOC_TOPICS)
    write_doc_info(fitted, trends, folder / files.DOC_INFO)
    _write_summary(folder / files.SUMMARY, fitted, history)


def _draw(folder: Path, fitted: Fitted, trends: list[str], notices: list[str]) -> list[str]:
    """It gives the notices of documents that are in no trend, and of files that are left out."""
    themes = fitted.themes()
    columns = {name: themes.statistics.catalogue.metadata[name] for name in trends}
    groups = themes.statistics.groups(columns, "trend")
    _write_theme_tables(folder, themes, topic_names(fitted), groups)
    said = _write_networks(folder, fitted, themes)
    with replacing(folder / files.METHODS) as file:
        file.write(str(methods_of(fitted, themes.statistics, groups)).encode())
    write_html(fitted, folder / files.REPORT, trend=columns, notices=notices, themes=themes)
    return [notice for one in groups for notice in one.notices] + said


def _write_networks(folder: Path, fitted: Fitted, themes: Themes) -> list[str]:
    if len(fitted.corpus) > MOST_NODES or fitted.corpus.num_links > MOST_EDGES:
        return ["The network is too large to write unasked; see report.write_graphml in Python."]
    own, nodes = nodes_to_send(fitted, themes)
    write_graphml_nodes(fitted, topic_names(fitted), nodes, folder / files.GRAPHML)
    write_vosviewer_nodes(own, nodes, folder / files.VOSVIEWER)
    return []


def _has_our_model(folder: Path) -> bool:
    return files.MODEL in read_record(folder) and (folder / files.MODEL).exists()


def _is_more_than_an_earlier_fit(folder: Path, fitted: Fitted) -> bool:
    """It was updated, or has other documents, or nobody can tell."""
    try:
        notices = read_summary(folder)["notices"]
        return any(UPDATED in str(notice) for notice in notices) or lists_others(folder, fitted)
    except (OSError, ValueError):
        return True


def _regroup(fitted: Fitted, asked: Request) -> list[str]:
    notes = fitted.notes
    earlier, earlier_request, is_new = notes.grouping, notes.chosen, asked not in notes.groupings
    grouping = fitted.themes(asked.number, dict(asked.seeds)).statistics.grouping
    notes.chosen = asked
    if earlier is None or earlier_request is None or earlier is grouping or not earlier.edits:
        return []
    left, notices = grouping.take_edits(earlier, asked.seeds) if is_new else {}, []
    if is_new and earlier.edits.names:
        unmatched = f", but none matches {examples(left.values(), 25)}" if left else ""
        taken = counted(len(grouping.edits.names), "name")
        notices.append(f"{taken} went to themes of much the same documents{unmatched}.")
    flags = earlier_request.flags(asked)
    notices.append(f"Your edits of the earlier themes are kept: {flags} brings them back.")
    if strays := int((earlier.is_hidden & ~grouping.is_hidden).sum()):
        notices.append(f"The report still leaves out {counted(strays, 'document')} hidden there.")
    if further := int((grouping.is_hidden & ~earlier.is_hidden).sum()):
        notices.append(
            f"Themes of mostly hidden documents are hidden, and with them {further:,} more. To "
            f"show one, clear its `hidden` cell in {files.THEMES}."
        )
    return notices


def read_summary(folder: Path) -> dict[str, Any]:
    """It always has `notices`, and `report_notices`, which quote nothing."""
    path, lists = folder / files.SUMMARY, ("notices", "report_notices")
    try:
        summary = json.loads(path.read_bytes()) if path.exists() else {}
        return {**summary, **{name: list(summary.get(name, ())) for name in lists}}
    except (ValueError, TypeError):
        raise ValueError(f"{path} is damaged; delete it for a report without notices") from None


def _write_summary(path: Path, fitted: Fitted, history: dict[str, Any]) -> None:
    corpus = fitted.corpus
    summary = {
        "model": fitted.kind,
        "num_documents": corpus.num_documents,
        "num_words": corpus.num_words,
        "num_tokens": corpus.num_tokens,
        "num_links": corpus.num_links,
        "num_topics": fitted.chain.num_topics,
        "num_topics_by_chain": [chain.num_topics for chain in fitted.chains],
        # Through pandas, which writes NaN as null.
        "diagnostics": json.loads(fitted.diagnostics().to_json(orient="index")),
        "hyperparameters": fitted.hyperparameters,
        "tuning": fitted.tuning,
        "options": fitted.options,
        **history,
    }
    with replacing(path) as file:
        file.write(f"{json.dumps(summary, indent=2)}\n".encode())


def _write_cells(path: Path, cells: Cells) -> None:
    write_csv(path, cells[0], cells[1:])


def _write_theme_tables(
    folder: Path, themes: Themes, names: list[str], groups: list[Groups]
) -> None:
    """`names` are the topics'. A table with nothing to hold still gets its header."""
    own = themes.statistics
    _write_cells(folder / files.THEMES, theme_cells(own))
    orders = "typical", "cited", *{DATABASE} & own.citation_counts().keys()
    leading = (themes.documents(by=order).assign(order=order) for order in orders)
    flows = own.flow_table(groups)
    tables = {
        files.DOC_THEMES: _doc_themes(own),
        files.THEME_TOPICS: pd.DataFrame(_theme_topics(own, names), columns=_OF_THEME_TOPICS),
        files.THEME_DOCUMENTS: pd.concat(leading),
        files.THEME_PROFILES: themes.profiles().reset_index(),
        **{name: leading_table(own, kind, LEADING) for kind, name in files.LEADING.items()},
        files.THEME_TRENDS: own.trend_table(groups),
        files.THEME_FLOWS: flows if own.corpus.num_links else flows[:0],
        files.BRIDGES: themes.bridges(),
    }
    for name, table in tables.items():
        rows = ([*map(as_cell, row)] for row in table.itertuples(index=False, name=None))
        write_csv(folder / name, list(table), rows)


def _theme_topics(themes: Statistics, names: list[str]) -> Iterator[tuple[object, ...]]:
    subthemes = themes.subthemes()
    for theme in themes.grouping.shown:
        name = themes.grouping.names[theme]
        yield from ((theme, name, topic, names[topic]) for topic in subthemes[theme])
    yield from (("", "general wording", topic, names[topic]) for topic in subthemes[BACKGROUND])


def _doc_themes(themes: Statistics) -> pd.DataFrame:
    """Every document keeps its row, and a hidden theme its number."""
    labels, shares, catalogue = themes.labels, themes.grouping.doc_themes(), themes.catalogue
    names = themes.grouping.names_by_label()
    texts = {
        "id": catalogue.ids,
        "theme": labels.tolist(),
        "name": [names[label] for label in labels.tolist()],
        "title": catalogue.titles(),
        **catalogue.bylines(),
    }
    columns = {name: pd.Series(column, dtype=object) for name, column in texts.items()}
    kept = np.unique(themes.grouping.owners)
    numbers = {f"theme_{theme}": shares[:, theme] for theme in kept}
    return pd.DataFrame(columns | themes.citation_counts() | numbers)
