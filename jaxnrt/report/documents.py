"""What the report needs to know of each document."""

from typing import Any

import numpy as np

from jaxnrt.models.base import TopicModel
from jaxnrt.themes.features import length_weights
from jaxnrt.themes.groups import Groups, find_groups
from jaxnrt.themes.subthemes import topic_tokens
from jaxnrt.themes.topic_words import LEAST_SHARE_ABOUT

_BATCH_CELLS = 2**23


def own_topics(model: TopicModel) -> np.ndarray:
    """Proportions before smoothing, which would date a topic back to the papers that it cites."""
    return model._fitted.chain.doc_topics


def lengths(model: TopicModel) -> np.ndarray:
    return np.asarray(model._fitted.corpus.counts.sum(axis=1), np.float64)


def focus(model: TopicModel) -> np.ndarray:
    """For each topic, the mean share that it has of the documents in which its words occur."""
    shares, sizes = own_topics(model), lengths(model)
    held = np.maximum(sizes @ shares, np.finfo(float).tiny)
    return np.asarray(np.einsum("d,dk,dk->k", sizes, shares, shares) / held)


def clearest_first(model: TopicModel) -> np.ndarray:
    """The topics by share times the square of their focus beyond that of an even spread.

    The largest ones are often common wording, a little of every document and the subject of none.
    """
    shares = model.topic_shares_
    return shown_of(
        model, np.argsort(-shares * np.maximum(focus(model) - shares, 0) ** 2, kind="stable")
    )


def shown_of(model: TopicModel, topics: np.ndarray) -> np.ndarray:
    """Those that the user has not hidden."""
    return np.asarray(topics[~np.isin(topics, list(model._annotations.topic_edits.hidden))])


def topic_trend(model: TopicModel, trend: Any) -> tuple[Groups, np.ndarray, np.ndarray]:
    """The groups, their numbers of documents with words, and each topic's share of those words."""
    sizes = lengths(model)
    groups = find_groups(*model._catalogue().one_column(trend, "trend"), sizes > 0)
    tokens = topic_tokens(own_topics(model), sizes, groups.codes, len(groups.labels))
    documents = np.bincount(groups.codes[groups.codes >= 0], minlength=len(groups.labels))
    return groups, documents, tokens / tokens.sum(axis=1, keepdims=True)


def documents_about(model: TopicModel, groups: Groups) -> np.ndarray:
    """Groups by topics. Every document has a trace of every topic, which does not count."""
    is_about = own_topics(model) >= LEAST_SHARE_ABOUT - 0.005  # as rounded to a whole percent
    is_about &= (lengths(model) > 0)[:, None]
    by_group = [is_about[groups.codes == group].sum(axis=0) for group in range(len(groups.labels))]
    return np.array(by_group)


def typical_rows(model: TopicModel, top: int) -> list[np.ndarray]:
    """For each topic, the documents that it fills most, best first.

    A short document counts for less, and empty ones are left out.
    """
    shares, weights = own_topics(model), length_weights(lengths(model))
    step = max(_BATCH_CELLS // model.num_topics_, 1)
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
