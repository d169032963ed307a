import dataclasses
import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from jaxnrt.corpus import Corpus, Tokenizer
from jaxnrt.corpus.notices import DroppedInputWarning


def vocabulary(texts, **options):
    return set(Corpus.from_texts(texts, tokenizer=Tokenizer(**options)).vocabulary)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("3D in 1999, 2.5 x snake_case", "3d in snake case"),
        ("Caf\u00e9 cafe\u0301 l'été", "café été"),
        ("\ufb01sh \uff26\uff29\uff33\uff28 hy\u00adphen Brand\u2122", "fish hyphen brand"),
        ("\u0130zmir Straße", "izmir straße"),
        ("किताब नदी। १२३", "किताब नदी"),
        ("水 喝 Python编程 물", "水 喝 python 编程 물"),
        ("コンピューター 本", "コンピューター 本"),
        ("<p class='big'>one<br/>two</p><!-- no --><style>p {color: red}</style>", "one two"),
        ("caf&eacute; &amp; tea&nbsp;pot &amp;amp; cut&copy", "café tea pot cut copy"),
        ("low < mid and high > top", "low mid and high top"),
        ("low <mid and high> top", "low mid and high top"),
        ("\x1b[31mred\x1b[0m", "red"),
    ],
)
def test_words(text, words):
    assert vocabulary([text], stop_words=None) == set(words.split())


def test_stop_words():
    assert vocabulary(["The river doesn't bend"]) == {"river", "bend"}
    assert vocabulary(["the été river"], stop_words=["E\u0301TÉ"]) == {"the", "river"}


def test_limits_and_their_notices():
    texts = ["ant bee cat", "ant bee", "ant bee", "ant dog dog dog dog dog"]
    assert vocabulary(texts, min_df=2) == vocabulary(texts, min_df=0.5) == {"ant", "bee"}
    assert vocabulary(texts, max_df=2) == vocabulary(texts, max_df=0.5) == {"cat", "dog"}
    assert vocabulary(texts, max_words=2) == {"ant", "dog"}
    assert Corpus.from_texts(texts, tokenizer=Tokenizer(min_df=2)).notices == (
        "2 words in fewer than 2 documents dropped: 'dog', 'cat'",
        "1 near-duplicate kept, each in the theme of its original: "
        "the largest group has 2 texts, '1', '2'",
    )


def test_limits_that_leave_nothing_are_named(refused):
    with refused(r"no word is left.*min_df= \(--min-df\)"):
        vocabulary(["ant", "bee"], min_df=3)


def test_defaults_match_the_usual_vectorizer_on_a_thousand_documents():
    draws = np.random.default_rng(0).zipf(1.3, (1000, 20))
    texts = ["the " + " ".join(f"w{number}" for number in row) for row in draws]
    usual = CountVectorizer(stop_words="english", min_df=5, max_df=0.5, max_features=20_000)
    expected = usual.fit_transform(texts)
    corpus = Corpus.from_texts(texts)
    assert list(corpus.vocabulary) == list(usual.get_feature_names_out())
    assert (corpus.counts != expected).nnz == 0
    assert (corpus.tokenizer.count(texts, corpus.vocabulary) != expected).nnz == 0


def test_count_uses_the_given_vocabulary():
    counts = Tokenizer().count(["Sun, sun and comet", "", "moon"], ["Moon", "sky", "sun"])
    assert counts.toarray().tolist() == [[0, 0, 2], [0, 0, 0], [1, 0, 0]]
    assert counts.dtype == np.int32
    assert Tokenizer().count([""], ["sun"]).toarray().tolist() == [[0]]


@pytest.mark.parametrize(
    "text", ["小船停在河边的港口", "わたしは毎日音楽を聞きます", "ฉันชอบฟังเพลงทุกวันตอนเช้า"]
)
def test_unsegmented_text_is_refused(text, refused):
    with refused("word segmentation"):
        Corpus.from_texts([text])
    with refused("word segmentation"):
        Tokenizer().count([text], ["港口"])


def test_a_little_unsegmented_text_warns():
    with pytest.warns(DroppedInputWarning, match="1 clause dropped.*segmentation"):
        assert vocabulary(["river " * 50, "小船停在河边的港口"]) == {"river"}


def test_segmented_text_keeps_its_long_words():
    assert "奥林匹克运动会" in vocabulary(["我们 喜欢 观看 奥林匹克运动会 比赛"])
    assert Tokenizer().count(["奥林匹克运动会"], ["奥林匹克运动会"]).sum() == 1


@pytest.mark.parametrize(
    "tokenizer",
    [
        Tokenizer(),
        Tokenizer(None, np.int64(2), np.float32(0.25), None),
        Tokenizer({"été", "and"}, 0.01, 40.0, np.int32(9)),
    ],
)
def test_json_round_trip(tokenizer):
    restored = Tokenizer(**json.loads(json.dumps(dataclasses.asdict(tokenizer))))
    assert restored == tokenizer
    assert hash(restored) == hash(tokenizer)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("stop_words", "french"),
        ("stop_words", [1]),
        ("min_df", -1),
        ("min_df", 2.5),
        ("max_df", 0),
        ("max_df", float("nan")),
        ("max_words", 0),
        ("split", "commas"),
    ],
)
def test_bad_options(option, value, refused):
    with refused(f"{option}= .* must be"):
        Tokenizer(**{option: value})


def test_numbers_and_single_letters_are_accounted_for():
    assert Corpus.from_texts(["sun x 1999 x"]).notices == (
        "2 words of only digits or one letter dropped: 'x', '1999'",
    )


def test_splitting_at_spaces_keeps_tokens_as_they_are(refused):
    assert vocabulary(["The C++ new_york 7 <b>"], split="spaces") == {"C++", "new_york", "7", "<b>"}
    counts = Tokenizer(split="spaces").count(["US us us"], ["US", "Us"])
    assert counts.toarray().tolist() == [[1, 0]]
    with refused("word segmentation"):
        vocabulary(["小船停在河边的港口"], split="spaces")


def test_a_function_of_your_own(refused):
    tokenizer = Tokenizer(min_df=2, split=lambda text: iter(text.split("/")))
    corpus = Corpus.from_texts(
        ["奥林匹克运动会/a b/ /c", "a b/奥林匹克运动会"], tokenizer=tokenizer
    )
    assert corpus.vocabulary == ("a b", "奥林匹克运动会")
    assert tokenizer.count(["a b/a b/d"], corpus.vocabulary).toarray().tolist() == [[2, 0]]
    with refused("split must return a list of strings, not 'sun'"):
        vocabulary(["Sun"], split=str.lower)
