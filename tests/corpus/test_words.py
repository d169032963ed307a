"""What is cleaned away, which words stay whole, and how words are counted and shown."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxnrt.corpus import Corpus, Tokenizer
from jaxnrt.corpus.splits import split_documents
from jaxnrt.corpus.text.terms import singulars
from jaxnrt.corpus.tokenizer import count_phrases
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.themes.topic_words import TopicWords

FILLER = "apple " * 150


def bag(text, **options):
    corpus = Corpus.from_texts([text, "zz"], tokenizer=Tokenizer(**options))
    return dict(zip(corpus.vocabulary[:-1], corpus.counts.toarray()[0].tolist(), strict=False))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Apple. © 2015 Pip Ltd. All rights reserved.", "apple"),
        ("Apple. (C) 2010 Pip B.V. Published by Elsevier. A CC BY licence applies.", "apple"),
        ("Apple.© 2019, The Author(s).", "apple"),
        ("Apple.& COPY; 2023 Pip Ltd.", "apple"),
        ("Apple. Copyright 2004 John Pip & Sons.", "apple"),
        ("Apple. Crown Copyright © 2011.\n\nPear", "apple pear"),
        ("Apple. Â© 2015 Pip Ltd.", "apple"),
        ("Apple. Copyright by Pip.", "apple"),
        ("Apple. Copyright held by the owner/author(s).", "apple"),
        ("Apple. Copyright of the Pip Society,", "apple"),
        ("Apple. Copyright of the songs lapses.", "apple copyright songs lapses"),
        ("Apple. Copyright Pip 2010.", "apple"),
        ("Apple; Copyright of Pips is the property of Pip Ltd. Nobody may copy. Ask.", "apple"),
        ("Pear\n\nCopyright of ePips is the property of ePip and its content is secret.", "pear"),
        ("Copyright of songs is the property of singers.", "copyright songs property singers"),
        ("Title\n\nNA", "title"),
        ("Apple. (C) Royal Pip NV, Leiden, 2011", "apple"),
        ("Apple. 2019 Pip and Sons Ltd. All rights reserved.", "apple"),
        ("Apple. \u24b8 2020 Pip", "apple"),
        (
            "Apple. Copyright Act 1976 applies. (c) Pears fell 2010.",
            "apple copyright act applies pears fell",
        ),
        ("NF-\u03baB", "nf-\u03bab"),
        ("Apple. (C.) 2015 Pip Ltd.", "apple"),
        ("Apple. Author(s) retain copyright, but Pip receives a licence.", "apple"),
        ("Title\n\n© 2015 Pip Ltd. Apples ripen.", "title apples ripen"),
        (f"Pear. © 2015 Pip Ltd. Plum {FILLER}", "pear plum apple"),
        (
            "Copyright law matters. Matlab© runs, (c) plots",
            "copyright law matters matlab runs plots",
        ),
        ("Title\n\n[No abstract available]", "title"),
        ("[removed]", ""),
        ("Deleted genes [Figure not available: see fulltext.]", "deleted genes"),
        ("RT @a_b: #Cider (https://x.org/a?b=c) me@x.org www.x.org x.com/page", "cider"),
        ("u/someone likes doi:10.5555/abc.def cider", "likes cider"),
        ("RT pcr", "rt pcr"),
        ('<div class="a" itemscope>one<p>tree</div><script>var x</script>', "tree"),
        ("CO<sub>2</sub> and <i>Malus</i> &lt;b&gt;bark&lt;/b&gt;", "co2 malus bark"),
        ("yield<weight when size<limit, pear", "yield weight size limit pear"),
        (
            r"G\"odel \textbf{wins} 5% \citep[p. 3]{key2020} \href{http://x.org}{prize}",
            "gödel wins prize",
        ),
        (
            r"$\alpha$-pinene $\sum_{max} x$ \(\log n\) \begin{itemize}\item sap\end{itemize}",
            "\u03b1-pinene sap",
        ),
        ("costs $5 for pears and $6 for plums", "costs pears plums"),
        (r"broken \frac", "broken"),
        (
            rf"G\"odel \emph{{pear {FILLER} plum}} sap {FILLER} na\"ive",
            "gödel pear apple plum sap naïve",
        ),
        ("IL-6, COVID\u201119, C++ and C#; 5-HT, x-ray", "il-6 covid-19 c++ c# 5-ht x-ray"),
        (
            "SARS-CoV-2-infected anti-PD-L1 real-time 1990-2015",
            "sars-cov-2 infected anti pd-l1 real time",
        ),
        ("The fire system does interest", "fire system interest"),
    ],
)
def test_words(text, words):
    corpus = Corpus.from_texts([text, "zz"])
    assert set(corpus.vocabulary) - {"zz"} == set(words.split())


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*'<>/\\{}$%&"=©[] \n', "a", "div", "frac", "href", "begin", "!--"]))
)
def test_no_markup_stops_the_reading_or_hides_what_came_before(pieces):
    assert "cider" in Corpus.from_texts(["cider " + "".join(pieces)]).vocabulary


def test_the_first_rules_stay_available():
    words = bag("The IL-6 system, http://x.org © Pip <b>sap</b>", rules=1)
    assert set(words) == {"il", "http", "org", "pip", "sap"}


def test_extra_stop_words_and_phrases():
    text = "The Machine-learning machine, learning about sap; machine\nlearning saps"
    extra = ["machine learning", "SAP"]
    assert bag(text, extra_stop_words=extra) == {"learning": 1, "machine": 1, "saps": 1}
    assert bag(text, extra_stop_words=extra, lemmatize=True) == {"learning": 1, "machine": 1}
    assert bag("state of the art, art", extra_stop_words=["state of the art"]) == {"art": 1}


def test_lemmatize_counts_plurals_as_singulars():
    text = "boats boat ferries mice analyses wells news new lens physics gas"
    words = {"ferry": 1, "mouse": 1, "analysis": 1, "wells": 1, "news": 1, "new": 1, "lens": 1}
    assert bag(text, lemmatize=True) == words | {"boat": 2, "physics": 1, "gas": 1}
    assert Tokenizer(lemmatize=True).count(["Glyphs, meshes"], ["glyph", "mesh"]).sum() == 2


def test_plurals_need_their_singular():
    words = ["box", "boxes", "vertex", "vertices", "notes", "not", "gps", "gp", "gpus", "gpu"]
    assert singulars(words, words) == {"boxes": "box", "vertices": "vertex", "gpus": "gpu"}


def test_other_languages(refused):
    text = "Die Häuser und das Haus stehen an dem Fluss, der nicht tief ist"
    assert "language='german' (--language german)" in Corpus.from_texts([text]).notices[0]
    assert not {"und", "das"} & set(bag(text, language="DE"))
    with refused("language= .* must be one of .*spanish"):
        Tokenizer(language="klingon")
    with refused("for that language's list, set language="):
        Tokenizer("french")
    with refused("no dictionary of Korean"):
        Tokenizer(language="korean", lemmatize=True)


def test_forms_of_another_language_are_shown_as_one():
    corpus = Corpus.from_texts(["la red y las redes"], tokenizer=Tokenizer(language="spanish"))
    assert (corpus.vocabulary, corpus.terms().words) == (("red", "redes"), ["red"])


@pytest.fixture(scope="module")
def texts():
    rng, others = np.random.default_rng(0), [f"w{number}x" for number in range(60)]
    phrases = ["volume rendering", "vector field", "vector fields", "support vector machine"]
    ends = ["", "", "", ", volume. Rendering"]
    return [
        f"{phrases[row % 4]} {' '.join(rng.choice(others, 12))}{ends[row % 4]}" for row in range(24)
    ]


def test_phrases_are_kept_beside_the_counts(texts):
    corpus = Corpus.from_texts(texts)
    names, counts = corpus.details.phrases
    assert dict(zip(names, counts.sum(axis=0), strict=True)) == {
        "vector field": 12,
        "volume rendering": 6,
        "support vector machine": 6,
    }
    assert (count_phrases(texts, corpus.tokenizer, names).counts != counts).nnz == 0
    half = split_documents(corpus, np.arange(24) % 4 == 0).test
    assert half.details.phrases.counts.sum(axis=0).tolist() == [0, 6, 0]


@pytest.mark.parametrize("phrases", [False, True])
def test_leading_terms_join_plurals_and_show_phrases_whole(texts, phrases):
    corpus = Corpus.from_texts(texts, tokenizer=Tokenizer(phrases=phrases))
    doc_topics = np.eye(3)[[0, 1, 1, 2] * 6]
    chain = Estimate(doc_topics.T @ corpus.counts, doc_topics, None, {})
    words = TopicWords(chain, corpus.terms(), corpus.counts, corpus.details.phrases.counts)
    for topic, first in enumerate(["volume rendering", "vector field"]):
        leading = words.frequent(topic, 10)
        assert (leading[0], len(leading)) == (first, 10)
        assert not {"volume", "rendering", "field", "fields", "vector fields"} & set(leading)


def test_phrases_in_the_counts(texts):
    corpus = Corpus.from_texts(texts, tokenizer=Tokenizer(phrases=True, lemmatize=True))
    uses = dict(zip(corpus.vocabulary, corpus.counts.sum(axis=0), strict=True))
    assert (uses["vector_field"], uses["volume_rendering"], uses["volume"]) == (12, 6, 6)
    assert "vector" not in uses
    assert (corpus.tokenizer.count(texts, corpus.vocabulary) != corpus.counts).nnz == 0


def test_counts_with_a_vocabulary_show_plurals_joined():
    corpus = Corpus([[3, 4, 5, 1, 9]], vocabulary=["map", "maps", "tree", "graphic", "graphics"])
    assert corpus.terms().leading(corpus.counts.toarray()[0], 5, None) == [
        "graphics",
        "map",
        "tree",
    ]


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("spanish", "el trabajo del estado", {"trabajo", "estado"}),
        ("french", "la valeur de la parole", {"valeur", "parole"}),
        ("russian", "это жизнь", {"жизнь"}),
        ("turkish", "liman nas\u0131l şey", {"liman"}),
        ("hebrew", "אבל נמל של", {"נמל"}),
    ],
)
def test_stop_lists_drop_function_words_and_keep_things(language, text, words):
    corpus = Corpus.from_texts([text], tokenizer=Tokenizer(language=language))
    assert set(corpus.vocabulary) == words


def test_the_second_rules_count_as_they_were_released():
    text = "Silt.\n\nCopyright of Tides is the property of Gull Press. Readers may print it."
    assert ("print" in bag(text, rules=2), set(bag(text))) == (True, {"silt"})
    assert set(bag("el trabajo del puerto", language="spanish", rules=2)) == {"puerto"}
