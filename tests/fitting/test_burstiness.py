"""Choosing the burstiness, and fits that have one."""

import numpy as np
import pytest
from scipy import sparse

from jaxnrt import LDA, NRT, RTM, Corpus, load
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.datasets import make_nrt, make_planted
from jaxnrt.evaluation import held_out_perplexity, perplexity
from jaxnrt.fitting.burstiness import Predictions
from jaxnrt.native.cells import Text
from jaxnrt.posterior.repeats import token_ranks

QUIET = {"random_state": 0, "progress": False}
BACKENDS = pytest.mark.parametrize(
    "backend", ["native", pytest.param("jax", marks=pytest.mark.long)]
)


def draw(burstiness, num_documents=400):
    options = {"topic_concentration": 0.05, "mix_concentration": 0.1, "link_threshold": 0.9}
    return make_planted(5, num_documents, 300, 80, **options, burstiness=burstiness, random_state=0)


def with_true_probabilities(planted):
    text = Text.of(planted.corpus.counts)
    return Predictions(text, (planted.doc_topics @ planted.topics)[text.docs(), text.words])


@pytest.mark.parametrize("burstiness", [0, 0.1, 0.7, 2])
def test_the_burstiness_of_a_drawn_text_is_found(burstiness):
    given = with_true_probabilities(draw(burstiness, 2000))
    found = given.likeliest_burstiness()
    assert found == pytest.approx(burstiness, rel=0.1, abs=0.005)
    for other in (found * 0.9, found * 1.1 + 0.005):
        assert given.mean_log_probability(found) >= given.mean_log_probability(other)


def test_short_documents_do_not_inflate_the_burstiness():
    planted = make_nrt(10_000, 300, 12, b0=2, burstiness=0.7, random_state=0)
    found = with_true_probabilities(planted).likeliest_burstiness()
    assert found == pytest.approx(0.7, abs=0.015)


def test_a_word_that_is_repeated_is_not_judged_without_its_first_mention():
    given = with_true_probabilities(draw(0.7))
    # A sweep finds a word rarer at its first token, as it takes out what may be its only mention.
    is_first = token_ranks(given.text.runs) == 0
    is_repeated = np.repeat(given.text.runs > 1, given.text.runs)
    swept = Predictions(given.text, given.probabilities / (1 + (is_first & is_repeated)))
    assert swept.likeliest_burstiness() == given.likeliest_burstiness()
    assert swept.mean_log_probability(0.7) == given.mean_log_probability(0.7)


def test_a_word_is_predicted_from_the_other_tokens_of_its_document():
    text = Text.of(sparse.csr_array([[3, 1], [0, 0], [0, 1]]))
    # With these odds, each other token of the first document has the weight 1 / 3.
    expected = np.log([*[(0.2 + 2 / 3) / 2] * 3, 0.8 / 2, 0.8]).mean()
    found = Predictions(text, np.array([0.2, 0.2, 0.2, 0.8, 0.8])).mean_log_probability(np.log(2))
    assert found == pytest.approx(expected)


def test_a_word_is_predicted_from_the_earlier_tokens_of_its_document():
    given = Predictions(Text.of(sparse.csr_array([[3, 1], [0, 0]])), np.array([0.2, 0.2, 0.2, 0.8]))
    expected = np.log([0.2, 0.45 / 1.25, 0.7 / 1.5, 0.8 / 1.75]).mean()
    assert given.mean_log_probability_in_turn(np.log(2)) == pytest.approx(expected)


@pytest.mark.long
@pytest.mark.parametrize("factor", [2, 12])
def test_a_text_that_says_every_word_several_times_keeps_its_subjects(factor):
    planted = draw(0)
    model = NRT(num_samples=25, **QUIET).fit(planted.corpus.counts * factor)
    assert (np.sqrt(planted.topics) @ np.sqrt(model.topics_).T).max(axis=1).min() > 0.85


def test_a_very_long_text_is_judged_by_some_of_its_documents(monkeypatch):
    monkeypatch.setattr("jaxnrt.fitting.partition.MOST_TOKENS_ON_ACCELERATORS", 5000)
    model = LDA(5, burstiness="auto", num_start_sweeps=50, **QUIET).fit(draw(0.8).corpus)
    assert model.hyperparameters_["burstiness"] == pytest.approx(0.8, rel=0.15)


def test_counts_of_0_and_1_have_none():
    corpus = Corpus(draw(0.5).corpus.counts > 0)
    assert NRT(num_samples=5, **QUIET).fit(corpus).hyperparameters_["burstiness"] == 0


@pytest.mark.long
@BACKENDS
@pytest.mark.parametrize("model", [NRT(), LDA(5, burstiness="auto")], ids=["NRT", "LDA"])
def test_a_fit_finds_the_topics_and_predicts_with_the_repeats(model, backend, tmp_path):
    planted = draw(0.8)
    train, hidden = hold_out_tokens(planted.corpus, random_state=0)
    model.set_params(backend=backend, **QUIET).fit(train).save(tmp_path / "model.npz")
    burstiness = load(tmp_path / "model.npz").hyperparameters_["burstiness"]
    # Hiding a fifth of the tokens thins exp(burstiness) - 1 by as much.
    assert np.expm1(burstiness) == pytest.approx(0.8 * np.expm1(0.8), rel=0.15)
    assert model.num_topics_ == 5
    assert (np.sqrt(planted.topics) @ np.sqrt(model.topics_).T).max(axis=1).min() > 0.95
    assert 0.97 <= model.topic_shares_.sum() <= 1 + 1e-6
    tables = model.doc_topics_, model.topics_, hidden
    own = perplexity(*tables, seen=train.counts, burstiness=burstiness)
    assert own < 0.9 * perplexity(*tables)
    if backend == "native":
        assert held_out_perplexity(model, planted.corpus) == pytest.approx(own)


@pytest.mark.parametrize("model", [NRT.paper(), LDA()], ids=["paper", "LDA"])
def test_the_published_models_have_none(model):
    assert model.burstiness == 0


def test_rtm_has_no_such_option():
    assert "burstiness" not in RTM().get_params()


def test_a_word_said_over_and_over_sways_neither_a_new_document_nor_the_topics():
    planted = draw(0.8)
    model = NRT(**QUIET).fit(planted.corpus)
    first, second = (np.argsort(-topic)[:12] for topic in model.topics_[:2])
    counts = np.zeros((1, 300), int)
    counts[0, first], counts[0, second[-1]] = 1, 200
    assert model.transform(counts)[0].argmax() == 0
    before, after = model.topics_[1, second[-1]], model.update(counts).topics_[1, second[-1]]
    assert 0 < after - before < 20 / (model.topic_shares_[1] * planted.corpus.counts.nnz)
