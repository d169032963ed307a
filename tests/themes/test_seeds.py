"""Seeds give the user's subjects themes of their own."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import jaxnrt
from jaxnrt import Corpus
from jaxnrt.readers.seeds import read_seeds
from tests.themes import field
from tests.themes.field import FIELD

KNOWN = {"Baking": ["sour dough", "ovens"], "Sky": ["Black holes"]}


def members(themes, name):
    return themes.labels == themes.table.index[themes.table.name == name].item()


def test_seeded_themes_have_their_names_and_all_of_their_subject():
    themes = field.model(2).themes(4, seeds=KNOWN)
    assert ari(FIELD.subjects, themes.labels) == 1
    assert (members(themes, "Baking") == (FIELD.subjects == 2)).all()
    assert (members(themes, "Sky") == (FIELD.subjects == 3)).all()
    assert themes.table.stability.tolist() == [1] * 4
    assert members(themes, "Sky")[themes.labels == themes.transform(["comet"]).argmax()].all()


def test_a_subject_that_cuts_across_the_themes_gets_its_documents():
    is_ethical = np.arange(400) % 13 == 0
    texts = [
        f"{text}{' ethics. consent.' * 4 if on else ''}"
        for text, on in zip(FIELD.texts, is_ethical, strict=True)
    ]
    model = field.fit(Corpus.from_texts(texts))
    assert np.bincount(model.themes(4).labels[is_ethical]).max() < 0.6 * is_ethical.sum()
    found = members(model.themes(5, seeds={"Ethics": ["ethics"]}), "Ethics")
    assert found[is_ethical].mean() > 0.8
    assert not found[~is_ethical].any()


def test_with_as_many_themes_as_subjects_every_document_joins_one():
    assert sorted(field.model().themes(2, seeds=KNOWN).table.name) == ["Baking", "Sky"]


def test_each_set_of_seeds_keeps_its_edits_through_saving_and_updates(tmp_path):
    model = field.model()
    model.themes(seeds=KNOWN).rename({0: "Sailing"})
    model.save(tmp_path / "model.npz")
    larger = jaxnrt.load(tmp_path / "model.npz").update(["an oven for bread"])
    assert {"Sailing", "Baking", "Sky"} < set(larger.themes(seeds=KNOWN).table.name)
    assert members(larger.themes(seeds=KNOWN), "Baking")[-1]
    assert not {"Sailing", "Baking", "Sky"} & set(larger.themes().table.name)


def test_the_methods_paragraph_owns_up_to_seeds():
    model = field.model()
    assert "We steered 2 of" in jaxnrt.report.methods_text(model, themes=model.themes(seeds=KNOWN))
    assert "steered" not in jaxnrt.report.methods_text(model)


def test_words_that_the_model_lacks_are_told():
    with pytest.warns(UserWarning, match="words 'zebra', 'giant' are ignored"):
        themes = field.model().themes(seeds={"Sky": ["zebra", "giant planets"]})
    assert (members(themes, "Sky") == (FIELD.subjects == 3)).all()


def test_a_subject_that_gets_no_document_is_told():
    with pytest.warns(UserWarning, match="no theme is left for 'Same'"):
        field.model().themes(seeds={"Sky": ["comet"], "Same": ["comet"]})


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        (["comet"], "seeds must be a dict"),
        ({"Sky": "comet"}, "must be a list of words"),
        ({"Sky": []}, "must be a list of words"),
        ({" ": ["comet"]}, "needs a name"),
        ({"Sky": ["comet"], "sky": ["star"]}, "two subjects called 'sky'"),
        ({"Zoo": ["zebra", "the", ""]}, "no document has the seeds of 'Zoo'"),
        ({name: ["comet"] for name in "abcde"}, "name 5 subjects"),
    ],
)
def test_bad_seeds_get_one_line(seeds, message, refused):
    with refused(message):
        field.model().themes(4, seeds=seeds)


def test_a_file_of_seeds_as_people_save_it(sample, refused):
    text = "\ufeffAct 1: Sky : comet; black hole,\r\n\r\nBaking\uff1aoven\tloaf\r\nBaking: yeast"
    expected = {"Act 1: Sky": ["comet", "black hole"], "Baking": ["oven", "loaf", "yeast"]}
    assert read_seeds(sample.write("seeds.txt", text)) == expected
    with refused("line 2, is 'Baking, oven'; write a line for each subject"):
        read_seeds(sample.write("seeds.txt", "Sky: comet\nBaking, oven"))
    with refused("is empty"):
        read_seeds(sample.write("seeds.txt", "\n"))
