"""A fitted model as pandas tables."""

from typing import Any

import numpy as np
import pandas as pd

from jaxnrt.models.base import TopicModel
from jaxnrt.report.choices import Names, check_model, chosen_catalogue, topic_names
from jaxnrt.report.documents import own_topics, shown_of, topic_trend, typical_rows
from jaxnrt.themes.topic_words import relevance
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_whole


def topic_table(model: TopicModel, num_words: int = 10, *, names: Names = None) -> pd.DataFrame:
    """Each topic's `name`, `share`, `stability`, frequent `words` and `distinctive_words`."""
    columns = {
        "name": topic_names(model, names),
        "share": model.topic_shares_,
        "stability": model.topic_stability_,
        "words": model.top_words(num_words),
        "distinctive_words": distinctive_words(model, num_words),
    }
    table = pd.DataFrame(columns, pd.RangeIndex(model.num_topics_, name="topic"))
    return table.drop(index=list(model._annotations.topic_edits.hidden))


def distinctive_words(model: TopicModel, num_words: int) -> list[list[str]]:
    """Words of the vocabulary that are common in a topic and rare outside it."""
    overall = model.topic_shares_ @ model.topics_
    return [
        [model.vocabulary_[word] for word in largest(scores, num_words) if scores[word] > 0]
        for scores in (relevance(topic, overall) for topic in model.topics_)
    ]


def document_table(model: TopicModel) -> pd.DataFrame:
    """`doc_topics_` by `id`, with the columns `topic_0`, `topic_1` and so on."""
    check_model(model)
    ids = pd.Index(model.ids_, object, name="id")
    return pd.DataFrame(model.doc_topics_, ids, _topic_columns(model), copy=True)


def typical_documents(model: TopicModel, top: int = 10, *, titles: Any = None) -> pd.DataFrame:
    """The documents that each topic fills most, as `topic`, `rank`, `id`, `title` and `share`.

    The share is of the document's own words. One under the median length counts for less.
    """
    check_model(model)
    check_whole("top", top, 1)
    shown, by_topic = chosen_catalogue(model, titles).titles(), typical_rows(model, top)
    rows = np.concatenate(by_topic)
    topics = np.repeat(np.arange(model.num_topics_), list(map(len, by_topic)))
    columns = {
        "topic": topics,
        "rank": np.concatenate([np.arange(len(best)) + 1 for best in by_topic]),
        "id": pd.Series([model.ids_[row] for row in rows], dtype=object),
        "title": pd.Series([shown[row] for row in rows], dtype=object),
        "share": own_topics(model)[rows, topics],
    }
    return pd.DataFrame(columns)[np.isin(topics, shown_of(model, topics))].reset_index(drop=True)


def trend_table(model: TopicModel, trend: Any) -> pd.DataFrame:
    """For each group, such as a year: its `documents`, and each topic's share of their words.

    `trend` has a number, a date or a category for each document.
    """
    check_model(model)
    groups, documents, shares = topic_trend(model, trend)
    table = pd.DataFrame(shares, pd.Index(groups.labels, name=groups.name), _topic_columns(model))
    table.insert(0, "documents", documents)
    return table


def _topic_columns(model: TopicModel) -> list[str]:
    return [f"topic_{topic}" for topic in range(model.num_topics_)]
