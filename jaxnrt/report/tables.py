"""A model's topics as pandas tables, and the figures behind them."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import kl_div

from jaxnrt.metrics.links import links_between, ratio
from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.report.arguments import Model, Names, chosen_catalogue, topic_names
from jaxnrt.themes.features import length_weights
from jaxnrt.themes.placing import sum_by_label
from jaxnrt.themes.topic_words import LEAST_SHARE_ABOUT, relevance
from jaxnrt.themes.trends import Groups, find_groups
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_whole


def topic_table(model: Model, num_words: int = 10, *, names: Names = None) -> pd.DataFrame:
    """Each topic's `name`, `share`, `stability`, frequent `words` and `distinctive_words`."""
    fitted = fitted_of(model)
    columns = {
        "name": topic_names(fitted, names),
        "share": fitted.chain.shares,
        "stability": fitted.matching.stability,
        "words": fitted.top_words(num_words),
        "distinctive_words": distinctive_words(fitted, num_words),
    }
    table = pd.DataFrame(columns, pd.RangeIndex(fitted.chain.num_topics, name="topic"))
    return table.drop(index=list(fitted.notes.topic_edits.hidden))


def distinctive_words(fitted: Fitted, num_words: int) -> list[list[str]]:
    """Words of the vocabulary that are common in a topic and rare outside it."""
    overall = fitted.chain.shares @ fitted.chain.topics
    return [
        [fitted.corpus.vocabulary[word] for word in largest(scores, num_words) if scores[word] > 0]
        for scores in (relevance(topic, overall) for topic in fitted.chain.topics)
    ]


def document_table(model: Model) -> pd.DataFrame:
    """`doc_topics_` by `id`, with the columns `topic_0`, `topic_1` and so on."""
    fitted = fitted_of(model)
    ids = pd.Index(fitted.corpus.ids, object, name="id")
    return pd.DataFrame(fitted.doc_topics, ids, _topic_columns(fitted), copy=True)


def typical_documents(model: Model, top: int = 10, *, titles: Any = None) -> pd.DataFrame:
    """The documents that each topic fills most, as `topic`, `rank`, `id`, `title` and `share`.

    The share is of the document's own words. One under the median length counts for less.
    """
    fitted = fitted_of(model)
    check_whole("top", top, 1)
    shown, by_topic = chosen_catalogue(fitted, titles).titles(), typical_rows(fitted, top)
    rows = np.concatenate(by_topic)
    topics = np.repeat(np.arange(fitted.chain.num_topics), list(map(len, by_topic)))
    columns = {
        "topic": topics,
        "rank": np.concatenate([np.arange(len(best)) + 1 for best in by_topic]),
        "id": pd.Series([fitted.corpus.ids[row] for row in rows], dtype=object),
        "title": pd.Series([shown[row] for row in rows], dtype=object),
        "share": fitted.chain.doc_topics[rows, topics],
    }
    return pd.DataFrame(columns)[np.isin(topics, shown_of(fitted, topics))].reset_index(drop=True)


def trend_table(model: Model, trend: Any) -> pd.DataFrame:
    """For each group, such as a year: its `documents`, and each topic's share of their words.

    `trend` has a number, a date or a category for each document. A period without documents has
    a row, with NaN for the shares.
    """
    fitted = fitted_of(model)
    groups, documents, shares = topic_trend(fitted, trend)
    table = pd.DataFrame(shares, pd.Index(groups.labels, name=groups.name), _topic_columns(fitted))
    table.insert(0, "documents", documents)
    return table


def _topic_columns(fitted: Fitted) -> list[str]:
    return [f"topic_{topic}" for topic in range(fitted.chain.num_topics)]


_BATCH_CELLS = 2**23


def lengths(fitted: Fitted) -> np.ndarray:
    return np.asarray(fitted.corpus.counts.sum(axis=1), np.float64)


def focus(fitted: Fitted) -> np.ndarray:
    """For each topic, the mean share that it has of the documents in which its words occur."""
    shares, sizes = fitted.chain.doc_topics, lengths(fitted)
    held = np.maximum(sizes @ shares, np.finfo(float).tiny)
    return np.asarray(np.einsum("d,dk,dk->k", sizes, shares, shares) / held)


def clearest_first(fitted: Fitted) -> np.ndarray:
    """The topics by share times the square of their focus beyond that of an even spread.

    The largest ones are often common wording, a little of every document and the subject of none.
    """
    shares = fitted.chain.shares
    clarity = shares * np.maximum(focus(fitted) - shares, 0) ** 2
    return shown_of(fitted, np.argsort(-clarity, kind="stable"))


