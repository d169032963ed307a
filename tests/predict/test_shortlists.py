"""Shortlists and their kernels, against the scores of all pairs."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import LDA, Corpus
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.predict import link_features, ranker, shortlists
from jaxnrt.predict.link_features import FEATURES, Network, Queries, Targets
from jaxnrt.predict.ranker import LINKED_EVIDENCE, PRIOR_WEIGHTS, TEXT_EVIDENCE, Ranker
from jaxnrt.predict.shortlists import Index, Shortlister

TOP = 10


def papers(size):
    """In fields of about 30, with words and most links of their own. Some lack words or links."""
    random = np.random.default_rng(0)
    fields = np.sort(random.integers(size // 30, size=size))
    doc_topics = random.dirichlet(np.ones(20), size) / 4 + np.eye(20)[fields % 20] * 3 / 4
    words = (fields[:, None] * 15 + random.integers(40, size=(size, 20))).ravel()
    counts = sparse.csr_array((np.ones(len(words), int), (np.arange(size).repeat(20), words)))
    counts = sparse.csr_array(counts * (np.arange(size) % 50 > 0)[:, None])
    counts.eliminate_zeros()
    sources = random.integers(size, size=2 * size)
    links = np.column_stack([sources, (sources + random.integers(1, 20, size=2 * size)) % size])
    links[::10, 1] = random.integers(5, size=len(links[::10]))
    return Corpus(counts, np.unique(links[links[:, 0] != links[:, 1]], axis=0)), doc_topics


def prior_weights():
    """They give none to the walk from like topics, whose estimate has a test of its own."""
    is_text = np.isin([feature.kind for feature in FEATURES.values()], TEXT_EVIDENCE)
    text, linked = map(frozenset, (TEXT_EVIDENCE, LINKED_EVIDENCE))
    return {text: PRIOR_WEIGHTS * is_text, linked: PRIOR_WEIGHTS}


def make_ranker(corpus, doc_topics):
    return Ranker(corpus, doc_topics, prior_weights())


def spread(batches, size):
    """As a table of all targets."""
    tables = []
    for targets, scores in batches:
        tables.append(np.full((len(scores), size), -np.inf))
        rows, places = np.nonzero(np.isfinite(scores))
        columns = np.broadcast_to(targets, scores.shape)[rows, places]
        tables[-1][rows, columns] = scores[rows, places]
        assert np.isfinite(tables[-1]).sum() == len(rows)  # none comes twice
    return np.vstack(tables)


@pytest.fixture(autouse=True)
def _always_shortlists(monkeypatch):
    for name in "FEW_QUERIES", "FEW_TARGETS", "TARGETS_PER_PLACE":
        monkeypatch.setattr(ranker, name, 0)


def test_a_search_finds_the_largest_products(monkeypatch):
    monkeypatch.setattr(shortlists, "ENTRIES", 10**5)  # so that every entry is read
    random = np.random.default_rng(0)
    rows, table = (sparse.random_array((n, 30), density=0.1, rng=random).tocsr() for n in (40, 300))
    found = Index(sparse.csr_array(table.T), 50).search(rows)
    for docs, products in zip(found, (rows @ table.T).toarray(), strict=True):
        docs = docs[docs >= 0]
        assert len(set(docs)) == len(docs) == min(50, np.count_nonzero(products))
        # Products within a 32nd of each other may count as equal.
        assert np.delete(products, docs).max() <= products[docs].min(initial=9) * (1 + 1 / 32)


def test_a_search_reads_the_largest_entries_of_a_long_posting():
    values = np.random.default_rng(0).permutation(0.9 ** np.arange(500))
    found = Index(sparse.csr_array([values]), 3).search(sparse.csr_array([[1.0]]))
    assert set(found[0]) == set(np.argsort(-values)[:3])


@pytest.mark.parametrize("is_known", [True, False])
def test_features_are_exact_where_nothing_is_cut_off(is_known, monkeypatch):
    """Except the walk from like topics, which is always estimated."""
    monkeypatch.setattr(shortlists, "LEAST_FLOW", 1e-40)
    corpus, doc_topics = papers(300)
    words, rows = tfidf(corpus.counts, idf(corpus.counts)), np.arange(300)
    outside = sparse.random_array((300, 60), density=0.03, rng=0, format="csr").astype(bool) * 1
    network = Network(Targets(words, doc_topics, outside), corpus.directed_links)
    queries = Queries(words, doc_topics, corpus.links, rows if is_known else np.full(300, -1))
    docs, features, multiples = Shortlister(network, TOP)(queries)
    exact, is_open = (table[rows[:, None], docs] for table in network.features(queries))
    assert is_open[multiples > 0].all()
    assert exact[..., -1].any() == is_known
    for name, found, due in zip(
        FEATURES, *(one[multiples > 0].T for one in (features, exact)), strict=True
    ):
        if name == "walk from like topics":
            assert np.corrcoef(found, due)[0, 1] > 0.9
        else:
            np.testing.assert_allclose(found, due, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("is_known", [True, False])
def test_the_best_scores_are_near_those_of_all_pairs(is_known):
    corpus, doc_topics = papers(4000)
    own, rows = make_ranker(corpus, doc_topics), np.arange(1, 4000, 20)
    queries = own.known_queries(rows)
    if not is_known:
        queries = own.new_queries(corpus.counts[rows], doc_topics[rows])
    exact = np.vstack(list(own.scores(queries, None)))
    found = spread(own.candidates(queries, None, TOP), 4000)
    assert np.isfinite(found).sum(axis=1).max() <= shortlists.LIKELY + shortlists.SAMPLED + TOP
    assert np.isfinite(exact[np.isfinite(found)]).all()
    best = np.argsort(-exact)[:, :TOP]
    errors = np.take_along_axis(found, best, 1) - np.take_along_axis(exact, best, 1)
    assert abs(errors).max() < 0.1


def test_the_sample_stands_for_the_other_targets():
    """Without words, the probability is spread over more targets than a shortlist holds."""
    corpus, doc_topics = papers(4000)
    own = make_ranker(corpus, doc_topics)
    queries = own.new_queries(corpus.counts[:1000:50], doc_topics[:600:30])
    exact = np.vstack(list(own.scores(queries, None)))
    found = spread(own.candidates(queries, None, TOP), 4000)
    rest = np.exp(exact) * (found == -np.inf)
    standard_errors = 4000 * rest.std(axis=1) / np.sqrt(shortlists.SAMPLED)
    errors = np.exp(exact - found.max(axis=1)[:, None])[range(20), found.argmax(axis=1)] - 1
    assert (abs(errors) < 4.5 * standard_errors).all()
    assert (rest.sum(axis=1) > 4.5 * standard_errors).any()  # so it would fail without the sample


def test_batches_change_nothing(monkeypatch):
    own = make_ranker(*papers(1500))
    queries = own.known_queries(np.arange(60))
    whole = spread(own.candidates(queries, None, TOP), 1500)
    monkeypatch.setattr(link_features, "BATCH_CELLS", 1)
    np.testing.assert_allclose(spread(own.candidates(queries, None, TOP), 1500), whole)


def test_a_document_that_links_to_nearly_all_gets_the_rest():
    corpus, doc_topics = papers(1500)
    own = make_ranker(Corpus(corpus.counts, [(0, target) for target in range(1, 1495)]), doc_topics)
    found = spread(own.candidates(own.known_queries(np.arange(2)), None, TOP), 1500)
    assert np.flatnonzero(np.isfinite(found[0])).tolist() == list(range(1495, 1500))


def test_a_corpus_without_links_gets_its_best_targets():
    corpus, doc_topics = papers(1500)
    own = make_ranker(Corpus(corpus.counts), doc_topics)
    queries = own.known_queries(np.arange(1, 50))
    found = spread(own.candidates(queries, None, TOP), 1500)
    exact = np.vstack(list(own.scores(queries, None)))
    np.testing.assert_array_equal(found.argmax(axis=1), exact.argmax(axis=1))


@pytest.mark.parametrize("rank_by", ["specificity", "probability"])
def test_suggestions_come_from_shortlists_as_from_all_pairs(rank_by, monkeypatch):
    corpus = papers(900)[0]
    model = LDA(5, alpha=0.1, num_warmup=10, num_samples=5, random_state=0, progress=False)
    model.fit(corpus).fitted_.learned.weights.update(prior_weights())
    suggest = partial(model.suggest_links, ids=corpus.ids[1:50], rank_by=rank_by)
    found = suggest(top=3)
    monkeypatch.setattr(ranker, "FEW_TARGETS", 900)
    both = found.merge(suggest(top=TOP), on=["source", "target"])
    assert len(both) == len(found) == 49 * 3
    assert 0 < abs(both["score_x"] - both["score_y"]).max() < 0.1
