"""Carrying a sample's topics over to the rest of a text."""

import numpy as np
import pytest

from jaxnrt.fitting import samples
from jaxnrt.fitting.partition import Partition
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import start_threads
from tests.samplers.kernels.monte_carlo import Z_LIMIT, count_z, largest


@pytest.mark.parametrize("num_topics", [1, 2, 7, 16])
@pytest.mark.parametrize("num_threads", [1, 3])
def test_a_word_takes_topics_in_proportion_to_its_counts(num_topics, num_threads, monkeypatch):
    monkeypatch.setattr(samples, "PIECE_TOKENS", 2**14)
    random, eta = np.random.default_rng(0), 0.5
    text = Text(np.repeat(np.int32([0, 1]), 30), np.array([60]), num_words=3)
    topics = random.integers(num_topics, size=60, dtype=np.int32)
    words = random.integers(3, size=100_000, dtype=np.int32)
    with start_threads(num_threads) as threads:
        sampled = Partition(text, topics, np.ones(num_topics), eta, threads)
        drawn = samples.topics_by_word(sampled, words, random)
    for word in range(3):
        weights = np.bincount(topics[text.words == word], minlength=num_topics) + eta
        counts = np.bincount(drawn[words == word], minlength=num_topics)
        assert len(counts) == num_topics
        if num_topics > 1:
            assert largest(count_z(counts, counts.sum(), weights / weights.sum())) < Z_LIMIT
