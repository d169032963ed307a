"""The folder of results that the command line writes."""

import json
from filecmp import cmp
from pathlib import Path
from typing import Any

from jaxnrt.corpus.notices import summaries
from jaxnrt.models.base import TopicModel
from jaxnrt.report import files
from jaxnrt.report.choices import topic_names
from jaxnrt.report.csv_files import write_doc_topics
from jaxnrt.report.edit_files import apply_edits
from jaxnrt.report.page import write_html
from jaxnrt.report.record import read_record, recording
from jaxnrt.report.reopening import read_rows, read_summary, take_up_doc_info
from jaxnrt.report.tables import topic_cells, write_cells, write_doc_info, write_theme_tables
from jaxnrt.utils.files import replacing
from jaxnrt.utils.wording import counted, examples

READ_BACK = files.MODEL, files.THEMES, files.TOPICS, files.DOC_INFO
UPDATED = "added by an update, with no new fit"  # in the notices of every release


def write_results(
    folder: Path, model: TopicModel, notices: list[str], trends: list[str], title_column: str | None
) -> list[str]:
    """Of a new fit. `trends` names columns of the model's metadata. It gives notices."""
    with recording(folder, [*files.REDRAWN, *files.PREDICTIONS]) as writing:
        try:
            said = _draw(writing.stage, model, trends, summaries(notices))
        except Exception as error:  # whatever it is, the fit must be saved
            for name in files.REDRAWN:
                (writing.stage / name).unlink(missing_ok=True)
            said = [
                f"warning: the fit is saved, but its report failed ({type(error).__name__}: "
                f"{error}); try again with `jaxnrt report {folder}`"
            ]
        history = {"notices": notices, "report_notices": summaries(notices)}
        _write_fit(writing.stage, model, trends, {"title_column": title_column} | history)
        if _has_our_model(folder):
            writing.keeps_all = _is_more_than_an_earlier_fit(folder, writing.stage)
    return writing.notices + said


def write_updated(
    folder: Path, model: TopicModel, trends: list[str], history: dict[str, Any], in_place: bool
) -> list[str]:
    """`history` has the title column and the notices, as in summary.json."""
    with recording(folder, files.PREDICTIONS, READ_BACK if in_place else ()) as writing:
        undated = _draw(writing.stage, model, trends, history["report_notices"])
        _write_fit(writing.stage, model, trends, history)
        if not in_place and _has_our_model(folder):
            writing.keeps_all = not cmp(folder / files.MODEL, writing.stage / files.MODEL, False)
    return undated + writing.notices


def write_report(
    folder: Path, model: TopicModel, encoding: str = "utf-8", number: int | None = None
) -> list[str]:
    """The page and the tables of themes, from the folder's own files; and notices of its edits.

    With a `number`, the documents are regrouped. The model is saved again if its themes change.
    """
    notes, default_names = model._annotations, model._default_topic_names()
    saved, summary = json.dumps(notes.describe()), read_summary(folder)
    trends = take_up_doc_info(folder, model, summary.get("title_column"))
    notices = apply_edits(folder, notes, default_names, encoding)
    outdated, taken_up = [], set(READ_BACK)
    if number is not None and number != notes.chosen:
        notices += _regroup(model, number)
        outdated.append(files.NEW_DOC_THEMES)
        taken_up.remove(files.THEMES)
    with recording(folder, outdated, taken_up) as writing:
        notices += _draw(writing.stage, model, trends, summary["report_notices"])
        if json.dumps(notes.describe()) != saved:
            model.save(writing.stage / files.MODEL)
    return notices + writing.notices


def _write_fit(folder: Path, model: TopicModel, trends: list[str], history: dict[str, Any]) -> None:
    catalogue = model._catalogue()
    write_cells(folder / files.TOPICS, topic_cells(model))
    model.save(folder / files.MODEL)
    write_doc_topics(model.ids_, model.doc_topics_, folder / files.DOC_TOPICS)
    columns = {name: catalogue.metadata[name] for name in trends}
    write_doc_info(model.ids_, catalogue.given_titles, columns, folder / files.DOC_INFO)
    _write_summary(folder / files.SUMMARY, model, history)


def _draw(folder: Path, model: TopicModel, trends: list[str], notices: list[str]) -> list[str]:
    """It gives the notices of documents that are in no trend."""
    themes = model.themes()
    columns = {name: themes._catalogue.metadata[name] for name in trends}
    groups = themes._groups(columns, "trend")
    write_theme_tables(folder, themes, topic_names(model), groups)
    write_html(model, folder / files.REPORT, trend=columns, notices=notices, themes=themes)
    return [notice for one in groups for notice in one.notices]


def _has_our_model(folder: Path) -> bool:
    return files.MODEL in read_record(folder) and (folder / files.MODEL).exists()


def _is_more_than_an_earlier_fit(folder: Path, stage: Path) -> bool:
    """It was updated, or has other documents, or nobody can tell."""
    try:
        if any(UPDATED in str(notice) for notice in read_summary(folder)["notices"]):
            return True
        earlier, later = ({(*row[:2],) for row in read_rows(one)} for one in (folder, stage))
    except (OSError, ValueError):
        return True
    return not earlier <= later


def _regroup(model: TopicModel, number: int) -> list[str]:
    notes = model._annotations
    earlier, earlier_number, is_new = notes.grouping, notes.chosen, number not in notes.groupings
    grouping = model.themes(number)._grouping
    notes.chosen = number
    if earlier is None or earlier is grouping or not earlier.edits:
        return []
    left, notices = grouping.take_edits(earlier) if is_new else {}, []
    if is_new and earlier.edits.names:
        unmatched = f", but none matches {examples(left.values(), 25)}" if left else ""
        taken = counted(len(grouping.edits.names), "name")
        notices.append(f"{taken} went to themes of much the same documents{unmatched}.")
    notices.append(
        f"Your edits of the earlier themes are kept: --themes {earlier_number} brings them back."
    )
    if strays := int((earlier.is_hidden & ~grouping.is_hidden).sum()):
        notices.append(f"The report still leaves out {counted(strays, 'document')} hidden there.")
    return notices


def _write_summary(path: Path, model: TopicModel, history: dict[str, Any]) -> None:
    corpus = model._fitted.corpus
    summary = {
        "model": model._kind,
        "num_documents": corpus.num_documents,
        "num_words": corpus.num_words,
        "num_tokens": corpus.num_tokens,
        "num_links": corpus.num_links,
        "num_topics": model.num_topics_,
        "num_topics_by_chain": [len(chain.topics) for chain in model._fitted.chains],
        # Through pandas, which writes NaN as null.
        "diagnostics": json.loads(model.diagnostics().to_json(orient="index")),
        "hyperparameters": model.hyperparameters_,
        "tuning": model.tuning_,
        "options": model._fitted_options,
        **history,
    }
    with replacing(path) as file:
        file.write(f"{json.dumps(summary, indent=2)}\n".encode())
