import pickle
from itertools import product

import numpy as np
import pytest
from scipy import stats

from jaxnrt import Corpus
from jaxnrt.datasets import make_nrt, make_planted
from jaxnrt.datasets.synthetic import BURSTINESS, draw_field
from jaxnrt.posterior.priors import MOST_BURSTINESS
from tests.samplers.kernels.monte_carlo import Z_LIMIT, count_z, largest, quantile_z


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
    "change",
    [{"num_topics": 0}, {"max_length": 2.5}, {"mix_concentration": 0}, {"link_threshold": "high"}],
)
def test_bad_settings_are_named(change, refused):
    with refused(next(iter(change))):
        make_planted(
            **{"num_topics": 2, "num_documents": 3, "num_words": 4, "max_length": 5} | change
        )


def test_the_field_has_its_exact_distribution():
    links = Corpus(np.ones((3, 1)), [(0, 1), (1, 2)]).links
    random = np.random.default_rng(0)
    codes = [draw_field(links, 2, random) @ [4, 2, 1] for _ in range(400)]
    disagreements = np.array([(a != b) + (b != c) for a, b, c in product([0, 1], repeat=3)])
    weights = np.exp(-2 / np.sqrt(2) * disagreements)
    assert largest(count_z(np.bincount(codes), 400, weights / weights.sum())) < Z_LIMIT


def test_the_models_own_corpus_follows_its_topics():
    chain = [(doc, doc + 1) for doc in range(599)]
    corpus, topics, doc_topics = make_nrt(600, 30, 200, links=chain, eta=5, b0=2, random_state=0)
    assert corpus.directed_links.tolist() == list(map(list, chain))
    lengths = corpus.counts.sum(axis=1)
    assert abs(lengths.sum() - 600 * 200) < Z_LIMIT * np.sqrt(600 * 200)
    expected = (lengths[:, None] * doc_topics @ topics)[lengths > 0]
    chi_square = ((corpus.counts.toarray()[lengths > 0] - expected) ** 2 / expected).sum()
    freedom = len(expected) * 29
    assert abs(chi_square - freedom) < Z_LIMIT * np.sqrt(2 * freedom + (1 / expected).sum())
    # Along a chain, each pair of neighbours disagrees independently.
    is_kept = doc_topics[1:-1] > 0
    changes = is_kept[1:] != is_kept[:-1]
    assert count_z(changes.sum(), changes.size, 1 / (1 + np.exp(3 / 2))) < Z_LIMIT


@pytest.mark.parametrize("burstiness", [0, 0.7])
def test_the_true_variables_agree_with_the_corpus(burstiness):
    planted = make_nrt(40, 12, 30, links=[(0, 1)], burstiness=burstiness, random_state=0)
    corpus, topics, doc_topics = planted
    true, counts = pickle.loads(pickle.dumps(planted)).variables, corpus.counts.toarray()
    docs, words = np.repeat(counts.nonzero(), counts[counts > 0], axis=1)
    in_topic = true["token_topics"][:, None] == np.arange(len(topics))
    np.testing.assert_array_equal(true["doc_counts"], np.eye(40)[docs].T @ in_topic)
    np.testing.assert_array_equal(true["word_counts"], in_topic.T @ np.eye(12)[words])
    assert in_topic[np.diff(docs * 12 + words, prepend=-1) > 0].any(axis=1).all()
    assert (true["token_topics"] == -1).any() == bool(burstiness)
    assert true["r"][true["doc_counts"] > 0].all()
    np.testing.assert_array_equal(true["q"], true["r"])
    np.testing.assert_array_equal(true["theta"], topics)
    rates = true["r"] * true["pi"] * true["beta"]
    np.testing.assert_allclose(doc_topics * rates.sum(axis=1, keepdims=True), rates)


def test_the_corpus_has_the_models_distribution_given_the_true_variables():
    planted = make_nrt(3000, 6, 20, eta=1, b0=0.7, burstiness=0.7, random_state=0)
    true, counts = planted.variables, planted.corpus.counts.toarray()
    assert largest(quantile_z(stats.gamma.cdf(true["beta"].ravel(), 0.7))) < Z_LIMIT
    rates = true["r"] * true["pi"] * true["beta"]
    rho = rates @ true["theta"]
    tokens, seen = stats.nbinom(rho[rho > 0] / 0.7, np.exp(-0.7)), counts[rho > 0]
    levels = tokens.cdf(seen) - np.random.default_rng(0).random(len(seen)) * tokens.pmf(seen)
    assert largest(quantile_z(levels)) < Z_LIMIT

    # At each rank, a token takes a topic or repeats with the weights that the samplers use.
    docs, words = np.repeat(counts.nonzero(), counts[counts > 0], axis=1)
    ranks = np.concatenate([np.arange(count) for count in counts[counts > 0]])
    weights = np.column_stack([0.7 * ranks, (rates[docs] * true["theta"].T[words])[:, :3]])
    expected = weights / (rho[docs, words] + 0.7 * ranks)[:, None]
    found = true["token_topics"][:, None] == np.arange(-1, 3)
    for own in (ranks == 1, ranks == 2, ranks > 2):
        variance = (expected * (1 - expected))[own].sum(axis=0)
        assert largest((found - expected)[own].sum(axis=0) / np.sqrt(variance)) < Z_LIMIT


def test_the_generators_take_any_burstiness_that_the_models_do():
    assert BURSTINESS == (0, MOST_BURSTINESS)


@pytest.mark.parametrize("change", [{"mass": 0}, {"coupling": -1}, {"mean_length": 0}])
def test_bad_settings_of_the_model_are_named(change, refused):
    with refused(next(iter(change))):
        make_nrt(**{"num_documents": 3, "num_words": 4, "mean_length": 5} | change)
