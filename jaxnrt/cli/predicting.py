"""The command that predicts themes, topics and links."""

import sys
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jaxnrt.cli.options import Quiet, TableOptions
from jaxnrt.cli.results import Overwrite, Result, heed_edits, model_file
from jaxnrt.cli.terminal import collecting_warnings, say, say_what_was_read, show

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from jaxnrt.models.prediction import PredictionMixin
    from jaxnrt.report.predictions import Sources

DOCUMENTS_IN_PREVIEW = 3


def predict(
    result: Result,
    new: Annotated[
        list[Path] | None,
        Argument(
            help="Files of new documents, read with the fit's columns and format. Without any, "
            "find the fitted ones' missing links."
        ),
    ] = None,
    *,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write CSV files here, and print only a sample.")
    ] = None,
    top: Annotated[int, Option(min=1, help="The links to suggest for each document.")] = 10,
    quiet: Quiet = False,
    overwrite: Overwrite = False,
    reading: TableOptions,
) -> None:
    """Give new documents' themes and topics, and suggest links."""
    from jaxnrt.models.prediction import is_blank, on_blank
    from jaxnrt.predict.progress import with_progress
    from jaxnrt.report import files, predictions
    from jaxnrt.report.claiming import claiming
    from jaxnrt.report.csv_files import write_doc_topics
    from jaxnrt.report.record import recording

    if not new and reading != TableOptions():
        raise ValueError("--links and the options for columns describe NEW; give that file too")
    model = _open(result, reading.encoding)
    grouping = model._annotations.grouping
    if new:
        sources, counts, linked_to = _read_new(new, reading, model)
        own_topics = sources.proportions
        rankings = model._rank_new(counts, own_topics, linked_to, top)
        names = [
            files.NEW_DOC_TOPICS,
            *[files.NEW_DOC_THEMES] * bool(grouping),
            files.SUGGESTED_LINKS,
        ]
    else:
        (rows, ids), memberships = model._known(None), grouping.memberships if grouping else None
        counts, own_topics = model._fitted.corpus.counts, model._fitted.chain.doc_topics
        is_left_out = is_blank(counts, model._fitted.corpus.links)
        say(*on_blank(ids, is_left_out))
        sources = predictions.Sources(
            ids, model._catalogue().titles(), model.doc_topics_, memberships, is_left_out
        )
        rankings, names = model._rank_known(rows, top), [files.SUGGESTED_LINKS]
    # Lines that scroll past show the progress themselves, and a bar would break them.
    has_bar = not quiet and (out is not None or not sys.stdout.isatty())
    rankings = with_progress(rankings, len(sources.ids), "ranking", has_bar)
    suggestions = model._explainer().explain(rankings, counts, own_topics)
    if out:
        inputs = [model_file(result), *(new or ()), reading.links, reading.vocabulary]
        outdated = [files.NEW_DOC_THEMES] * bool(new)
        with claiming(out, names, inputs, overwrite, outdated), recording(out, outdated) as writing:
            preview = list(islice(suggestions, DOCUMENTS_IN_PREVIEW))
            everything = chain(preview, suggestions)
            predictions.write_suggested_links(
                model, sources, everything, writing.stage / files.SUGGESTED_LINKS
            )
            if new:
                write_doc_topics(
                    sources.ids, sources.proportions, writing.stage / files.NEW_DOC_TOPICS
                )
            if new and grouping:
                predictions.write_new_themes(
                    grouping, sources, writing.stage / files.NEW_DOC_THEMES
                )
        say(*writing.notices)
        suggestions = iter(preview)
    for text in predictions.prediction_texts(model, sources, suggestions):
        if not show(text):
            break
    if out:
        say(f"In {out}, for every document: {', '.join(names)}.")


def _open(result: Path, encoding: str) -> "PredictionMixin":
    from jaxnrt.models.predictor import open_predictor
    from jaxnrt.report.reopening import take_up_doc_info

    model = open_predictor(model_file(result))
    notes = model._annotations
    heed_edits(result, notes, model._default_topic_names(), encoding)
    with suppress(ValueError, OSError):  # titles are no reason to refuse; `report` tells the fault
        take_up_doc_info(result, model, None)
    return model


def _read_new(
    paths: list[Path], reading: TableOptions, model: "PredictionMixin"
) -> tuple["Sources", "csr_array", "csr_array | None"]:
    """The documents, their counts of the model's words, and their links to known documents."""
    from jaxnrt.models.prediction import is_blank, on_blank
    from jaxnrt.readers.new_documents import read_new_documents
    from jaxnrt.report.predictions import Sources
    from jaxnrt.utils.text import unescaped
    from jaxnrt.utils.wording import counted

    with collecting_warnings():  # the notices repeat them
        documents = read_new_documents(paths, model._fitted.corpus, **reading.for_reading())
    new, linked_to = model._read(documents.texts, documents.ids), documents.linked_to
    notices = list(documents.notices)
    if unknown := int(new.unknown.sum()):
        total = unknown + int(new.counts.sum())
        notices.append(f"{unknown:,} of {counted(total, 'word')} ignored as unknown to the model")
    is_left_out = is_blank(new.counts, linked_to)
    notices += on_blank(new.ids, is_left_out)
    num_links = 0 if linked_to is None else linked_to.nnz
    sizes = f"{counted(len(new.ids), 'new document')}, {counted(num_links, 'link')} to known ones"
    say_what_was_read(sizes, tuple(notices))
    proportions = model._proportions(new.counts, linked_to)
    memberships = model._new_memberships(new.counts, proportions, linked_to)
    titles = list(map(unescaped, documents.titles or documents.ids))
    return (
        Sources(documents.ids, titles, proportions, memberships, is_left_out),
        new.counts,
        linked_to,
    )
