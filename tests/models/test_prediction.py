"""Links, words and features from a fitted model."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from jaxnrt import LDA, Corpus
from jaxnrt.metrics.links import specificity
from jaxnrt.metrics.tfidf import idf, tfidf
from jaxnrt.models import predictor
from jaxnrt.predict import link_features, nearest
from jaxnrt.predict.link_features import FEATURES, Network, Queries, Targets
from jaxnrt.predict.ranker import PRIOR_WEIGHTS, Fold, Ranker, collect_examples, fit_weights
from tests import planted
from tests.planted import SUBJECT_OF_DOCUMENT

pytestmark = pytest.mark.usefixtures("_quick_compiling")

NEW = ["boat tide river", "piano chord", "flour oven dough"]
OF_BAKING = np.flatnonzero(SUBJECT_OF_DOCUMENT == 2).astype(str).tolist()


def fit(corpus):
    return LDA(3, alpha=0.1, num_samples=50, random_state=0, progress=False).fit(corpus)


@pytest.fixture(scope="module")
def model():
    return fit(planted.corpus())


def rows(column):
    return column.astype(int).to_numpy()


def test_suggestions_are_the_best_scores(model):
    scores = model.link_scores(NEW)
    table = model.suggest_links(NEW, 4, ids=["a", "b", "c"], rank_by="probability")
    assert list(table["source"]) == list("aaaabbbbcccc")
    assert list(table["rank"]) == [1, 2, 3, 4] * 3
    targets = rows(table["target"]).reshape(3, 4)
    np.testing.assert_array_equal(targets, np.argsort(-scores, kind="stable")[:, :4])
    np.testing.assert_array_equal(table["score"], np.take_along_axis(scores, targets, 1).ravel())
    assert (SUBJECT_OF_DOCUMENT[targets] == [[0], [1], [2]]).all()


def test_a_hub_leads_every_list_only_by_probability():
    """Besides the links within subjects, every document links to the first."""
    links = [*planted.links(), *((source, 0) for source in range(1, 36))]
    model = fit(Corpus.from_texts(planted.texts(), links))
    texts, scores = NEW[1:], model.link_scores(NEW[1:])
    likeliest = model.suggest_links(texts, 1, rank_by="probability")
    assert list(likeliest["target"]) == ["0", "0"]
    table = model.suggest_links(texts, 36)
    targets = rows(table["target"]).reshape(2, 36)
    assert SUBJECT_OF_DOCUMENT[targets[:, 0]].tolist() == [1, 2]
    np.testing.assert_array_equal(table["score"], np.take_along_axis(scores, targets, 1).ravel())


def test_specificity_by_hand():
    """Halfway between the shares of the links and even ones lie 0.5, 0.2, 0.1, 0.1 and 0.1."""
    scores = np.append(np.log([0.6, 0.1, 0.2, 0.1]), -np.inf)
    due = [0.6 * np.log(1.2) - 0.1, np.log(0.5), 0.2 * np.log(2) - 0.1, 0, -np.inf]
    np.testing.assert_allclose(specificity(scores, np.array([4, 1, 0, 0, 0])), due, atol=1e-12)


def test_missing_links_are_new_and_within_a_subject(model):
    table = model.suggest_links(top=1000)
    is_suggested = np.zeros((36, 36), int)
    np.add.at(is_suggested, (rows(table["source"]), rows(table["target"])), 1)
    np.testing.assert_array_equal(is_suggested, 1 - np.eye(36) - planted.corpus().links)
    best = table.query("rank == 1")
    np.testing.assert_array_equal(SUBJECT_OF_DOCUMENT[rows(best["target"])], SUBJECT_OF_DOCUMENT)
    chosen = model.suggest_links(top=1, ids=["7", 3])
    assert list(chosen["target"]) == list(best["target"].iloc[[7, 3]])


def test_batches_change_nothing(model, monkeypatch):
    options = {"linked_to": [[], ["0"], []]}
    whole = model.suggest_links(NEW, **options), model.similar_documents()
    monkeypatch.setattr(link_features, "BATCH_CELLS", 1)
    monkeypatch.setattr(nearest, "BATCH_CELLS", 1)
    parts = model.suggest_links(NEW, **options), model.similar_documents()
    for one, other in zip(whole, parts, strict=True):
        np.testing.assert_allclose(one["score"], other["score"])


def test_memory_does_not_grow_with_all_pairs(model):
    def peak(size):
        counts = sparse.csr_array(np.eye(18, dtype=int)[np.arange(size) % 18])
        tracemalloc.start()
        model.suggest_links(counts, 1)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    model.suggest_links(NEW)
    features_of_a_document = 36 * len(FEATURES) * 8
    assert peak(45_000) - peak(15_000) < 30_000 * features_of_a_document / 4


def test_each_kind_of_evidence_stands_alone(model):
    by_degree = model.link_scores(NEW, evidence="degree")
    np.testing.assert_allclose(by_degree, by_degree[[0, 0, 0]])
    for kind in ("topics", "words"):
        best = model.link_scores(NEW, evidence=[kind]).argmax(axis=1)
        assert SUBJECT_OF_DOCUMENT[best].tolist() == [0, 1, 2]


def test_the_weights_follow_the_corpus():
    """Here every link goes to one of two hubs, whatever the subject."""
    links = [(source, source % 2) for source in range(2, 36)]
    best = fit(Corpus.from_texts(planted.texts(), links)).suggest_links(NEW, 2)
    assert set(best["target"]) == {"0", "1"}


def test_planted_weights_are_recovered():
    """Links drawn from the softmax itself, with more targets than an example keeps."""
    random, size, num_queries = np.random.default_rng(0), 500, 1000
    truth = PRIOR_WEIGHTS + random.normal(0, 0.5, len(FEATURES))
    features = random.normal(0, 0.5, (num_queries, size, len(FEATURES)))
    targets = np.argmax(features @ truth + random.gumbel(size=features.shape[:2]), axis=1)

    class Table:
        def features(self, queries):
            return features[queries.own_rows], np.ones((len(queries.own_rows), size), bool)

    queries = Queries(*[np.arange(num_queries)] * 4)
    hidden = sparse.csr_array(np.eye(size)[targets])
    examples = collect_examples([Fold(Table(), queries, hidden)], random)
    found = fit_weights(examples, {feature.kind for feature in FEATURES.values()})
    # Each link gives a weight about the information of the feature's variance.
    np.testing.assert_allclose(found, truth, atol=4 / (0.5 * np.sqrt(num_queries)))


def test_words_are_weighed_as_by_scikit_learn():
    known = sparse.csr_array([[0, 0, 0], [3, 1, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0]])
    theirs = TfidfTransformer(sublinear_tf=True).fit(known)
    for counts in (known, known[:1], sparse.csr_array([[0, 2, 5]])):
        ours = tfidf(counts, idf(known))
        np.testing.assert_allclose(ours.toarray(), theirs.transform(counts).toarray())


@pytest.mark.parametrize("method", ["suggest_links", "similar_documents"])
def test_only_a_long_ranking_shows_its_progress(model, method, monkeypatch, capsys):
    monkeypatch.setattr(link_features, "BATCH_CELLS", 1)
    monkeypatch.setattr(nearest, "BATCH_CELLS", 1)
    tables = []
    for seconds, shown, has_bar in ((np.inf, True, False), (0, False, False), (0, True, True)):
        monkeypatch.setattr(predictor, "QUICK_SECONDS", seconds)
        monkeypatch.setattr(model, "progress", shown)
        tables.append(getattr(model, method)())
        printed = capsys.readouterr()
        assert printed.out == ""
        assert "36/36" in printed.err if has_bar else printed.err == ""
    assert tables[0].equals(tables[2])


def test_no_fold_shows_its_answers(model):
    ranker, random = Ranker(planted.corpus(), model.doc_topics_, {}), np.random.default_rng(0)
    for network, queries, hidden in ranker._hide_links(random):
        assert (network.links[queries.own_rows] * hidden).sum() == 0
        assert (queries.linked * hidden).sum() == 0
    for network, queries, hidden in ranker._hide_documents(random, model._predictor.infer):
        is_open = network.features(queries)[1]
        assert is_open[hidden.toarray() > 0].all()
        assert network.links[~is_open[0]].nnz == 0 < (~is_open[0]).sum()


def test_the_features_of_a_path_by_hand():
    """Documents 0 -> 1 <- 2, and 3 alone. The query has the word of 0, and a link to 0."""
    words = sparse.csr_array(np.eye(4))
    network = Network(Targets(words, np.full((4, 2), 0.5)), np.array([[0, 1], [2, 1]]))
    query = Queries(words[:1], np.full((1, 2), 0.5), words[:1], np.array([-1]))
    features, is_open = network.features(query)
    named = dict(zip(FEATURES, features[0].T, strict=True))
    assert is_open.tolist() == [[False, True, True, True]]
    np.testing.assert_allclose(named["fit of the topics"], np.log(0.5))
    np.testing.assert_allclose(named["shared words"], [1, 0, 0, 0])
    np.testing.assert_allclose(np.expm1(named["links"]), [1, 2, 1, 0])
    np.testing.assert_allclose(np.expm1(named["incoming links"]), [0, 2, 0, 0])
    for name, chances in {
        "walk from like words": [1 / 2, 1 / 3, 1 / 6, 0],
        "two steps from own links": [0, 1, 0, 0],
        "three steps from own links": [1 / 2, 0, 1 / 2, 0],
    }.items():
        np.testing.assert_allclose(np.expm1(named[name]) * link_features.UNREACHED / 4, chances)


def test_a_corpus_without_links_still_gets_suggestions():
    model = fit(Corpus.from_texts(planted.texts()))
    best = model.suggest_links(NEW, 1, linked_to=[[], [], OF_BAKING[:1]])
    assert SUBJECT_OF_DOCUMENT[rows(best["target"])].tolist() == [0, 1, 2]
    assert model.transform([""], linked_to=[OF_BAKING]).argmax() == 2
    assert model.topic_links()["lift"].isna().all()


def test_links_weigh_less_as_the_text_grows(model):
    texts = ["", "boat", "boat " * 200, "boat"]
    mixes = model.transform(texts, linked_to=[OF_BAKING] * 3 + [[]])
    np.testing.assert_allclose(mixes[0], model.doc_topics_[SUBJECT_OF_DOCUMENT == 2].mean(axis=0))
    assert mixes[0, 2] > mixes[1, 2] > mixes[2, 2]
    np.testing.assert_allclose(mixes[3], model.transform(["boat"])[0])


def test_words_from_links_alone(model):
    mixes = [model.doc_topics_[[0, 5]].mean(axis=0), model.doc_topics_.mean(axis=0)]
    matrix = sparse.csr_array(([1, 3], ([0, 0], [0, 5])), (2, 36))
    for linked_to in ([["0", 5, "5"], []], matrix):
        np.testing.assert_allclose(model.predict_words(linked_to), mixes @ model.topics_)


def test_similar_documents(model):
    table = model.similar_documents(top=6)
    sources, targets = rows(table["source"]), rows(table["target"])
    assert (sources != targets).all()
    np.testing.assert_array_equal(SUBJECT_OF_DOCUMENT[sources], SUBJECT_OF_DOCUMENT[targets])
    products = model.doc_topics_[sources] * model.doc_topics_[targets]
    np.testing.assert_allclose(table["score"], np.sqrt(products).sum(axis=1))
    assert set(model.similar_documents(NEW[2:], 7)["target"]) == set(OF_BAKING)


def test_a_large_job_finds_the_same_similar_documents(model, monkeypatch):
    exact = model.similar_documents(top=3)
    monkeypatch.setattr(nearest, "CELL", 2)
    monkeypatch.setattr(nearest, "PROBES", 8)
    found = model.similar_documents(top=3)
    assert (found["source"] != found["target"]).all()
    assert found[["source", "rank"]].equals(exact[["source", "rank"]])
    assert 0 < abs(found["score"] - exact["score"]).max() < 1e-6


@pytest.mark.parametrize("cell", [2, 128])
@pytest.mark.parametrize("num_topics", [1, 3])
def test_copies_are_similar_up_to_1(num_topics, cell, monkeypatch):
    monkeypatch.setattr(nearest, "CELL", cell)
    counts = np.tile(50 * np.eye(3, dtype=int), (100, 1))
    options = {"alpha": 0.1, "num_warmup": 20, "num_samples": 2, "num_chains": 1}
    copies = LDA(num_topics, **options, random_state=0, progress=False).fit(counts)
    found = copies.similar_documents(top=5)
    assert len(found) == 5 * 300
    assert (found["source"] != found["target"]).all()
    assert found["score"].between(0.99, 1).all()
    assert len(copies.similar_documents(top=1000)) == 299 * 300


def test_ids_in_place_of_texts_get_a_warning(model):
    for method in (model.suggest_links, model.similar_documents):
        with pytest.warns(UserWarning, match="give those as ids="):
            method(["3", "4"])


def test_smoothed_features(model):
    links = planted.corpus().links.toarray()
    walk, own = links / links.sum(axis=1, keepdims=True), model.doc_topics_
    np.testing.assert_allclose(model.smoothed_features(0) ** 2, own)
    borrowed = (walk @ own + walk @ walk @ own) / 2
    np.testing.assert_allclose(model.smoothed_features(0.5) ** 2, (own + borrowed) / 2)


def test_topic_links_keep_their_direction():
    music, baking = (np.flatnonzero(subject == SUBJECT_OF_DOCUMENT) for subject in (1, 2))
    model = fit(Corpus.from_texts(planted.texts(), list(zip(baking, music, strict=False))))
    table = model.topic_links().set_index(["source", "target"])["links"]
    assert table[2, 1] == pytest.approx(7, abs=0.3)
    assert table.sum() == pytest.approx(7)


def test_unknown_words_are_counted(model):
    texts = ["the zebra and the Zebra boat", "boat", ""]
    assert model.count_unknown_words(texts).tolist() == [2, 0, 0]
    corpus = Corpus([[2, 1], [0, 1]], vocabulary=["zebra", "boat"])
    assert model.count_unknown_words(corpus).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("transform", {"X": NEW, "linked_to": [["0"]]}, "length 1.*3 documents"),
        ("transform", {"X": NEW, "linked_to": ["0", "1", "2"]}, "a list of ids for each"),
        ("transform", {"X": NEW[:1], "linked_to": [["x"]]}, "1 unknown id: 'x'"),
        ("predict_words", {"linked_to": sparse.eye_array(3)}, "a column for each"),
        ("predict_words", {"linked_to": np.eye(36)}, "a dense table"),
        ("link_scores", {"X": NEW, "evidence": None}, "evidence must be"),
        ("predict_words", {"linked_to": []}, "length 0"),
        ("suggest_links", {"linked_to": [["0"]]}, "give those as X"),
        ("suggest_links", {"top": 0}, "top must be"),
        ("suggest_links", {"rank_by": "lift"}, "rank_by must be"),
        ("suggest_links", {"ids": []}, "ids is empty"),
        ("similar_documents", {"ids": ["x"]}, "unknown id"),
        ("link_scores", {"X": NEW, "evidence": []}, "evidence must be"),
        ("link_scores", {"X": NEW, "evidence": "paths"}, "evidence must be"),
        ("smoothed_features", {"smoothing": 2}, "smoothing must be"),
    ],
)
def test_a_mistake_is_named(model, refused, method, options, cause):
    with refused(cause):
        getattr(model, method)(**options)
