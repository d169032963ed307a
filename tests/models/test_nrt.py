"""The estimator, on a corpus whose topics are known."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import jaxnrt
from jaxnrt import NRT, Corpus
from tests import planted
from tests.planted import QUICK, SUBJECT_OF_DOCUMENT, SUBJECTS

pytestmark = pytest.mark.usefixtures("_quick_compiling")

NEW_TEXTS = ["oven yeast dough, and a zebra", "boat tide river sail", "", "cello"]


@pytest.fixture(scope="module", params=["native", "jax"])
def model(request):
    return NRT(backend=request.param, **QUICK).fit(planted.corpus())


def assert_finds_the_subjects(model):
    assert [set(words) for words in model.top_words(6)[:3]] == list(map(set, SUBJECTS))
    np.testing.assert_array_equal(model.doc_topics_.argmax(axis=1), SUBJECT_OF_DOCUMENT)
    np.testing.assert_allclose(model.topic_shares_[:3], np.array([18, 11, 7]) / 36, atol=0.04)


def test_finds_the_subjects_largest_first(model):
    assert_finds_the_subjects(model)
    assert model.num_topics_ == 3


@pytest.mark.long
def test_the_truncated_sampler_finds_them_too(model):
    assert_finds_the_subjects(clone(model).set_params(sampler="truncated").fit(planted.corpus()))


@pytest.mark.long
def test_the_papers_settings_find_them_too():
    model = NRT.paper(initial_topics=20, **QUICK).fit(planted.corpus())
    assert_finds_the_subjects(model)
    assert (model.field, model.coupling, model.b0) == ("beta", 1, 1)
    assert not model.normalize_degree
    assert not model.exposure


def test_attributes(model):
    assert model.topics_.shape == (3, 18)
    assert model.components_ is model.topics_
    assert model.doc_topics_.shape == (36, 3)
    np.testing.assert_allclose(model.topics_.sum(axis=1), 1)
    np.testing.assert_allclose(model.doc_topics_.sum(axis=1), 1)
    for name in ("active_topics", "log_likelihood"):
        assert model.warmup_trace_[name].shape == (1, 300)
        assert model.trace_[name].shape == (1, 100)
    assert model.trace_["active_topics"].min() >= 3


@pytest.mark.long
def test_the_seed_fixes_the_result(model):
    again = clone(model).fit(planted.corpus())
    other = clone(model).set_params(random_state=2**70).fit(planted.corpus())
    np.testing.assert_array_equal(again.topics_, model.topics_)
    np.testing.assert_array_equal(again.doc_topics_, model.doc_topics_)
    np.testing.assert_array_equal(again.trace_["log_likelihood"], model.trace_["log_likelihood"])
    assert not np.array_equal(other.trace_["log_likelihood"], model.trace_["log_likelihood"])


def test_a_pipeline_with_links_gives_the_same_fit(model):
    pipeline = make_pipeline(CountVectorizer(), clone(model))
    proportions = pipeline.fit_transform(planted.texts(), nrt__links=planted.links())
    np.testing.assert_array_equal(proportions, model.doc_topics_)
    np.testing.assert_array_equal(pipeline.transform(NEW_TEXTS), model.transform(NEW_TEXTS))
    assert list(pipeline.get_feature_names_out()) == ["nrt0", "nrt1", "nrt2"]


def test_transform_places_new_texts(model):
    proportions = model.transform(NEW_TEXTS)
    np.testing.assert_allclose(proportions.sum(axis=1), 1)
    # A text with no words leans to the commonest subject.
    assert proportions.argmax(axis=1).tolist() == [2, 0, 0, 1]
    assert proportions[:2].max(axis=1).min() > 0.9


def test_transform_agrees_across_forms_of_input(model):
    expected = model.transform(NEW_TEXTS)
    counts = jaxnrt.Tokenizer().count(NEW_TEXTS, model.vocabulary_)
    own_vocabulary = Corpus.from_texts(NEW_TEXTS)
    texts = pd.Series(NEW_TEXTS), np.array(NEW_TEXTS), iter(NEW_TEXTS)
    for form in (counts, counts.toarray().tolist(), Corpus(counts), own_vocabulary, *texts):
        np.testing.assert_array_equal(model.transform(form), expected)
    np.testing.assert_array_equal(model.transform(NEW_TEXTS[:1]), expected[:1])


def test_transform_ignores_options_set_after_the_fit(model):
    changed = copy.deepcopy(model).set_params(b0=50, exposure=False)
    np.testing.assert_array_equal(changed.transform(NEW_TEXTS), model.transform(NEW_TEXTS))


def test_transform_refuses_what_it_cannot_match(model, refused):
    with refused("4 columns, but the model has 18 words"):
        model.transform(np.ones((2, 4)))
    with refused("no word in common"):
        model.transform(Corpus.from_texts(["zebra giraffe"]))
    with refused("texts"):
        model.transform("one text, not a list")
    with refused("no documents"):
        model.transform([])
    with refused("one column"):
        model.transform(pd.DataFrame({"text": NEW_TEXTS}))
    with refused("join lists of words"):
        model.transform([["boat", "tide"], ["cello"]])
    with refused("negative"):
        model.transform(-np.ones((1, 18)))
    on_counts = clone(model).fit(planted.corpus().counts, links=planted.links())
    with refused("fitted on counts"):
        on_counts.transform(NEW_TEXTS)


def test_worker_processes_can_pass_a_model_back(model):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).topics_, model.topics_)


def test_an_unfitted_model_says_so(tmp_path):
    for use in (lambda m: m.transform(NEW_TEXTS), NRT.top_words, lambda m: m.save(tmp_path / "m")):
        with pytest.raises(NotFittedError):
            use(NRT())


def test_progress_shows_topics_and_likelihood_on_standard_error(model, capsys):
    clone(model).set_params(progress=True).fit(planted.corpus())
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "400/400" in printed.err
    assert f"topics={model.trace_['active_topics'][0, -1]}, log-likelihood=-" in printed.err


@pytest.mark.parametrize(("sampler", "kind"), [("truncated", "truncation"), ("slice", "ceiling")])
@pytest.mark.long
def test_a_limit_that_binds_warns(sampler, kind, model):
    with pytest.warns(UserWarning, match=f"the {kind} binds.*raise max_topics") as caught:
        model = clone(model).set_params(sampler=sampler, max_topics=2).fit(planted.corpus())
    assert caught[0].filename == __file__
    assert model.warmup_trace_["active_topics"].max() == 2
    assert model.num_topics_ == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.long
def test_a_limit_with_room_does_not_warn():
    assert NRT(sampler="truncated", max_topics=16, **QUICK).fit(planted.corpus()).num_topics_ == 3


def test_the_columns_of_a_table_are_matched_by_name(model):
    corpus = planted.corpus()
    table = pd.DataFrame(corpus.counts.toarray(), columns=corpus.vocabulary)
    fitted = clone(model).fit(table, SUBJECT_OF_DOCUMENT, links=corpus.links)
    assert fitted.top_words() == model.top_words()
    np.testing.assert_array_equal(fitted.transform(table.iloc[:, ::-1]), model.transform(corpus))


def test_narrow_numpy_integers_do_not_overflow(model):
    narrow = clone(model).set_params(num_warmup=np.int16(300), num_samples=np.int8(100))
    np.testing.assert_array_equal(narrow.fit(planted.corpus()).topic_shares_, model.topic_shares_)
