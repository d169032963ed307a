"""A model's topics at a glance. Reading them from a file needs only NumPy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxnrt.metrics.convergence import match_topics, stability
from jaxnrt.metrics.ranking import largest
from jaxnrt.models.model_file import read_chains, reading_model


class Overview(NamedTuple):
    words: list[list[str]]
    shares: np.ndarray
    stability: np.ndarray  # NaN for one chain


def read_overview(path: Path, num_words: int) -> Overview:
    with reading_model(path) as (description, arrays):
        chains, shown = read_chains(description, arrays, {}), description["representative"]
        return Overview(
            top_words(chains[shown]["topics"], description["vocabulary"], num_words),
            chains[shown]["shares"],
            stability(match_topics([chain["topics"] for chain in chains], shown), shown),
        )


def top_words(topics: np.ndarray, vocabulary: Sequence[str], num_words: int) -> list[list[str]]:
    return [[vocabulary[word] for word in largest(topic, num_words)] for topic in topics]
