"""Each measure on a case that can be worked out on paper."""

from math import log, sqrt

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from jaxnrt import Corpus, evaluation
from jaxnrt.metrics.links import best_targets, links_between
from jaxnrt.models.base import ranking_table

SCORES = np.array([[4, 3, 2, 1], [1, 1, 1, 0], [1, 2, 3, 4]])
LINKS = [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
DOC_TOPICS = np.array([[0.75, 0.25], [0.25, 0.75]])
TOPICS = np.array([[0.5, 0.5], [0.25, 0.75]])
# The first hidden document links to both known ones, and the second to none.
HIDDEN = sparse.csr_array([[2, 1], [5, 5]]), sparse.csr_array([[1, 1], [0, 0]])


def test_link_auc():
    np.testing.assert_allclose(evaluation.link_auc(SCORES, LINKS), [3 / 4, 2 / 3, np.nan])


def test_link_recall_shares_tied_places():
    np.testing.assert_allclose(evaluation.link_recall(SCORES, LINKS, 2), [1 / 2, 2 / 3, np.nan])
    np.testing.assert_allclose(evaluation.link_recall(SCORES, LINKS, 9), [1, 1, np.nan])


@pytest.mark.parametrize(
    ("measure", "arguments", "cause"),
    [
        ("link_auc", (SCORES.T, LINKS), "links has shape"),
        ("link_auc", (SCORES[0], LINKS[0]), "scores must be a two-dimensional"),
        ("link_recall", (SCORES, LINKS, -1), "top must be"),
        ("perplexity", (DOC_TOPICS, 5 * TOPICS, HIDDEN[0]), "each row of topics"),
        ("perplexity", (5 * DOC_TOPICS, TOPICS, HIDDEN[0]), "each row of doc_topics"),
        ("perplexity", (DOC_TOPICS, TOPICS[:1], HIDDEN[0]), "documents by topics"),
        ("perplexity", (DOC_TOPICS, TOPICS, Corpus(HIDDEN[0])), "not a Corpus"),
        ("paper_link_score", (DOC_TOPICS, TOPICS, np.eye(3, 2), HIDDEN[1]), "counts has shape"),
        ("paper_word_score", (DOC_TOPICS[:1], TOPICS, *HIDDEN), "links has shape"),
        ("coherence", (TOPICS, np.eye(2, 3)), "counts has shape"),
        ("diversity", (TOPICS, -1), "num_words must be"),
        ("label_nmi", (DOC_TOPICS, None), "labels must be"),
    ],
)
def test_tables_that_do_not_fit_are_refused(refused, measure, arguments, cause):
    with refused(cause):
        getattr(evaluation, measure)(*arguments)


def test_data_frames_count_as_arrays():
    tables = DOC_TOPICS, TOPICS, HIDDEN[0].toarray()
    assert evaluation.perplexity(*map(pd.DataFrame, tables)) == evaluation.perplexity(*tables)


def test_best_targets_skips_closed_ones():
    batches = np.array([[1, -np.inf, -np.inf]]), np.array([[2.0, 3, 2]])
    table = ranking_table(
        [best_targets(batch, 2) for batch in batches], ["x", "y"], ["a", "b", "c"]
    )
    assert table.to_numpy().tolist() == [["x", 1, "a", 1], ["y", 1, "b", 3], ["y", 2, "a", 2]]


def test_the_papers_link_score():
    # The words' topics point along (2, 1) and (2, 3); the documents along (3, 1) and (1, 3).
    first_word = log(7 / sqrt(50)) + log(5 / sqrt(50))
    second_word = log(9 / sqrt(130)) + log(11 / sqrt(130))
    found = evaluation.paper_link_score(DOC_TOPICS, TOPICS, *HIDDEN)
    assert found == pytest.approx(2 * first_word + second_word)


def test_the_papers_word_score():
    expected = 2 * log(1 / 4 * 1 / 8) + log(1 / 4 * 3 / 8)
    assert evaluation.paper_word_score(DOC_TOPICS, TOPICS, *HIDDEN) == pytest.approx(expected)


def test_coherence():
    counts = [[1, 3, 0, 1], [2, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]]
    topics = np.array([[5, 4, 0, 0], [5, 0, 4, 0], [0, 0, 4, 5]])
    expected = [1, -1, log((1 / 4) / (1 / 4 * 3 / 4)) / log(4)]
    np.testing.assert_allclose(evaluation.coherence(topics, counts, 2), expected)


def test_diversity():
    assert evaluation.diversity(np.array([[3, 2, 1, 0], [0, 3, 2, 1]]), 2) == 3 / 4


def test_label_nmi_leaves_out_blanks():
    doc_topics = np.eye(3)[[0, 0, 1, 2, 0, 1]]
    # The topics have 1.5 bits, and hold all of the labels' 1 bit.
    found = evaluation.label_nmi(doc_topics, ["a", "a", "b", "b", "", None])
    assert found == pytest.approx(1 / 1.25)


def test_topic_links_keep_their_direction():
    links = np.array([[0, 2], [1, 2], [0, 1], [2, 3]])
    observed, expected = links_between(np.eye(2)[[0, 0, 1, 1]], links)
    assert observed.tolist() == [[1, 2], [0, 1]]
    assert expected.tolist() == [[3 / 4, 9 / 4], [1 / 4, 3 / 4]]
