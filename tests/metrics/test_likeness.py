"""The test of whether linked documents are alike."""

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import Corpus
from jaxnrt.metrics.graph import LEAST_LIKENESS, link_likeness

SHUFFLES = 1000


def linked_corpus(num_subjects, num_links):
    """Documents of unequal lengths, with hubs, and linked within their subject."""
    random = np.random.default_rng(0)
    lengths, subjects = random.poisson(random.gamma(2, 5, 600)), np.arange(600) % num_subjects
    docs, counts = np.repeat(np.arange(600), lengths), np.zeros((600, 30))
    is_stray = random.random(lengths.sum()) < 0.5
    topics = (subjects[docs] + is_stray * random.integers(9, size=lengths.sum())) % 30
    sources = (600 * random.random(num_links) ** 3).astype(int)
    targets = (sources + num_subjects * random.integers(1, 600 // num_subjects, num_links)) % 600
    np.add.at(counts, (docs, topics), 1)
    return np.sqrt(counts), Corpus(np.ones((600, 1)), np.c_[sources, targets]).links


@pytest.mark.long
@pytest.mark.parametrize(("num_subjects", "num_links"), [(3, 200), (30, 3000)])
def test_shuffled_links_give_standard_scores(num_subjects, num_links):
    roots, links = linked_corpus(num_subjects, num_links)
    orders = map(np.random.default_rng(1).permutation, [600] * SHUFFLES)
    scores = np.array([link_likeness(roots, links[order][:, order]) for order in orders])
    assert scores.mean() == pytest.approx(0, abs=4 / SHUFFLES**0.5)
    assert scores.std() == pytest.approx(1, abs=4 / (2 * SHUFFLES) ** 0.5)
    assert np.mean(scores >= LEAST_LIKENESS) < 0.01
    assert link_likeness(roots, links) > 2 * LEAST_LIKENESS


def test_no_link_or_one_topic_is_no_evidence():
    roots, links = linked_corpus(3, 200)
    assert link_likeness(roots, sparse.csr_array(links.shape)) == 0
    assert link_likeness(roots.sum(axis=1, keepdims=True), links) == 0
