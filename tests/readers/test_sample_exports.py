"""Sample exports, each with its right result.

Their text and names are invented, and their layouts follow real exports. Some differ only in their
bytes, so do not save them again. The bibliographic ones hold the same four papers: the second has
no DOI, the third a DOI with a semicolon, and the fourth no abstract.
"""

from pathlib import Path

import pytest

from jaxnrt import read
from jaxnrt.corpus import Tokenizer
from jaxnrt.corpus.dates import read_dates
from jaxnrt.corpus.notices import DroppedInputWarning

FOLDER = Path(__file__).parent / "exports"

SCOPUS = [f"scopus_{kind}.csv" for kind in ("2021", "2023", "2025", "ragged")]
OPENALEX = ["openalex.jsonl", "openalex_page.json", "openalex_array.json", "openalex_pandas.csv"]
WEB_OF_SCIENCE = ["wos_plain.txt", "wos_tab.txt", "wos.bib", "wos_batches"]
BOILERPLATE = {"gullwing", "press", "ltd", "rights", "reserved", "abstract", "available", "thanks"}


def assert_papers(corpus, *, with_links=True):
    assert [title.split()[0] for title in corpus.titles] == [
        "Silt",
        "Dredging",
        "Anchors",
        "Mooring",
    ]
    assert corpus.titles[0].rstrip(".") == "Silt movement in small tidal harbours"
    assert list(corpus.metadata["year"]) == ["2015", "2016", "2018", "2020"]
    assert not BOILERPLATE & set(corpus.vocabulary)
    assert "neap" in corpus.vocabulary
    links = [[1, 0], [2, 0], [2, 1], [3, 0], [3, 1], [3, 2]]
    assert corpus.directed_links.tolist() == (links if with_links else [])


def uses(corpus, row=None):
    counts = corpus.counts if row is None else corpus.counts[[row]]
    return dict(zip(corpus.vocabulary, counts.sum(axis=0), strict=True))


def has_notice(corpus, text):
    return any(text in notice for notice in corpus.notices)


@pytest.mark.parametrize("name", [*WEB_OF_SCIENCE, *SCOPUS, *OPENALEX, "lens.csv"])
def test_no_option(name):
    corpus = read(FOLDER / name)
    assert_papers(corpus)
    assert uses(corpus, 0)["silt"] == 4
    assert name not in WEB_OF_SCIENCE or has_notice(corpus, "4 by id or DOI, 2 by their text")


def test_batches_as_files():
    assert_papers(read([FOLDER / "wos_batches" / f"savedrecs{end}.txt" for end in ("", " (1)")]))


def test_utf_16(refused):
    assert_papers(read(FOLDER / "wos_tab_utf16.txt", encoding="utf-16"))
    with refused("encoding="):
        read(FOLDER / "wos_tab_utf16.txt")


@pytest.mark.parametrize("name", SCOPUS)
def test_scopus_with_named_columns(name):
    texts = ["Title", "Abstract"]
    assert_papers(
        read(FOLDER / name, id_column="DOI", text_columns=texts, links_column="References")
    )


@pytest.mark.parametrize("name", ["pubmed.nbib", "papers.ris"])
def test_no_references(name):
    corpus = read(FOLDER / name)
    assert_papers(corpus, with_links=False)
    assert has_notice(corpus, "has no references")


def test_vault():
    corpus = read(FOLDER / "vault")
    assert corpus.ids == ("Anchors", "Harbours", "Ropes")
    assert corpus.directed_links.tolist() == [[0, 1], [1, 0], [1, 2], [2, 0]]
    words = "anchors boats harbours hold lines mooring mud near ropes shelter tie"
    assert " ".join(corpus.vocabulary) == words


def test_replies():
    with pytest.warns(DroppedInputWarning, match="t3_zz0"):
        corpus = read(
            FOLDER / "reddit_prefixed.jsonl", text_columns="body", links_column="parent_id"
        )
    assert (len(corpus), corpus.directed_links.tolist()) == (4, [[1, 0], [2, 1], [3, 2]])
    assert " ".join(corpus.vocabulary) == "anchor chain heavy helps holds mud"


def test_graph():
    corpus = read(FOLDER / "graph.npz")
    assert (len(corpus), corpus.num_links) == (3, 2)


def test_few_links():
    with pytest.warns(DroppedInputWarning, match="60 links dropped"):
        corpus = read(FOLDER / "few_links.csv", links_column="references")
    assert corpus.num_links == 2
    assert has_notice(corpus, "outside the set")


def test_no_doi():
    corpus = read(FOLDER / "no_doi.csv", id_column="DOI", links_column="references")
    assert (len(corpus), corpus.num_links) == (3, 2)
    assert has_notice(
        corpus, f"made up where 'DOI' is blank, the first on line 3: '{corpus.ids[1]}'"
    )


def test_repeated():
    corpus = read(FOLDER / "repeated.csv")
    assert len(corpus) == 2
    assert has_notice(corpus, "1 identical row")


def test_words():
    corpus = read(FOLDER / "words.csv")
    assert {"harbour", "harbours", "il-6", "il-10", "covid-19", "c++"} <= set(corpus.vocabulary)
    leading = corpus.terms().leading(corpus.counts.toarray()[0], 10, lambda *_: 0)
    assert (leading[0], "harbours" in leading) == ("harbour", False)
    assert corpus.counts.sum(axis=1)[3] == 4
    joined = uses(read(FOLDER / "words.csv", tokenizer=Tokenizer(lemmatize=True)))
    assert (joined["harbour"], "harbours" in joined) == (2, False)


def test_further_stop_words():
    def without(name):
        entries = (FOLDER / name).read_text().splitlines()
        return read(FOLDER / "words.csv", tokenizer=Tokenizer(extra_stop_words=entries))

    assert not {"harbour", "and", "the"} & set(without("stop_extra.txt").vocabulary)
    first, second = (uses(without("stop_phrase.txt"), row) for row in (0, 1))
    assert (first["machine"], first["learning"], second["machine"]) == (0, 0, 1)


def test_spanish():
    assert has_notice(read(FOLDER / "spanish.csv"), "language='spanish' (--language spanish)")
    words = read(FOLDER / "spanish.csv", tokenizer=Tokenizer(language="spanish")).vocabulary
    assert ("barcos" in words, {"los", "la"} & set(words)) == (True, set())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("html-latex.csv", "boat river schrödinger"),
        ("posts.csv", "boats dredging harbour silt write"),
    ],
)
def test_markup_and_addresses(name, words):
    assert " ".join(read(FOLDER / name).vocabulary) == words


@pytest.mark.parametrize(
    ("name", "labels", "num_undated"),
    [
        ("year-one-other-spelling.csv", list(map(str, range(2001, 2008))), 0),
        ("year-two-in-press.csv", list(map(str, range(2001, 2006))), 2),
        ("year-month-names.csv", ["2015-01", "2015-02", "2015-03"], 0),
    ],
)
def test_dates(name, labels, num_undated):
    dates = read_dates(list(read(FOLDER / name).metadata["year"]))
    assert (dates.periods()[1], dates.is_dated.sum()) == (labels, 12 - num_undated)
    assert [notice[:26] for notice in dates.notices] == ["2 documents without a date"] * bool(
        num_undated
    )
