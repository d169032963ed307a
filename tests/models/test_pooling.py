"""What several chains predict together, `score`, and features for a pipeline."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from jaxnrt import LDA, NRT, Corpus
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.datasets import make_planted
from jaxnrt.evaluation import completion_perplexity, held_out_perplexity
from jaxnrt.metrics.perplexity import perplexity
from tests import planted

pytestmark = pytest.mark.filterwarnings("ignore:the chains disagree")
SHORT = {"num_warmup": 10, "num_samples": 10, "random_state": 0, "progress": False}


@pytest.fixture(scope="module")
def corpus():
    options = {"topic_concentration": 0.1, "mix_concentration": 0.1, "link_threshold": 0.7}
    return make_planted(8, 120, 80, 30, **options, burstiness=0.3, random_state=0).corpus


@pytest.fixture(scope="module")
def model(corpus):
    return NRT(num_chains=3, smoothing=0.3, **SHORT).fit(hold_out_tokens(corpus, random_state=0)[0])


def mean_of(model, predict):
    return np.mean([predict(chain) for chain in model.chains_], axis=0)


def test_words_have_the_mean_of_the_chains_chances(model, corpus):
    linked = [model.ids_[:2], []]
    expected = mean_of(model, lambda chain: chain.predict_words(linked))
    np.testing.assert_allclose(model.predict_words(linked), expected)
    chances = mean_of(model, lambda chain: chain.doc_topics_ @ chain.topics_)
    train, hidden = hold_out_tokens(corpus, random_state=0)
    repeats = {"seen": train.counts, "burstiness": model.hyperparameters_["burstiness"]}
    expected = perplexity(chances, np.eye(80), hidden, **repeats)
    assert held_out_perplexity(model, corpus) == pytest.approx(expected)


def test_similarities_are_the_mean_of_the_chains(model):
    def similarities(fitted):
        table = fitted.similar_documents(top=119, ids=model.ids_[:1])
        return table.sort_values("target")["score"].to_numpy()

    np.testing.assert_allclose(similarities(model), mean_of(model, similarities), rtol=1e-5)


def test_links_are_ranked_by_all_chains_and_explained_by_one(model, corpus):
    new, own = corpus.counts[:2], model.chains_[model.representative_chain_]
    assert not np.allclose(model.link_scores(new), own.link_scores(new))
    best = model.suggest_links(new, top=1, rank_by="probability")["target"]
    assert best.tolist() == [model.ids_[row] for row in model.link_scores(new).argmax(axis=1)]
    table = model.suggest_links(new, linked_to=[model.ids_[:1], []], explain=True)
    assert max(map(max, filter(None, table["shared_topics"]))) < model.num_topics_
    np.testing.assert_array_equal(model.transform(new), own.transform(new))


def test_the_score_is_the_mean_log_chance_of_the_unseen_half(model, corpus):
    seen, rest = hold_out_tokens(Corpus(corpus.counts), 0.5, random_state=0)
    chances = mean_of(model, lambda chain: chain.transform(seen.counts) @ chain.topics_)
    repeats = {"seen": seen.counts, "burstiness": model.hyperparameters_["burstiness"]}
    expected = -np.log(perplexity(chances, np.eye(80), rest, **repeats))
    assert model.score(corpus.counts) == pytest.approx(expected)
    assert completion_perplexity(model, corpus) == pytest.approx(np.exp(-expected))


def test_the_score_lets_scikit_learn_choose():
    search = GridSearchCV(LDA(num_start_sweeps=20, **SHORT), {"num_topics": [1, 3]}, cv=2)
    assert search.fit(planted.corpus().counts).best_params_ == {"num_topics": 3}


def test_a_pipeline_can_train_and_predict_on_the_same_features(corpus):
    model = NRT(features="text", smoothing=0.5, **SHORT)
    features = model.fit_transform(corpus)
    np.testing.assert_array_equal(features, model.transform(corpus.counts))
    assert np.abs(features - model.doc_topics_).max() > 0.1
    known, labels = planted.corpus(), planted.SUBJECT_OF_DOCUMENT
    pipeline = make_pipeline(NRT(features="text", **planted.QUICK), LogisticRegression())
    pipeline.fit(known.counts, labels, nrt__links=known.links)
    assert pipeline.score(known.counts, labels) == 1
