"""What holds for all four models."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline

import jaxnrt
from jaxnrt import CTM, LDA, NRT, RTM
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")

SHORT = {"num_start_sweeps": 100, "random_state": 0, "progress": False}
SAMPLED = {
    "NRT": NRT(**planted.QUICK),
    "LDA": LDA(3, num_samples=50, **SHORT),
    "RTM": RTM(3, num_warmup=50, num_samples=50, **SHORT),
}
MODELS = {
    f"{kind}-{backend}": clone(model).set_params(backend=backend)
    for kind, model in SAMPLED.items()
    for backend in ("native", "jax")
} | {"CTM": CTM(3, num_iterations=30, **SHORT)}
NEW = ["oven flour crust dough", "", "tide", "violin chord zebra piano", "zebra"]


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return clone(MODELS[request.param]).fit(planted.corpus())


def test_shapes(model):
    assert (model.num_topics_, model.topics_.shape, model.doc_topics_.shape) == (
        3,
        (3, 18),
        (36, 3),
    )
    for table in (model.topics_, model.doc_topics_, model.transform(NEW)):
        assert (table > 0).all()
        np.testing.assert_allclose(table.sum(axis=1), 1)
    np.testing.assert_allclose(model.topic_shares_, np.array([18, 11, 7]) / 36, atol=0.02)
    assert model.link_scores(NEW).shape == (5, 36)
    assert model.predict_words([["0"], []]).shape == (2, 18)
    assert model.trace_["log_likelihood"].shape == model.trace_["active_topics"].shape


def test_rows_keep_their_order(model):
    np.testing.assert_array_equal(model.doc_topics_.argmax(axis=1), planted.SUBJECT_OF_DOCUMENT)
    assert [set(words) for words in model.top_words(6)] == list(map(set, planted.SUBJECTS))
    assert model.transform(NEW).argmax(axis=1)[[0, 3]].tolist() == [2, 1]
    np.testing.assert_allclose(model.transform(NEW[::-1])[::-1], model.transform(NEW), atol=1e-5)


def test_transform_repeats_whatever_the_form(model):
    counts = jaxnrt.Tokenizer().count(NEW, model.vocabulary_)
    for same in (NEW, counts, counts.toarray()):
        np.testing.assert_array_equal(model.transform(same), model.transform(NEW))


def test_a_batch_of_one(model):
    for method in (model.transform, model.link_scores):
        alone = np.vstack([method([text]) for text in NEW])
        np.testing.assert_allclose(alone, method(NEW), atol=1e-4)


def test_an_empty_and_a_one_word_document(model):
    _, empty, one_word, _, unknown = model.transform(NEW)
    np.testing.assert_allclose(unknown, empty, atol=1e-6)
    assert one_word[0] > empty[0] > empty[2]
    np.testing.assert_allclose(np.exp(model.link_scores(NEW)).sum(axis=1), 1)


@pytest.mark.long
@pytest.mark.parametrize("kind", MODELS)
def test_an_empty_and_a_one_word_document_can_be_fitted(kind):
    corpus = jaxnrt.Corpus.from_texts([*planted.texts(), "", "oven"], [*planted.links(), (36, 0)])
    proportions = clone(MODELS[kind]).fit_transform(corpus)
    np.testing.assert_allclose(proportions.sum(axis=1), 1)
    assert proportions[-1, 2] > proportions[-2, 2]


def test_save_and_load(model, tmp_path):
    model.save(tmp_path / "model.npz")
    saved = model.fitted_.pack()  # the predictions below add what they learn
    for copy in (jaxnrt.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        np.testing.assert_equal(copy.fitted_.pack(), saved)
        for name in (one for one in dir(model) if one.endswith("_") and one[0] != "_"):
            if name in ("fitted_", "chains_"):
                continue
            np.testing.assert_equal(getattr(copy, name), getattr(model, name))
        np.testing.assert_array_equal(copy.transform(NEW), model.transform(NEW))
        np.testing.assert_array_equal(copy.link_scores(NEW), model.link_scores(NEW))
        assert copy.topic_links().equals(model.topic_links())


def test_options_set_after_the_fit_change_nothing(model, tmp_path):
    others = {"exposure": False, "link_function": "exponential", "eta": 9.0}
    changed = pickle.loads(pickle.dumps(model))
    changed.set_params(**{name: others[name] for name in others.keys() & model.get_params()})
    changed.save(tmp_path / "model.npz")
    assert jaxnrt.load(tmp_path / "model.npz").get_params() == model.get_params()
    method = "link_probabilities" if isinstance(model, RTM) else "transform"
    np.testing.assert_array_equal(getattr(changed, method)(NEW), getattr(model, method)(NEW))


@pytest.mark.long
def test_a_clone_is_unfitted_and_fits_alike(model):
    copy = clone(model)
    assert copy.get_params() == model.get_params()
    for method in (copy.transform, copy.link_scores, copy.suggest_links, copy.predict_words):
        with pytest.raises(NotFittedError):
            method(NEW)
    np.testing.assert_array_equal(copy.fit_transform(planted.corpus()), model.doc_topics_)


@pytest.mark.long
def test_a_pipeline(model):
    pipeline = Pipeline([("words", CountVectorizer()), ("model", clone(model))])
    pipeline.fit(planted.texts(), model__links=planted.links())
    np.testing.assert_array_equal(pipeline.transform(NEW), model.transform(NEW))
    assert len(pipeline.get_feature_names_out()) == 3


@pytest.mark.parametrize("kind", ["LDA-native", "LDA-jax"])
def test_several_chains_of_a_fixed_number_of_topics(kind):
    model = clone(MODELS[kind]).set_params(num_chains=2, alpha=0.1).fit(planted.corpus())
    assert model.trace_["log_likelihood"].shape == (2, 50)
    assert not np.array_equal(*model.trace_["log_likelihood"])
    assert (model.topic_stability_ > 0.99).all()
    np.testing.assert_allclose([chain.alpha_ for chain in model.chains_], 0.1)


BAD_OPTIONS = {
    "num_topics": [0, 2.5, "auto"],
    "alpha": [0, "symmetric", [0.1, 0.2]],
    "eta": [-1, float("nan"), "auto"],
    "burstiness": [-1, 11, "high", None],
    "num_start_sweeps": [-1],
    "num_warmup": ["auto"],
    "num_samples": [0],
    "num_chains": [0],
    "backend": ["gpu"],
    "num_threads": [0],
    "num_iterations": [0],
    "shrinkage": [0],
    "link_function": ["probit"],
    "non_links": [0],
    "random_state": [-1],
    "progress": ["no"],
}


@pytest.mark.parametrize("estimator", [LDA, RTM, CTM])
def test_each_option_is_checked(estimator, refused):
    for name in estimator().get_params():
        for value in BAD_OPTIONS[name]:
            with refused(f"{name} must be"):
                estimator(**{name: value}).fit(planted.corpus())


def test_rtm_needs_links(refused):
    with refused("RTM needs links"):
        RTM().fit(planted.corpus().counts)


@pytest.mark.parametrize("model", ["RTM-native", "RTM-jax"], indirect=True)
def test_rtm_gives_likely_links_within_a_subject(model):
    chances = model.link_probabilities(NEW[:1])[0]
    is_alike = planted.SUBJECT_OF_DOCUMENT == 2
    assert 0 < chances[~is_alike].max() < chances[is_alike].min() / 3 < 1 / 3
