"""The works that documents cite outside the corpus, as evidence for topics and missing links."""

import copy
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import jaxnrt
from jaxnrt import NRT, Corpus
from jaxnrt.corpus.cited_works import OutsideWorks
from jaxnrt.models.verdict import Verdict
from jaxnrt.predict.link_features import FEATURES, Network, Queries, Targets
from jaxnrt.predict.ranker import Ranker
from jaxnrt.report.methods import methods_of
from tests import planted
from tests.models.test_prediction import NEW, fit, rows

pytestmark = pytest.mark.usefixtures("_quick_compiling")

# Threes that cut across the subjects. Each cites a work of its own, and half have no links.
GROUPS = np.random.default_rng(0).permutation(36).reshape(12, 3)
LINKS = [(a, b) for a, b, _ in GROUPS[:6]] + [(b, c) for _, b, c in GROUPS[:6]]


def corpus_citing(is_cited):
    corpus = Corpus.from_texts(planted.texts(), LINKS)
    corpus.details.outside = OutsideWorks(sparse.csr_array(is_cited.astype(np.int32)), [])
    return corpus


@pytest.fixture(scope="module")
def model():
    return fit(corpus_citing((np.arange(36)[:, None, None] == GROUPS).any(axis=2)))


@pytest.fixture(scope="module")
def plain():
    return fit(Corpus.from_texts(planted.texts(), LINKS))


def test_documents_without_links_find_those_that_cite_the_same(model, plain):
    def found(model):
        targets = rows(model.suggest_links(top=2, ids=GROUPS[6:].ravel())["target"])
        return np.mean((targets.reshape(6, 6, 1) == GROUPS[6:, None]).any(axis=2))

    assert found(model) == 1
    assert found(plain) < 0.5


def test_they_are_no_citations_and_new_texts_do_without(model, plain):
    np.testing.assert_array_equal(model.fitted_.corpus.directed_links, LINKS)
    np.testing.assert_array_equal(model.doc_topics_, plain.doc_topics_)
    for linked_to in (None, [["0"], [], ["7"]]):
        ours, due = (one.suggest_links(NEW, linked_to=linked_to) for one in (model, plain))
        np.testing.assert_allclose(ours["score"], due["score"], atol=1e-3)


def test_a_document_that_cites_nothing_outside_is_scored_as_before(plain):
    model = fit(corpus_citing(np.arange(36)[:, None] < 10))
    ours, due = (one.suggest_links(ids=[3, 20])["score"] for one in (model, plain))
    np.testing.assert_allclose(ours[10:], due[10:], atol=1e-3)
    assert not np.allclose(ours[:10], due[:10], atol=1e-3)


def test_their_weights_are_learned_ahead_and_saved(model, tmp_path, monkeypatch):
    model._predictor.learn_ahead()
    model.save(tmp_path / "model.npz")
    due = model.suggest_links()
    monkeypatch.delattr(Ranker, "_examples_for")
    assert jaxnrt.load(tmp_path / "model.npz").suggest_links().equals(due)


def test_a_hidden_citation_is_not_a_shared_reference():
    """0 and 1 cite 2 and an outside work each; 3 cites the same one as 0."""
    words, outside = sparse.csr_array(np.eye(4)), sparse.csr_array([[1, 0], [0, 1], [0, 0], [1, 0]])
    targets = Targets(words, np.full((4, 2), 0.5), outside)
    query = Queries(words[:1], np.full((1, 2), 0.5), sparse.csr_array((1, 4)), np.array([0]))

    def cosines(links):
        features = Network(targets, np.array(links)).features(query)[0]
        return features[0, :, list(FEATURES).index("shared references")] ** 2

    twice, once = np.log(5 / 3) + 1, np.log(5 / 2) + 1
    due = [0, twice / np.hypot(twice, once) / np.sqrt(2), 0, 1 / np.sqrt(2)]
    np.testing.assert_allclose(cosines([[0, 2], [1, 2]]), due)
    np.testing.assert_allclose(cosines([[1, 2]]), [0, 0, 0, 1])


@pytest.fixture(scope="module")
def by_subject():
    """One link. The documents of a subject cite one work, and the last has lost its words."""
    corpus = Corpus.from_texts([*planted.texts()[:-1], ""], [(0, 1)])
    cited = sparse.csr_array(np.eye(3, dtype=np.int32)[planted.SUBJECT_OF_DOCUMENT])
    corpus.details.outside = OutsideWorks(cited, [])
    return corpus


def nrt(**options):
    return NRT(coupling=3, smoothing=0.3, **planted.QUICK | options)


