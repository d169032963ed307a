"""The folder of results that the command line writes."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from jaxnrt.corpus import Corpus
from jaxnrt.models.archive import replacing
from jaxnrt.models.base import TopicModel
from jaxnrt.report.tables import write_doc_topics, write_topics

FILES = MODEL, TOPICS, DOC_TOPICS, SUMMARY = (
    "model.npz",
    "topics.csv",
    "doc_topics.csv",
    "summary.json",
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


def write_results(folder: Path, model: TopicModel, corpus: Corpus, notices: Iterable[str]) -> None:
    model.save(folder / MODEL)
    write_topics(model, folder / TOPICS)
    write_doc_topics(model.ids_, model.doc_topics_, folder / DOC_TOPICS)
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
    with replacing(folder / SUMMARY) as file:
        file.write(f"{json.dumps(summary, indent=2)}\n".encode())
