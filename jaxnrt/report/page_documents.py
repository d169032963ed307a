"""The documents that the page holds: all of them, or as many as keep it small enough to send."""

import base64
import gzip
import json
import re
from itertools import compress, pairwise
from typing import Any

import numpy as np

from jaxnrt.corpus.bibliography import AUTHORS, KEYWORDS, VENUE, YEAR
from jaxnrt.corpus.inputs import has_names
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.models.fitted import Fitted
from jaxnrt.predict.explanations import joining_matrix
from jaxnrt.themes.catalogue import Catalogue
from jaxnrt.themes.features import length_weights
from jaxnrt.themes.layout import Layout
from jaxnrt.themes.themes import Statistics
from jaxnrt.themes.topic_words import LEAST_SHARE_ABOUT
from jaxnrt.themes.trends import Groups
from jaxnrt.utils.arrays import largest, whole_numbers
from jaxnrt.utils.text import LONGEST_AUTHORS, LONGEST_TITLE, one_line, plain_title, printable

MOST_BYTES, MOST_DOCUMENTS = 13_500_000, 100_000
MAP_SCALE, BRIDGES = 1000, 50
# A document's first so many themes and topics, if they have so large a share.
THEMES_HELD, TOPICS_HELD, LEAST_PERCENT = 3, 6, 4
LEADING_WORDS, WORDS_FOR_TITLE = 20, 3
PRIVATE = re.compile(r"\S@|^(?:~?/[^/]+/|[A-Za-z]:[\\/]|\\\\|file:)")  # an address, or a full path


def without_private(catalogue: Catalogue) -> Catalogue:
    """With no address or path, and with authors, a venue and keywords only beside a title."""
    titles = catalogue.given_titles or [""] * len(catalogue.ids)
    numbered = enumerate(catalogue.ids, 1)
    ids = tuple(f"row {at}" if PRIVATE.search(name) else name for at, name in numbered)
    bylines = {
        name: [
            cell if title.strip() and not PRIVATE.search(cell) else ""
            for cell, title in zip(column, titles, strict=True)
        ]
        for name in (AUTHORS, VENUE, KEYWORDS)
        if (column := catalogue.field(name))
    }
    return catalogue._replace(ids=ids, metadata=catalogue.metadata | bylines)


def catalogue_to_send(fitted: Fitted, themes: Statistics) -> Catalogue:
    """A document without a title gets its id and the topics' leading words that it has most of.

    None is in that document alone, so the page tells nothing that is its own.
    """
    corpus, catalogue = themes.corpus, without_private(themes.catalogue)
    titles = list(catalogue.given_titles or [""] * len(corpus))
    rows = [row for row, title in enumerate(titles) if not title.strip()]
    if not rows or not has_names(corpus.vocabulary):
        return catalogue
    terms, joining = fitted.words.terms, joining_matrix(fitted.words.terms)
    counts, is_open = corpus.counts @ joining, np.zeros(len(terms.words), bool)
    for topic in np.flatnonzero(~themes.is_topic_hidden()):
        is_open[largest(terms.joined(fitted.chain.topics[topic]), LEADING_WORDS)] = True
    is_open &= np.bincount(counts.indices, minlength=len(is_open)) > 1
    scores = tfidf(counts[rows], idf(counts))[:, np.flatnonzero(is_open)]
    words = list(compress(terms.words, is_open))
    order = np.lexsort((-scores.data, np.repeat(np.arange(len(rows)), np.diff(scores.indptr))))
    for row, (first, last) in zip(rows, pairwise(scores.indptr.tolist()), strict=True):
        best = scores.indices[order[first : min(first + WORDS_FOR_TITLE, last)]].tolist()
        if best:
            titles[row] = f"{catalogue.ids[row]}: {', '.join(words[word] for word in best)}"
    return catalogue._replace(given_titles=titles)


def packed_documents(
    themes: Statistics, groups: list[Groups], layout: Layout, is_withheld: np.ndarray
) -> str:
    """Columns of JSON, compressed, in base 64."""
    typicality, labels = themes.typicality(), themes.labels
    order = np.lexsort((-typicality, labels))
    order = order[~is_withheld[order]]
    # A document's place in its theme, by typicality or by citations, whichever is better.
    standing = np.minimum(_places(typicality, labels), _places(themes.times_cited, labels))
    in_database = np.nan_to_num(themes.catalogue.database_citations())
    standing = np.minimum(standing, _places(in_database, labels))
    standing[themes.bridges(BRIDGES).rows] = 0
    standing[is_withheld] = np.inf
    most, has_all_authors = MOST_DOCUMENTS, True
    while True:
        rows = order[np.isin(order, np.argsort(standing, kind="stable")[:most])]
        columns = _columns(themes, groups, layout, rows)
        if has_all_authors and len(packed := _packed(columns, True)) <= MOST_BYTES:
            return packed
        # Later authors go before any document does.
        has_all_authors = False
        columns["authors"] = [re.sub("; .*", " et al.", names) for names in columns["authors"]]
        if len(packed := _packed(columns, False)) <= MOST_BYTES:
            return packed
        most = int(0.97 * len(rows) * MOST_BYTES / len(packed))


