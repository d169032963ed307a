"""The folder of results that the command line writes."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from jaxnrt.corpus import Corpus
from jaxnrt.models.archive import remove_unfinished, replacing, replacing_together
from jaxnrt.models.base import TopicModel
from jaxnrt.report.page import write_html
from jaxnrt.report.reopening import read_doc_info, read_names, read_notices
from jaxnrt.report.tables import write_doc_info, write_doc_topics, write_topics

FILES = MODEL, TOPICS, DOC_TOPICS, DOC_INFO, SUMMARY, REPORT = (
    "model.npz",
    "topics.csv",
    "doc_topics.csv",
    "doc_info.csv",
    "summary.json",
    "report.html",
)
CHECKPOINT = "checkpoint.npz"
NEW_DOC_TOPICS, SUGGESTED_LINKS = "new_doc_topics.csv", "suggested_links.csv"


def make_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path | None]) -> None:
    """Find out before a long fit, not after it, that its results cannot be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise OSError(f"cannot write into {folder} ({reason}); choose another --out") from None
    taken = {path.resolve() for path in inputs if path}
    for path in (folder / name for name in names):
        if path.is_dir() or path.resolve() in taken:
            kind = "a folder" if path.is_dir() else "an input file"
            raise ValueError(f"{path} is {kind}, and results go there; choose another --out")


def write_results(
    folder: Path,
    model: TopicModel,
    corpus: Corpus,
    notices: Iterable[str],
    trend: pd.Series | None = None,
) -> None:
    """All but the report, which is drawn afterwards so that it cannot lose the fit."""
    for name in FILES:
        remove_unfinished(folder / name)
    with replacing_together(folder / REPORT):
        model.save(folder / MODEL)
        write_topics(model, folder / TOPICS)
        write_doc_topics(model.ids_, model.doc_topics_, folder / DOC_TOPICS)
        write_doc_info(model.ids_, corpus.titles, trend, folder / DOC_INFO)
        _write_summary(folder / SUMMARY, model, corpus, notices)


def write_report(folder: Path, model: TopicModel, encoding: str = "utf-8") -> None:
    """From the folder's own files. `encoding` is that of topics.csv, which users edit."""
    names = read_names(folder / TOPICS, model.num_topics_, encoding)
    titles, trend = read_doc_info(folder / DOC_INFO, model)
    notices = read_notices(folder / SUMMARY)
    write_html(model, folder / REPORT, titles=titles, trend=trend, names=names, notices=notices)


def _write_summary(path: Path, model: TopicModel, corpus: Corpus, notices: Iterable[str]) -> None:
    summary = {
        "model": model._kind,
        "num_documents": corpus.num_documents,
        "num_words": corpus.num_words,
        "num_tokens": corpus.num_tokens,
        "num_links": corpus.num_links,
        "num_topics": model.num_topics_,
        "num_topics_by_chain": [chain.num_topics_ for chain in model.chains_],
        # Through pandas, which writes NaN as null.
        "diagnostics": json.loads(model.diagnostics().to_json(orient="index")),
        "hyperparameters": model.hyperparameters_,
        "options": model.get_params(),
        "notices": list(notices),
    }
    with replacing(path) as file:
        file.write(f"{json.dumps(summary, indent=2)}\n".encode())
