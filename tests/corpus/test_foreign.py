"""Token lists, and the objects of gensim and networkx."""

import numpy as np
import pandas as pd
import pytest

from jaxnrt import Corpus, Tokenizer, read
from jaxnrt.corpus.notices import DroppedInputWarning

TOKENS = [["C++", "new york", "C++", " "], [], ["The", "7", "c"]]


@pytest.mark.parametrize("convert", [list, tuple, np.array])
def test_token_lists_keep_their_spelling(convert):
    corpus = Corpus.from_texts(pd.Series([*map(convert, TOKENS), None]))
    assert corpus.vocabulary == ("7", "C++", "c", "new york")
    assert corpus.counts.toarray().tolist() == [[0, 2, 0, 1], [0] * 4, [1, 0, 1, 0], [0] * 4]
    assert corpus.titles[0] == "C++ new york C++"
    assert corpus.tokenizer == Tokenizer(split="lists")


def test_stop_words_are_whole_tokens():
    corpus = Corpus.from_texts([*TOKENS, ["👍", "👎"]], tokenizer=Tokenizer(["c++", "👍"]))
    assert corpus.vocabulary == ("7", "The", "c", "new york", "👎")


def test_bags_of_words():
    bags = [[(2, 1), (0, 2.0)], [], [(1, 3)]]
    assert Corpus(iter(bags)).counts.toarray().tolist() == [[2, 0, 1], [0, 0, 0], [0, 3, 0]]
    corpus = Corpus(bags[::2], vocabulary={3: "d", 0: "a", 2: "c", 1: "b"})
    assert corpus.counts.toarray().tolist() == [[2, 0, 1, 0], [0, 3, 0, 0]]
    assert corpus.vocabulary == ("a", "b", "c", "d")


@pytest.mark.parametrize(
    ("bags", "message"),
    [
        ([[(0, 0.3)]], "look like weights"),
        ([[(-1, 1)]], "names word -1"),
        ([[(10**12, 1)]], "the limit"),
        ([[("sun", 1)]], "word number, count"),
        ([[(0, 1, 1)]], "word number, count"),
        ([[]], "one word"),
    ],
)
def test_bad_bags(bags, message, refused):
    with refused(message):
        Corpus(bags)


@pytest.mark.long
def test_gensim_itself(sample):
    corpora = pytest.importorskip("gensim.corpora")
    tokens = [text.lower().replace(",", "").strip(".").split() for text in sample.texts]
    words, path = corpora.Dictionary(tokens), str(sample.folder / "docs.mm")
    corpora.MmCorpus.serialize(path, list(map(words.doc2bow, tokens)))
    for counts in map(words.doc2bow, tokens), corpora.MmCorpus(path), read(path).counts:
        sample.assert_clean(Corpus(counts, sample.pairs, vocabulary=words, ids=sample.ids))


def test_graphs(sample, refused):
    networkx = pytest.importorskip("networkx")
    clean = sample.read()
    by_id, by_row = networkx.MultiDiGraph(), networkx.DiGraph()
    by_id.add_nodes_from(sample.ids[::-1])  # the order of the nodes must not matter
    by_id.add_edges_from(sample.link_rows()[1:], weight=2)
    by_row.add_edges_from(sample.pairs)
    for corpus in (
        read(sample.folder / "docs.csv", by_id),
        Corpus.from_texts(sample.texts, by_id, ids=sample.ids),
        Corpus.from_texts(sample.texts, by_row),
        Corpus(clean.counts, by_id, ids=sample.ids),
        Corpus(clean.counts, by_row),
    ):
        assert sorted(map(tuple, corpus.directed_links.tolist())) == sorted(sample.pairs)
    assert Corpus(np.eye(2), networkx.Graph([(0, 0), (0, 1)])).num_links == 1
    with refused("nodes are not row numbers.*ids="):
        Corpus(clean.counts, by_id)
    by_id.add_edge("p1", "gone")
    with pytest.warns(DroppedInputWarning, match="'gone'"):
        assert Corpus(clean.counts, by_id, ids=sample.ids).num_links == 7