def shown_of(fitted: Fitted, topics: np.ndarray) -> np.ndarray:
    """Those that the user has not hidden."""
    return np.asarray(topics[~np.isin(topics, list(fitted.notes.topic_edits.hidden))])


def topic_trend(fitted: Fitted, trend: Any) -> tuple[Groups, np.ndarray, np.ndarray]:
    """The groups, their numbers of documents with words, and each topic's share of those words.

    Nothing is smoothed, which would date a topic back to the papers that it cites.
    """
    sizes = lengths(fitted)
    groups = find_groups(*fitted.catalogue().one_column(trend, "trend"), sizes > 0)
    tokens = sum_by_label(fitted.chain.doc_topics, sizes, groups.codes, len(groups.labels))
    documents = np.bincount(groups.codes[groups.codes >= 0], minlength=len(groups.labels))
    return groups, documents, ratio(tokens, tokens.sum(axis=1, keepdims=True))


def documents_about(fitted: Fitted, groups: Groups) -> np.ndarray:
    """Groups by topics. Every document has a trace of every topic, which does not count."""
    is_about = fitted.chain.doc_topics >= LEAST_SHARE_ABOUT - 0.005  # as rounded to a whole percent
    is_about &= (lengths(fitted) > 0)[:, None]
    by_group = [is_about[groups.codes == group].sum(axis=0) for group in range(len(groups.labels))]
    return np.array(by_group)


def typical_rows(fitted: Fitted, top: int) -> list[np.ndarray]:
    """For each topic, the documents that it fills most, best first.

    A short document counts for less, and empty ones are left out.
    """
    shares, weights = fitted.chain.doc_topics, length_weights(lengths(fitted))
    step = max(_BATCH_CELLS // fitted.chain.num_topics, 1)
    candidates = []
    for first in range(0, len(shares), step):
        batch = slice(first, first + step)
        scores = np.multiply(shares[batch].T, -weights[batch], order="C")
        most = min(top, scores.shape[1])
        candidates.append(first + np.argpartition(scores, most - 1, axis=1)[:, :most])
    chosen = []
    for topic, rows in enumerate(np.sort(np.hstack(candidates), axis=1)):
        scores = shares[rows, topic] * weights[rows]
        order = np.argsort(-scores, kind="stable")[:top]
        chosen.append(rows[order[scores[order] > 0]])
    return chosen


DEEPEST_SHADE = 3  # 8 times chance, or an eighth
_FEWEST_LINKS, _LEAST_LIFT, _LEAST_DEVIANCE = 2, 1.2, 4


class Ties(NamedTuple):
    """`model.topic_links()` as tables of sources by targets."""

    links: np.ndarray
    expected: np.ndarray
    # What one link typically adds to a pair. It is below 1 because documents mix topics.
    unit: np.ndarray

    @classmethod
    def of(cls, fitted: Fitted) -> Self:
        links, expected = links_between(fitted.chain.doc_topics, fitted.corpus.directed_links)
        held = focus(fitted)
        return cls(links, expected, np.maximum(np.outer(held, held), 1e-12))

    def shades(self) -> np.ndarray:
        """Log2 of the lift. One more link on both sides keeps pairs with few links pale."""
        ratio = (self.links + self.unit) / (self.expected + self.unit)
        return np.asarray(np.clip(np.log2(ratio), -DEEPEST_SHADE, DEEPEST_SHADE))

    def surprises(self) -> np.ndarray:
        """The Poisson deviance of pairs of different topics that are well above chance, else 0."""
        deviance = 2 * kl_div(self.links, self.expected)
        fewest = np.maximum(_FEWEST_LINKS * self.unit, _LEAST_LIFT * self.expected)
        stands_out = (self.links >= fewest) & (deviance >= _LEAST_DEVIANCE * self.unit)
        np.fill_diagonal(stands_out, False)
        return np.where(stands_out, deviance, 0)

    def side_by_side(self, topics: np.ndarray) -> np.ndarray:
        """`topics` in an order that puts together those that link to each other."""
        from scipy.cluster.hierarchy import leaves_list, linkage  # only plots need it

        if len(topics) < 3:
            return topics
        shades = self.shades()[np.ix_(topics, topics)]
        distances = 2 * DEEPEST_SHADE - (shades + shades.T)[np.triu_indices(len(topics), 1)]
        order = leaves_list(linkage(distances, "average", optimal_ordering=True))
        return np.asarray(topics[order])
