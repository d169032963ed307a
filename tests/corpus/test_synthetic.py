import numpy as np
import pytest

from jaxnrt.datasets import make_planted


def test_the_papers_recipe():
    corpus, topics, doc_topics = make_planted(6, 300, 40, 100, random_state=0)
    lengths = corpus.counts.sum(axis=1)
    assert (lengths.min(), lengths.max()) == (50, 100)

    is_close = (doc_topics @ doc_topics.T > 0.2) & ~np.eye(300, dtype=bool)
    np.testing.assert_array_equal(corpus.links.toarray(), is_close)
    assert 0.05 < is_close.mean() < 0.95

    expected = lengths[:, None] * doc_topics @ topics
    chi_square = ((corpus.counts.toarray() - expected) ** 2 / expected).sum()
    freedom = 300 * 39
    assert abs(chi_square - freedom) < 4.5 * np.sqrt(2 * freedom + (1 / expected).sum())


def test_small_concentrations_separate_the_topics():
    options = {"topic_concentration": 0.05, "mix_concentration": 0.1, "random_state": 0}
    _, topics, doc_topics = make_planted(20, 500, 1000, 10, **options)
    # The mean square of a Dirichlet(a) vector of length n sums to (a + 1) / (n a + 1).
    for table, concentration in ((topics, 0.05), (doc_topics, 0.1)):
        squares = (table**2).sum(axis=1)
        expected = (concentration + 1) / (table.shape[1] * concentration + 1)
        assert abs(squares.mean() - expected) < 4.5 * squares.std() / np.sqrt(len(squares))


def test_the_seed_fixes_the_corpus():
    first, again, other = (make_planted(3, 9, 9, 9, random_state=s).corpus for s in (1, 1, 2))
    assert (first.counts != again.counts).nnz == 0 < (first.counts != other.counts).nnz


@pytest.mark.parametrize(
    "change", [{"num_topics": 0}, {"max_length": 2.5}, {"mix_concentration": 0}]
)
def test_bad_settings_are_named(change, refused):
    with refused(next(iter(change))):
        make_planted(
            **{"num_topics": 2, "num_documents": 3, "num_words": 4, "max_length": 5} | change
        )
