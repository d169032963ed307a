"""Documents' themes, topics and suggested links as text, a document at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxnrt.models.prediction import PredictionMixin
from jaxnrt.predict.explanations import Suggestion
from jaxnrt.report.csv_files import write_csv
from jaxnrt.themes.grouping import Grouping
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.text import as_text_cell, one_line, printable

MOST_TOPICS, WORDS_OF_A_TOPIC, SMALLEST_SHARE = 3, 6, 0.05
LONGEST_TITLE_SHOWN = 90


class Sources(NamedTuple):
    """The documents that predictions are for."""

    ids: Sequence[str]
    titles: Sequence[str]
    proportions: np.ndarray
    memberships: np.ndarray | None  # of the model's themes, if it has any
    is_blank: np.ndarray  # with no known word and no link


def prediction_texts(
    model: PredictionMixin, sources: Sources, suggestions: Iterable[list[Suggestion]]
) -> Iterator[str]:
    """For each document, its theme, largest topics and suggested links, with their shares."""
    catalogue, names, notes = model._catalogue(), model._topic_names(), model._annotations
    titles, words, edits = catalogue.titles(), model._topic_words(), notes.topic_edits
    is_told = ~np.isin(np.arange(len(names)), model._untold_topics())
    for row, links in enumerate(suggestions):
        lines, shares = [_titled(sources.ids[row], sources.titles[row])], sources.proportions[row]
        if notes.grouping is not None and sources.memberships is not None:
            lines += _theme_lines(notes.grouping, sources.memberships[row, None])
        for place, topic in enumerate(largest(shares * is_told, MOST_TOPICS).tolist()):
            is_large = place == 0 or shares[topic] >= SMALLEST_SHARE
            if is_told[topic] and is_large and not sources.is_blank[row]:
                name = edits.names.get(topic) or ", ".join(words.frequent(topic, WORDS_OF_A_TOPIC))
                lines.append(f"  {shares[topic]:6.1%}  topic {topic}: {name}")
        for link in links:
            target = _titled(catalogue.ids[link.target], titles[link.target])
            lines.append(f"  {math.exp(link.score):6.1%}  link to {target}")
            reasons = [f"topic {topic} ({names[topic]})" for topic in link.topics[:1]]
            reasons += [f"the words {', '.join(link.words)}"] * bool(link.words)
            lines += [f"{'':12}both have {' and '.join(reasons)}"] * bool(reasons)
        yield "\n".join(map(printable, lines))


def _titled(name: str, title: str) -> str:
    return f"{name}: {one_line(title, LONGEST_TITLE_SHOWN)}" if title and title != name else name


def _theme_lines(grouping: Grouping, memberships: np.ndarray) -> list[str]:
    theme = int(grouping.labels(memberships)[0])
    if theme < 0 or theme in grouping.edits.hidden:
        return []
    share = grouping.merged(memberships)[0, theme]
    return [f"  {share:6.1%}  theme {theme}: {grouping.names[theme]}"]


def write_suggested_links(
    model: PredictionMixin, sources: Sources, suggestions: Iterable[list[Suggestion]], path: Path
) -> None:
    catalogue, names = model._catalogue(), model._topic_names()
    titles = catalogue.titles()

    def cells(row: int, rank: int, link: Suggestion) -> list[object]:
        topics = "; ".join(f"{topic}: {names[topic]}" for topic in link.topics)
        texts = sources.titles[row], titles[link.target], topics, "; ".join(link.words)
        source, target = map(as_text_cell, (sources.ids[row], catalogue.ids[link.target]))
        return [source, rank, target, f"{link.score:.5f}", *map(as_text_cell, texts)]

    header = "source rank target score source_title target_title shared_topics shared_words"
    rows = (
        cells(row, rank, link)
        for row, links in enumerate(suggestions)
        for rank, link in enumerate(links, 1)
    )
    write_csv(path, header.split(), rows)


def write_new_themes(grouping: Grouping, sources: Sources, path: Path) -> None:
    """As doc_themes.csv."""
    labels, shares = grouping.labels(sources.memberships), grouping.doc_themes(sources.memberships)
    kept, names = np.unique(grouping.owners), grouping.names_by_label()
    rows = (
        [as_text_cell(name), label, as_text_cell(names[label]), as_text_cell(title)]
        + [f"{share:.7g}" for share in own[kept]]
        for name, title, label, own in zip(sources.ids, sources.titles, labels, shares, strict=True)
    )
    write_csv(path, ["id", "theme", "name", "title", *(f"theme_{theme}" for theme in kept)], rows)
