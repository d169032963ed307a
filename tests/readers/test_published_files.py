"""Public corpora, read from their published files."""

import os
from pathlib import Path

import pytest

from jaxnrt import Tokenizer, read

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("_real_data")]
DATA = Path(os.environ.get("JAXNRT_DATA", ""))


def present(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in JAXNRT_DATA")
    return DATA / name


@pytest.mark.parametrize(
    ("folder", "name", "links", "words", "sizes"),
    [
        ("ap", "ap.dat.gz", None, "vocab.txt", (2246, 10473, 435838, 0)),
        ("kos", "docword.kos.txt.gz", None, None, (3430, 6906, 467714, 0)),
        ("pubmed", "documents.ldac.gz", "links.tsv", None, (19717, 500, 1802947, 44324)),
        ("cora-abstracts", "documents.ldac", "links.tsv", "vocab.txt", (2410, 2961, 136394, 4231)),
        ("cora", "cora.zip", None, None, (2708, 1433, 49216, 5278)),
        ("wikispeedia", "plaintext_articles.tar.gz", "links.tsv.gz", None, (4604, 20000, 106537)),
    ],
)
def test_sizes(folder, name, links, words, sizes):
    path = present(f"{folder}/{name}")
    corpus = read(path, links and path.with_name(links), vocabulary=words and path.with_name(words))
    # The number of tokens in raw text depends on the tokenizer, so none is published.
    tokens = [] if corpus.tokenizer else [corpus.num_tokens]
    assert (len(corpus), corpus.num_words, *tokens, corpus.num_links) == sizes


def test_one_corpus_in_four_formats():
    path = present("formats/testcorpus.txt")
    text = read(path, format="lines", tokenizer=Tokenizer(None))
    ldac = read(path.with_suffix(".blei"), vocabulary=path.with_suffix(".blei.vocab"))
    assert (text.tokenizer.count(text.titles, ldac.vocabulary) != ldac.counts).nnz == 0
    words = "computer human interface response survey system time user eps trees graph minors"
    expected = text.tokenizer.count(text.titles, words.split())
    assert expected.sum() == 29
    for suffix in ".mm", ".uci":
        assert (read(path.with_suffix(suffix)).counts != expected).nnz == 0


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("formats/test_mmcorpus_no_index.mm.bz2", None, "Truncated"),
        ("formats/docword.parser_test.txt", None, "claims 6 entries but has 5"),
        ("kos/docword.kos.txt.gz", "kos/vocab.kos.txt", "6,907 words.*'temp'.*6,906 columns"),
    ],
)
def test_files_that_contradict_themselves(name, words, message, refused):
    with refused(message):
        read(present(name), vocabulary=words and present(words))
