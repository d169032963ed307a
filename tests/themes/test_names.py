"""A theme's name describes its documents."""

import numpy as np

from jaxnrt import Corpus
from jaxnrt.themes.naming import name_themes, names_from

OTHERS = ["harvest. orchard. tractor"] * 40


def named(texts, keywords=None):
    """Of one theme with these texts, beside another."""
    given = keywords and [*keywords, *["Harvest"] * len(OTHERS)]
    corpus = Corpus.from_texts([*texts, *OTHERS], keywords=given)
    labels = np.repeat([0, 1], [len(texts), len(OTHERS)])
    names, phrases = name_themes(corpus, labels, labels >= 0, given, [None, None])
    return names[0], phrases[0]


def test_no_name_repeats_a_word_or_another_name():
    phrases = [
        ["volume rendering", "rendered volumes", "design", "designers", "ray casting"],
        ["volume rendering", "transfer function", "ray casting", "opacity"],
        ["volume rendering"],
        [],
        ["volume rendering"],
    ]
    assert names_from(phrases, [None] * 4 + ["Opacity"]) == [
        "volume rendering, design",
        "transfer function, ray casting",
        "volume rendering (theme 2)",
        "(theme 3)",
        "Opacity",
    ]


def test_a_word_of_a_few_documents_is_listed_but_not_in_the_name():
    name, phrases = named(["april. " * 9 + "wage"] * 5 + ["wage. income"] * 31)
    assert (name, phrases) == ("wage, income", ["wage", "income", "april"])


def test_a_rare_phrase_does_not_stand_in_for_a_common_word():
    assert named(["minimum wage. " * 30] * 7 + ["wage"] * 29)[0] == "wage"


def test_without_a_common_word_the_best_rare_ones_make_the_name():
    texts = ["ash", "beech", "cedar"] * 6 + ["elm", "fir", "oak", "pine"] * 4
    assert sorted(named(texts)[0].split(", ")) == ["ash", "beech", "cedar"]


def test_the_authors_keywords_count():
    texts = ["april. notably. survey. wage"] * 20 + ["april. notably. survey"] * 5
    assert "wage" not in named(texts)[0]
    assert named(texts, ["Wages"] * 25)[0].startswith("wage")


def test_a_keyword_with_a_stop_word_is_a_phrase_where_the_texts_have_it():
    texts = ["The internet of things"] * 30
    assert named(texts, ["Internet of Things (IoT); smart homes"] * 30)[0] == "internet of things"


def test_abbreviations_are_spelled_out_and_long_phrases_are_whole():
    texts = ["magnetic tunnel junction. mtj. mtj. finite difference time domain"] * 30
    assert named(texts)[0] == "magnetic tunnel junction, finite difference time domain"


def test_keywords_must_be_one_for_each_text(refused):
    with refused("keywords has length 1 for 40 texts"):
        Corpus.from_texts(OTHERS, keywords=["harvest"])


def test_a_name_has_no_word_of_one_document_and_none_that_is_as_common_elsewhere():
    assert named(["estate. rental", *["estate"] * 4])[0] == "estate"
    assert named(["estate. harvest"] * 30)[0] == "estate"
