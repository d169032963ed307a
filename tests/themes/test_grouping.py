"""The groups, their names and their topics."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

import jaxnrt
from jaxnrt import Corpus
from jaxnrt.themes.layout import lay_out
from jaxnrt.themes.themes import automatic_number
from tests.report import by_hand
from tests.themes import field
from tests.themes.field import FIELD, FILLER, SUBJECTS

FORMATS = Path(__file__).parents[1] / "models" / "formats"


def test_themes_are_the_subjects_named_by_their_phrases():
    themes = field.model().themes()
    table, of_subject = themes.table, field.themes_of_subjects(themes.labels)
    assert themes.labels.tolist() == [of_subject[subject] for subject in FIELD.subjects]
    assert table.documents.tolist() == sorted(np.bincount(FIELD.subjects), reverse=True)
    assert table.share.tolist() == [size / 400 for size in table.documents]
    for words, theme in zip(SUBJECTS, of_subject, strict=True):
        assert set(table.name[theme].split(", ")) <= set(words)
        assert words[0] in table.phrases[theme]
        assert not {"boat", "boats"} <= set(table.phrases[theme])
    np.testing.assert_allclose(themes.doc_themes.sum(axis=1), 1)
    assert (themes.doc_themes.argmax(axis=1) == themes.labels).all()


def test_filler_is_general_wording_and_the_other_topics_are_sub_themes():
    model = field.model()
    themes, words = model.themes(), model.top_words(3)
    (general,) = themes.general_topics
    assert set(words[general]) <= set(FILLER)
    for subject, theme in enumerate(field.themes_of_subjects(themes.labels)):
        (topic,) = themes.table.topics[theme]
        assert set(words[topic]) <= set(" ".join(SUBJECTS[subject]).split())


def test_the_most_cited_and_most_typical_documents():
    themes = field.model().themes()
    cited = np.bincount([target for _, target in FIELD.links], minlength=400)
    for theme, rows in themes.documents(3, by="cited").groupby("theme"):
        assert rows.cited_in_set.tolist() == sorted(cited[themes.labels == theme])[::-1][:3]
        assert rows.title.tolist() == [FIELD.corpus().titles[int(name[1:])] for name in rows.id]
    assert themes.documents(2)["rank"].tolist() == [1, 2] * 4


def test_a_document_about_nothing_much_is_not_typical():
    themes = field.model().themes()
    vague = int(np.argmax([sum(map(text.count, FILLER)) for text in FIELD.texts]))
    themes.statistics.grouping.memberships[:] = np.eye(4)[themes.labels] * 0.96 + 0.01
    themes.statistics.grouping.memberships[vague] = np.eye(4)[themes.labels[vague]]
    assert f"p{vague}" not in set(themes.documents(10).id)


def test_short_and_empty_documents_are_placed_and_make_no_theme():
    texts = [*FIELD.texts, *["violin"] * 40, "", "", "", ""]
    on_baking = int(np.flatnonzero(FIELD.subjects == 2)[0])
    model = field.fit(Corpus.from_texts(texts, [(440, on_baking), (441, 440)]))
    themes = model.themes(4)
    _, music, baking, _ = field.themes_of_subjects(themes.labels[:400])
    assert nmi(FIELD.subjects, themes.labels[:400]) == pytest.approx(1)
    assert themes.labels[400:].tolist() == [music] * 40 + [baking, baking, -1, -1]
    np.testing.assert_allclose(themes.doc_themes[-1], themes.table.share)


@pytest.mark.parametrize("longer", [41, 60, 120])
def test_a_subject_of_longer_texts_stays_one_theme(longer):
    rng, subjects = np.random.default_rng(0), np.arange(150) % 3
    words = np.kron(np.eye(3), np.ones(30) / 30)
    lengths = np.where(subjects, 40, longer)
    lengths = lengths if longer == 41 else rng.poisson(lengths)
    model = field.fit(Corpus(rng.multinomial(lengths, words[subjects])))
    assert nmi(subjects, model.themes(3).labels) == pytest.approx(1)


def test_links_are_followed_only_if_they_tell_something():
    rng = np.random.default_rng(0)
    counts = rng.binomial(FIELD.corpus().counts.toarray(), 0.15)  # too few words to go by alone

    def themes(links):
        return field.fit(Corpus(counts, links)).themes(4)

    real, shuffled, none = map(themes, (FIELD.links, rng.permutation(400)[FIELD.links], None))
    assert (
        shuffled.statistics.grouping.damping
        == none.statistics.grouping.damping
        == 0
        < real.statistics.grouping.damping
    )
    assert nmi(FIELD.subjects, real.labels) > nmi(FIELD.subjects, none.labels)
    has_words = counts.any(axis=1)
    assert nmi(shuffled.labels[has_words], none.labels[has_words]) == pytest.approx(1)


@pytest.mark.parametrize("path", sorted(FORMATS.glob("version-*.npz")), ids=lambda path: path.stem)
def test_every_saved_model_has_repeatable_themes(path):
    one, other = (jaxnrt.load(path).themes(3) for _ in range(2))
    assert one.table.documents.tolist() == [18, 11, 7]
    assert (one.doc_themes == other.doc_themes).all()


@pytest.mark.long
def test_other_chains_tell_how_stable_a_theme_is():
    assert field.model(4).themes().table.stability.tolist() == [1] * 4
    assert field.model().themes().table.stability.isna().all()


def test_the_number_follows_the_corpus():
    sizes = [(6, 50), (36, 3), (325, 170), (2752, 190), (10**6, 300)]
    assert [automatic_number(*size) for size in sizes] == [2, 3, 12, 20, 25]


def test_equal_documents_make_fewer_themes():
    model = by_hand.adopt(Corpus(np.ones((5, 2))), [([[0.5, 0.5]], np.ones((5, 1)), [1.0])])
    with pytest.warns(UserWarning, match="only 1 of 3 themes"):
        assert model.themes(3).labels.tolist() == [0] * 5


@pytest.mark.parametrize("number", [0, 2.5, "many", True, 401])
def test_a_bad_number_gets_one_line(number, refused):
    with refused("number of themes must be"):
        field.model().themes(number)


def test_the_map_gives_each_theme_a_disc_of_its_own():
    model = by_hand.large(600, 25, 50)
    labels = np.minimum(np.arange(600) % 40, 24)
    centres, radii, points = lay_out(model.doc_topics_, labels, list(range(25)))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
    assert gaps[np.triu_indices(25, 1)].min() > 0
    assert (np.linalg.norm(points - centres[labels], axis=1) < radii[labels]).all()
    np.testing.assert_allclose(radii**2 / (radii**2).sum(), np.bincount(labels) / 600)
