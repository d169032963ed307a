"""A saved model keeps any names and rules, and treats new documents as it did before."""

import copy
import dataclasses

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import jaxnrt
from jaxnrt import Corpus, Tokenizer
from jaxnrt.cli import main
from tests import planted
from tests.models.test_saving import FIXTURES

pytestmark = pytest.mark.usefixtures("_quick_compiling")

quick = settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
NAMES = st.text(st.characters(codec=None), max_size=5)
TOKENIZERS = st.builds(
    Tokenizer,
    st.sampled_from(["english", None]) | st.lists(NAMES, max_size=3),
    st.sampled_from(["auto", 0, 2]) | st.floats(0.01, 0.99),
    st.sampled_from(["auto", 1, 30]) | st.floats(0.01, 0.99),
    st.none() | st.integers(1, 10**6),
    st.sampled_from(["words", "spaces", "lists"]),
)


@pytest.fixture(scope="module")
def model():
    return jaxnrt.load(FIXTURES / "version-1-lda.npz")


def refitted(model, tokenizer, links=(), **names):
    """The same topics, as if fitted under other names and rules."""
    old, changed = model.fitted_.corpus, copy.copy(model)
    corpus = Corpus(old.counts, links, **{"vocabulary": old.vocabulary} | names)
    corpus.tokenizer = tokenizer
    changed.fitted_ = dataclasses.replace(model.fitted_, corpus=corpus)
    return changed


def reloaded(model, folder):
    model.save(folder / "model.npz")
    return jaxnrt.load(folder / "model.npz")


@quick
@given(
    names=st.lists(NAMES, min_size=1, max_size=4),
    links=st.lists(st.tuples(st.integers(0, 35), st.integers(0, 35)), max_size=8),
    tokenizer=st.none() | TOKENIZERS,
)
def test_names_links_and_rules_come_back(model, tmp_path, names, links, tokenizer):
    ids = [f"{row}:{names[row % len(names)]}" for row in range(36)]
    before = refitted(model, tokenizer, links, ids=ids, vocabulary=ids[:18])
    after = reloaded(before, tmp_path)
    assert (after.ids_, after.vocabulary_) == (tuple(ids), tuple(ids[:18]))
    old, new = before.fitted_.corpus, after.fitted_.corpus
    assert new.tokenizer == tokenizer
    assert (new.counts != old.counts).nnz == 0
    np.testing.assert_array_equal(new.directed_links, old.directed_links)
    np.testing.assert_array_equal(after.topics_, before.topics_)
    np.testing.assert_array_equal(after.doc_topics_, before.doc_topics_)


@quick
@given(place=st.integers(0, 10**6), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_changes_nothing(model, tmp_path, place, bit):
    data = bytearray((FIXTURES / "version-1-lda.npz").read_bytes())
    data[place % len(data)] ^= 1 << bit
    (tmp_path / "model.npz").write_bytes(data)
    try:
        loaded = jaxnrt.load(tmp_path / "model.npz")
    except ValueError as error:
        is_right = "is damaged" in str(error)
    else:
        is_right = loaded.ids_ == model.ids_ and np.array_equal(loaded.topics_, model.topics_)
    assert is_right


def test_a_function_is_not_saved_and_its_tokens_are_asked_for(model, tmp_path, refused):
    before = refitted(model, Tokenizer(split=lambda text: text.split("/")))
    after, expected = reloaded(before, tmp_path), model.transform(["oven flour"])
    np.testing.assert_array_equal(before.transform(["oven/flour"]), expected)
    np.testing.assert_array_equal(after.transform([["oven", "flour"]]), expected)
    with refused("split by your own code.*list of words"):
        after.transform(["oven/flour"])


def test_a_model_of_counts_takes_tokens_and_bags(model):
    on_counts, expected = refitted(model, None), model.transform(["boat boat"])
    bag = [(model.vocabulary_.index("boat"), 2)]
    np.testing.assert_array_equal(on_counts.transform([["boat", "boat", "comet"]]), expected)
    np.testing.assert_array_equal(on_counts.transform(iter([bag])), expected)


@pytest.mark.long
def test_predict_reads_each_kind_of_new_document(model, sample, capsys):
    saved, word = str(FIXTURES / "version-1-lda.npz"), planted.SUBJECTS[0][1]
    words = str(sample.write("words.txt", f"comet\n{word}\n"))
    printed = []
    for name, content, options in (
        ("new.txt", f"{word} {word}", ["--format", "lines"]),
        ("new.ldac", f"1 {model.vocabulary_.index(word)}:2", []),
        ("new.dat", "2 0:1 1:2", ["--vocabulary", words]),
    ):
        assert main(["predict", saved, str(sample.write(name, content)), *options]) == 0
        printed.append(capsys.readouterr().out.split("\n", 1))
    headings, predictions = zip(*printed, strict=True)
    assert headings == (f"0: {word} {word}", "0", "0")  # only a text has a title
    assert word in predictions[0]
    assert len(set(predictions)) == 1
