"""Counting in batches, in threads and with Arrow gives what the rules give, piece by piece."""

import threading
from collections import Counter
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxnrt.corpus import Corpus, Tokenizer
from jaxnrt.corpus.text import cleaning, splitting, tokens
from jaxnrt.corpus.text.words import RULES
from jaxnrt.utils.threads import in_threads

PARTS = [
    *"""-.,;:!?"'%*/$&=<>()[]{}@_+#\\ \t\n\x1c\xa0\u3000\u2013\u2014\u2018\u2019\u201c\u201d""",
    *"aZ7éÉßÿ÷İβ中\u0301\ud83d\0",
    *("ab", "CD", "ab-cd", "anti", "19", "--", "\n\n", "c++"),
    *("WWW.", "doi:", "http://", ".com/", "10.1234/", "u/"),
]
TEXTS = st.lists(st.sampled_from(PARTS) | st.characters(), max_size=25).map("".join)


def runs_by_text(found):
    spelled = np.array(found.runs, object)[found.numbers]
    return [own.tolist() for own in np.split(spelled, found.starts[1:-1])]


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
@settings(deadline=None, max_examples=100)
@given(st.lists(TEXTS, min_size=1, max_size=8))
def test_arrow_splits_as_the_rules_do(rules, texts):
    cleaned = (cleaning.PARAGRAPH_BREAK.sub(" . ", text) for text in rules.clean(texts))
    found = splitting.split_texts(texts, "words", rules)
    runs = ([run for piece in text.split() for run in rules.split(piece)] for text in cleaned)
    assert runs_by_text(found) == [[*own, ""] for own in runs]
    assert found.runs == sorted(set(found.runs))


@settings(deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=8))
def test_tokens_of_any_spelling_are_counted_as_they_are(texts):
    found = splitting.split_texts(texts, "spaces", RULES[3])
    for text, row in zip(texts, found.counts().toarray().tolist(), strict=True):
        assert +Counter(dict(zip(found.runs, row, strict=True))) == Counter(text.split())


@pytest.mark.parametrize(
    "address",
    ["FTP://ab", "Www.ab", "doi:", "10.1234/ab", "ab.IO/cd", "ab@cd.ef", "@ab", "U/abc"],
)
def test_no_address_passes_for_plain_words(address):
    found = splitting.split_texts([f"pear {address} plum"], "words", RULES[3])
    assert runs_by_text(found) == [["pear", "", "plum", ""]]


@pytest.mark.parametrize("options", [{}, {"phrases": True}, {"split": "spaces"}])
def test_the_size_of_batches_changes_nothing(monkeypatch, options):
    random = np.random.default_rng(0)
    terms = [f"word{number}" for number in range(300)]
    terms += ["volume rendering", "support vector machine", "x-ray."] * 8 + ["volume renderings"]
    terms += [r"$x^2$ na\"ive", "<i>in vivo</i>", "\n\n"]
    texts = [" ".join(random.choice(terms, random.integers(40))) for _ in range(80)]
    texts += [None, *texts[:5], ""]

    def counted():
        corpus = Corpus.from_texts(texts, tokenizer=Tokenizer(**options))
        names, uses = corpus.details.phrases
        arrays = corpus.counts.toarray(), uses.toarray(), corpus.details.originals
        return corpus.vocabulary, names, *(array.tolist() for array in arrays)

    whole = counted()
    assert "split" in options or {"volume rendering", "support vector machine"} <= set(whole[1])
    monkeypatch.setattr(splitting, "BATCH_LENGTH", 500)
    monkeypatch.setattr(splitting, "BATCH_PIECES", 16)
    monkeypatch.setattr(tokens, "BATCH_TOKENS", 30)
    assert counted() == whole


def test_a_users_function_stays_in_the_calling_thread(monkeypatch):
    monkeypatch.setattr(splitting, "BATCH_LENGTH", 1)
    callers = set()

    def split(text):
        callers.add(threading.current_thread())
        return text.split()

    Corpus.from_texts(["pear plum", "fig"] * 5, tokenizer=Tokenizer(split=split))
    assert callers == {threading.current_thread()}


def test_threads_keep_the_order_pass_on_errors_and_end():
    before = threading.active_count()
    assert list(islice(in_threads(str, count()), 100)) == list(map(str, range(100)))
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda number: 1 / number, range(-9, 9)))
    assert threading.active_count() == before