@pytest.fixture(scope="module")
def tied(by_subject):
    return nrt().fit(by_subject)


def test_a_fit_takes_ties_as_it_would_links(by_subject, tied):
    ends = np.transpose(tied.fitted_.ties.nonzero())
    subjects = planted.SUBJECT_OF_DOCUMENT[ends[ends.sum(axis=1) > 1]]
    assert len(subjects) >= 5 * 36 - 2
    np.testing.assert_array_equal(*subjects.T)
    linked = nrt().fit(Corpus(by_subject.counts, tied.fitted_.ties))
    np.testing.assert_array_equal(tied.doc_topics_, linked.doc_topics_)
    assert tied.doc_topics_[-1].argmax() == planted.SUBJECT_OF_DOCUMENT[-1]


def test_ties_can_be_switched_off(by_subject, tied):
    due = nrt().fit(Corpus(by_subject.counts, by_subject.links)).doc_topics_
    np.testing.assert_array_equal(nrt(shared_references=0).fit(by_subject).doc_topics_, due)
    assert NRT.paper().shared_references == 0
    with pytest.raises(ValueError, match="shared_references must be"):
        nrt(shared_references=-1).fit(by_subject)


def test_ties_are_no_citations_and_survive_saving(by_subject, tied, tmp_path, monkeypatch):
    monkeypatch.delattr("jaxnrt.metrics.shared_references.most_coupled")
    tied.save(tmp_path / "model.npz")
    loaded = jaxnrt.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.doc_topics_, tied.doc_topics_)
    assert by_subject.num_links == loaded.fitted_.corpus.num_links == 1
    assert loaded.topic_links()["links"].sum() == pytest.approx(1)
    assert len(loaded.suggest_links(top=99, ids=[5])) == 35
    themes = loaded.themes(3)
    assert themes.statistics.times_cited.sum() == 1
    said = methods_of(loaded.fitted_, themes.statistics, [])
    assert "joined 1 pair" in said.paragraph
    assert "tied to up to 5 others" in said.paragraph
    assert any(line.startswith("Kessler") for line in said.references)


def test_an_update_finds_the_ties_again(tied):
    larger = tied.update(["river boat"], ids=["new"]).fitted_
    assert larger.ties.shape == (37, 37)


def test_an_update_gives_themes_by_ties_too(tmp_path):
    def table(name, texts, subjects):
        rows = (f"{name}{at},{texts[at]},work{one}" for at, one in enumerate(subjects))
        (tmp_path / name).write_text("\n".join(["id,text,cites", *rows]))
        return tmp_path / name

    known = table("known.csv", planted.texts(), planted.SUBJECT_OF_DOCUMENT)
    with pytest.warns(UserWarning, match="link"):
        model = nrt().fit(jaxnrt.read(known, links_column="cites"))
    due = model.themes(3).labels[np.unique(planted.SUBJECT_OF_DOCUMENT, return_index=True)[1]]
    with pytest.warns(UserWarning, match="link"):
        larger = model.update(table("new.csv", [planted.texts()[0], "", ""], range(3)))
    np.testing.assert_array_equal(larger.themes(3).labels[-3:], due)


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_from_before_ties_goes_on_without_them(version, by_subject, tmp_path):
    def resumed(corpus):
        shutil.copy(Path(__file__).parent / "formats" / f"checkpoint-{version}.npz", path)
        return NRT(**planted.QUICK).fit(corpus, checkpoint=path)

    path, corpus = tmp_path / "fit.npz", planted.corpus()
    due, corpus = resumed(corpus).doc_topics_, copy.deepcopy(corpus)
    corpus.details.outside = by_subject.details.outside
    first, again = resumed(corpus), NRT(**planted.QUICK).fit(corpus, checkpoint=path)
    for model in first, again:
        model.save(tmp_path / "model.npz")
        assert not jaxnrt.load(tmp_path / "model.npz").fitted_.has_shared_references
        np.testing.assert_array_equal(model.doc_topics_, due)


def test_a_checkpoint_refuses_other_ties(by_subject, tmp_path):
    nrt().fit(by_subject, checkpoint=tmp_path / "fit.npz")
    with pytest.raises(ValueError, match="cites other works outside it"):
        nrt().fit(Corpus(by_subject.counts, by_subject.links), checkpoint=tmp_path / "fit.npz")


def test_the_verdict_credits_shared_references(by_subject):
    model = NRT(**planted.QUICK).fit(by_subject)
    assert Verdict(model.fitted_).on_links().headline.startswith("The links and shared references")