def _packed(columns: dict[str, Any], has_all_authors: bool) -> str:
    text = json.dumps(columns | {"hasAllAuthors": has_all_authors}, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _places(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """From 0 for the best of each theme to 1. A score of 0 is last."""
    order, sizes = np.lexsort((-scores, labels)), np.bincount(labels + 1)
    places = np.argsort(order) - (sizes.cumsum() - sizes)[labels + 1]
    return np.where(scores > 0, places / sizes[labels + 1], 1)


def _columns(themes: Statistics, groups: list[Groups], layout: Layout, rows: np.ndarray) -> dict:
    links, labels = themes.corpus.directed_links, themes.labels
    held = np.full(len(labels), -1)
    held[rows] = np.arange(len(rows))
    periods = next((one for one in groups if one.is_time), None)
    timeline = next((one for one in groups if one.is_ordered and len(one.labels) > 1), None)
    has_words, bridges = themes.lengths[rows, None] > 0, themes.bridges(BRIDGES)
    counts = themes.catalogue.database_citations()
    x, y = np.nan_to_num(MAP_SCALE * layout.points[rows]).round().astype(int).T
    return {
        **_texts(themes, periods, rows),
        "theme": labels[rows].tolist(),
        "themes": _mixes(
            themes.grouping.doc_themes()[rows] * (labels[rows, None] >= 0), THEMES_HELD
        ),
        "topics": _mixes(themes.doc_topics[rows] * has_words, TOPICS_HELD),
        "weight": (10 * length_weights(themes.lengths)[rows]).round().astype(int).tolist(),
        "period": timeline.codes[rows].tolist() if timeline else [],
        "x": x.tolist(),
        "y": y.tolist(),
        "citedBy": themes.times_cited[rows].tolist(),
        "citedInDatabase": [] if np.isnan(counts).all() else whole_numbers(counts[rows]),
        "numCites": np.bincount(links[:, 0], minlength=len(labels))[rows].tolist(),
        "cites": _steps(held[links], len(rows)),
        "bridges": [
            {"row": int(held[row]), "other": int(other), "own": int(own), "links": int(count)}
            for row, other, own, count in zip(*bridges, strict=True)
            if held[row] >= 0
        ],
    }


def _texts(themes: Statistics, periods: Groups | None, rows: np.ndarray) -> dict[str, list[Any]]:
    catalogue = themes.catalogue

    def shown(texts: list[str] | None, longest: int = LONGEST_TITLE) -> list[str]:
        return [one_line(plain_title(texts[row]), longest) if texts else "" for row in rows]

    ids, all_dois = [printable(catalogue.ids[row]) for row in rows], catalogue.dois()
    titles = shown(catalogue.given_titles)
    dois = (printable(all_dois[row]) for row in rows)
    dates = periods and list(np.where(periods.codes >= 0, np.array(periods.values, object), ""))
    return {
        "id": ids,
        "title": ["" if title == name else title for title, name in zip(titles, ids, strict=True)],
        "authors": shown(catalogue.field(AUTHORS), LONGEST_AUTHORS),
        "year": shown(dates or catalogue.field(YEAR)),
        "venue": shown(catalogue.field(VENUE)),
        # 1 stands for the id.
        "doi": [1 if doi == name else doi for doi, name in zip(dois, ids, strict=True)],
    }


def _mixes(shares: np.ndarray, most: int) -> list[list[int]]:
    """[number, percent, number, percent, ...] for each row, with all that it is about."""
    numbers = np.argsort(-shares, axis=1, kind="stable")[:, : round(1 / LEAST_SHARE_ABOUT)]
    percents = (100 * np.take_along_axis(shares, numbers, axis=1)).round().astype(int)
    is_leading = (np.arange(numbers.shape[1]) < most) & (percents >= LEAST_PERCENT)
    sizes = (is_leading | (percents >= 100 * LEAST_SHARE_ABOUT)).sum(axis=1)
    pairs = np.stack([numbers, percents], axis=2).reshape(len(shares), 2 * numbers.shape[1])
    return [row[: 2 * size] for row, size in zip(pairs.tolist(), sizes.tolist(), strict=True)]


def _steps(links: np.ndarray, size: int) -> list[list[int]]:
    """Each document's targets as steps from one to the next, which compress better."""
    links = links[(links >= 0).all(axis=1)]
    sources, targets = links[np.lexsort(links.T[::-1])].T
    is_first = np.diff(sources, prepend=-1) > 0
    steps = np.where(is_first, targets, np.diff(targets, prepend=0)).tolist()
    starts = np.searchsorted(sources, np.arange(size + 1)).tolist()
    return [steps[first:last] for first, last in pairwise(starts)]
