"""Adding documents to a fitted model."""

from pathlib import Path

import numpy as np
import pytest

import jaxnrt
from jaxnrt import Corpus, report
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity
from jaxnrt.predict.inference import learn_from
from tests import planted
from tests.themes import field
from tests.themes.field import FIELD

FORMATS = Path(__file__).parent / "formats"
KNOWN = 360
NEW_IDS = [f"p{row}" for row in range(KNOWN, 400)]
NEW_LINKS = [(f"p{a}", f"p{b}") for a, b in FIELD.links if a >= KNOWN]


@pytest.fixture(scope="module")
def model():
    model = field.fit(FIELD.corpus(KNOWN), num_chains=2)
    model.themes(4).rename({0: "Sailing"}).hide(3)
    return model


def test_numbers_themes_and_names_are_kept(model, tmp_path):
    topics = model.topics_.copy()
    model.update(FIELD.texts[KNOWN:], ids=NEW_IDS, links=NEW_LINKS).save(tmp_path / "model.npz")
    updated = jaxnrt.load(tmp_path / "model.npz")
    assert (len(model.ids_), (model.topics_ == topics).all()) == (KNOWN, True)
    assert updated.ids_ == FIELD.corpus().ids
    assert sorted(map(tuple, updated.fitted_.corpus.directed_links.tolist())) == FIELD.links
    assert 0 < np.abs(updated.topics_ - topics).sum(axis=1).max() < 0.1
    assert report.topic_table(updated).name.equals(report.topic_table(model).name)
    assert (updated.themes().labels[:KNOWN] == model.themes().labels).all()
    themes = updated.themes(4)
    assert themes.table.name.to_dict() == model.themes(4).table.name.to_dict()
    of_subject = field.themes_of_subjects(model.themes(4).labels, FIELD.subjects[:KNOWN])
    assert themes.labels.tolist() == [of_subject[subject] for subject in FIELD.subjects]
    assert (
        updated.fitted_.corpus.details.phrases.counts != FIELD.corpus().details.phrases.counts
    ).nnz == 0
    assert updated.suggest_links(ids=["p399"], top=1).target[0] in updated.ids_


def test_a_file_and_an_overlapping_corpus_give_the_same(model, sample):
    cited = [";".join(f"p{b}" for a, b in FIELD.links if a == row) for row in range(400)]
    rows = [*zip(FIELD.corpus().ids, FIELD.texts, FIELD.years, cited, strict=True)][KNOWN - 5 :]
    path = sample.write("new.csv", [["id", "text", "year", "cited"], *rows])
    with pytest.warns(UserWarning, match="5 documents already in the model"):
        from_file = model.update(path, links_column="cited")
    with pytest.warns(UserWarning, match="360 documents already in the model"):
        from_corpus = model.update(FIELD.corpus())
    np.testing.assert_allclose(from_file.doc_topics_, from_corpus.doc_topics_)
    assert from_file.themes(4).trends().equals(from_corpus.themes(4).trends())
    assert from_file.themes(4).flows().equals(from_corpus.themes(4).flows())
    assert from_file.themes(4).trends().total.tolist()[:10] == [40] * 10


@pytest.mark.parametrize("path", sorted(FORMATS.glob("version-*.npz")), ids=lambda path: path.stem)
def test_every_saved_model_takes_more_and_numbers_them_on(path):
    model = jaxnrt.load(path)
    updated = model.update(Corpus.from_texts(["oven yeast bread"] * 3, [(0, 1)]))
    assert (type(updated), len(set(updated.ids_))) == (type(model), 39)
    assert updated.doc_topics_[-3:].argmax(axis=1).tolist() == [2] * 3
    assert updated.fitted_.corpus.directed_links[-1].tolist() == [36, 37]
    assert updated.fitted_.corpus.num_links == len(planted.links()) + 1


def test_topics_learn_the_expected_counts():
    topics, counts = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5]]), Corpus([[2, 4, 0]]).counts
    proportions = np.array([[0.75, 0.25]])
    learned, sizes, _ = learn_from(topics, np.array([7, 7]), 1, counts, lambda _: proportions, 1)
    np.testing.assert_allclose(learned, [[7 / 15, 8 / 15, 0], [0, 6 / 11, 5 / 11]])
    np.testing.assert_allclose(sizes, [12, 8])


def test_it_predicts_as_well_as_a_new_fit():
    seen, hidden = hold_out_tokens(FIELD.corpus(), random_state=0)
    updated = field.fit(Corpus(seen.counts[:KNOWN])).update(seen.counts[KNOWN:])
    ours, whole = (
        perplexity(one.doc_topics_, one.topics_, hidden) for one in (updated, field.fit(seen))
    )
    assert ours < 1.02 * whole


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"X": FIELD.texts[:2], "ids": ["p0", "p1"]}, "already has all"),
        (
            {"X": ["comet star loaf violin", "oven"], "ids": ["p0", "n"]},
            "other texts under the ids 'p0'",
        ),
        ({"X": ["boat"], "links_column": "cited"}, "only to files"),
        ({"X": []}, "no documents"),
    ],
)
def test_a_mistake_gets_one_line(model, arguments, cause, refused):
    with refused(cause):
        model.update(**arguments)
