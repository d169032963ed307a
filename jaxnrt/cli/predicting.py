"""The command that predicts themes, topics and links. It needs neither pandas nor sklearn."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from jaxnrt.cli.listing import heed_edits, model_file
from jaxnrt.cli.options import TableOptions
from jaxnrt.cli.terminal import collecting_warnings, say, say_what_was_read, show
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.predictor import Predictor, RankBy, Sources, is_blank, on_blank, with_progress
from jaxnrt.predict.explanations import Suggestion
from jaxnrt.readers.new_documents import read_new_documents
from jaxnrt.results.csv_files import write_doc_topics, write_new_themes, write_suggested_links
from jaxnrt.results.doc_info import take_up_doc_info
from jaxnrt.results.files import NEW_DOC_THEMES, NEW_DOC_TOPICS, SUGGESTED_LINKS
from jaxnrt.results.record import recording
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.text import one_line, plain_title, printable
from jaxnrt.utils.wording import counted

DOCUMENTS_IN_PREVIEW, LONGEST_TITLE_SHOWN = 3, 90
MOST_TOPICS, WORDS_OF_A_TOPIC, SMALLEST_SHARE = 3, 6, 0.05


def predict(
    result: Path,
    new: list[Path] | None,
    out: Path | None,
    top: int,
    rank_by: RankBy,
    quiet: bool,
    overwrite: bool,
    reading: TableOptions,
) -> None:
    if not new and reading != TableOptions():
        raise ValueError("--links and the options for columns describe NEW; give that file too")
    fitted = Fitted.load(model_file(result))
    heed_edits(result, fitted.notes, fitted.default_topic_names())
    with suppress(ValueError, OSError):  # titles are no reason to refuse; `report` tells the fault
        take_up_doc_info(result, fitted, None)
    predictor, grouping, names = Predictor(fitted), fitted.notes.grouping, [SUGGESTED_LINKS]
    if new:
        sources, titles = _read_new(new, reading, predictor)
        names[:0] = [NEW_DOC_TOPICS, NEW_DOC_THEMES] if grouping else [NEW_DOC_TOPICS]
    else:
        sources, titles = predictor.known_sources(), fitted.catalogue().titles()
        say(*on_blank(sources.ids, sources.is_blank))
    ids, memberships = sources.ids, predictor.memberships(grouping, sources) if grouping else None
    # Lines that scroll past show the progress themselves, and a bar would break them.
    has_bar = not quiet and (out is not None or not sys.stdout.isatty())
    rankings = with_progress(predictor.rank(sources, top, rank_by), len(ids), "ranking", has_bar)
    suggestions = predictor.explain(sources, rankings)
    if out:
        from jaxnrt.results.lock import claiming  # its library is slow to import

        inputs = [model_file(result), *(new or ()), reading.links, reading.vocabulary]
        outdated = [NEW_DOC_THEMES] if new else []
        with claiming(out, names, inputs, overwrite, outdated), recording(out, outdated) as writing:
            stage, preview = writing.stage, list(islice(suggestions, DOCUMENTS_IN_PREVIEW))
            everything = chain(preview, suggestions)
            write_suggested_links(fitted, ids, titles, everything, stage / SUGGESTED_LINKS)
            if new:
                write_doc_topics(ids, sources.proportions, stage / NEW_DOC_TOPICS)
            if new and grouping:
                write_new_themes(grouping, ids, titles, memberships, stage / NEW_DOC_THEMES)
        say(*writing.notices)
        suggestions = iter(preview)
    for text in _texts(predictor, sources, titles, memberships, suggestions):
        if not show(text):
            break
    if rank_by == "specificity":
        say("Links show their probability, and are ordered by how specific they are to the text.")
    if out:
        say(f"In {out}, for every document: {', '.join(names)}.")


def _read_new(
    paths: list[Path], reading: TableOptions, predictor: Predictor
) -> tuple[Sources, list[str]]:
    """The documents and their titles."""
    with collecting_warnings():  # the notices repeat them
        documents = read_new_documents(paths, predictor.fitted.corpus, **reading.for_reading())
    new, linked = predictor.fitted.count(documents.texts, documents.ids), documents.linked_to
    notices = list(documents.notices)
    if unknown := int(new.unknown.sum()):
        total = unknown + int(new.counts.sum())
        notices.append(f"{unknown:,} of {counted(total, 'word')} ignored as unknown to the model")
    notices += on_blank(new.ids, is_blank(new.counts, linked))
    num_links = 0 if linked is None else linked.nnz
    sizes = f"{counted(len(new.ids), 'new document')}, {counted(num_links, 'link')} to known ones"
    say_what_was_read(sizes, tuple(notices))
    titles = list(map(plain_title, documents.titles or documents.ids))
    return predictor.new_sources(new, linked), titles


def _texts(
    predictor: Predictor,
    sources: Sources,
    source_titles: Sequence[str],
    memberships: np.ndarray | None,
    suggestions: Iterable[list[Suggestion]],
) -> Iterator[str]:
    """For each document, its theme, largest topics and suggested links, with their shares."""
    fitted, is_left_out = predictor.fitted, sources.is_blank
    titles, names, grouping = (
        fitted.catalogue().titles(),
        fitted.topic_names(),
        fitted.notes.grouping,
    )
    proportions = sources.proportions if sources.rows is None else fitted.doc_topics
    is_told = ~np.isin(np.arange(len(names)), predictor.untold_topics())

    @cache  # it sorts the vocabulary
    def described(topic: int) -> str:
        name = fitted.notes.topic_edits.names.get(topic)
        return name or ", ".join(fitted.words.frequent(topic, WORDS_OF_A_TOPIC))

    for row, links in enumerate(suggestions):
        lines, shares = [_titled(sources.ids[row], source_titles[row])], proportions[row]
        if grouping and memberships is not None:
            theme = int(grouping.labels(own := memberships[row, None])[0])
            if theme >= 0 and theme not in grouping.edits.hidden:
                share = grouping.merged(own)[0, theme]
                lines.append(f"  {share:6.1%}  theme {theme}: {grouping.names[theme]}")
        for place, topic in enumerate(largest(shares * is_told, MOST_TOPICS).tolist()):
            is_large = place == 0 or shares[topic] >= SMALLEST_SHARE
            if is_told[topic] and is_large and not is_left_out[row]:
                lines.append(f"  {shares[topic]:6.1%}  topic {topic}: {described(topic)}")
        for link in links:
            target = _titled(fitted.corpus.ids[link.target], titles[link.target])
            lines.append(f"  {math.exp(link.score):6.1%}  link to {target}")
            reasons = [f"topic {topic} ({names[topic]})" for topic in link.topics[:1]]
            if link.words:
                reasons.append(f"the words {', '.join(link.words)}")
            if reasons:
                lines.append(f"{'':12}both have {' and '.join(reasons)}")
        yield "\n".join(map(printable, lines))


def _titled(name: str, title: str) -> str:
    return f"{name}: {one_line(title, LONGEST_TITLE_SHOWN)}" if title and title != name else name
