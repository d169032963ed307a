"""A model's themes and topics at a glance. Reading them from a file needs only NumPy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxnrt.metrics.convergence import match_topics, stability
from jaxnrt.models.model_file import read_chains, read_topic_words, reading_model
from jaxnrt.themes.annotations import Annotations
from jaxnrt.themes.topic_words import TopicWords
from jaxnrt.utils.arrays import largest


class Overview(NamedTuple):
    words: list[list[str]]  # as people read them
    shares: np.ndarray
    stability: np.ndarray  # NaN for one chain
    notes: Annotations  # with the topics' default names

    @classmethod
    def of(
        cls, words: TopicWords, stability: np.ndarray, notes: Annotations, most: int
    ) -> "Overview":
        notes.default_topic_names = notes.default_topic_names or words.names()
        leading = [words.frequent(topic, most) for topic in range(len(words.topics))]
        return cls(leading, words.shares, stability, notes)


def read_overview(path: Path, num_words: int) -> Overview:
    with reading_model(path) as (description, arrays):
        chains, shown = read_chains(description, arrays, {}), description["representative"]
        return Overview.of(
            read_topic_words(description, arrays, chains[shown]),
            stability(match_topics([chain["topics"] for chain in chains], shown), shown),
            Annotations.unpack(description, arrays, documents=False),
            num_words,
        )


def top_words(topics: np.ndarray, vocabulary: Sequence[str], num_words: int) -> list[list[str]]:
    return [[vocabulary[word] for word in largest(topic, num_words)] for topic in topics]
