"""The corpora of the benchmarks."""

import os
import sys
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer

from jaxnrt import Corpus, datasets, read
from jaxnrt.corpus.matching import IdIndex, match_links
from jaxnrt.readers.documents import Layout
from jaxnrt.readers.link_sources import read_references
from jaxnrt.readers.read import read_documents


def load_pubmed() -> Corpus:
    """19,717 papers on diabetes (Namata, London, Getoor and Huang, 2012)."""
    return _read_ldac(_folder("pubmed"), "documents.ldac.gz")


def load_cora_abstracts() -> Corpus:
    """2,410 abstracts (McCallum, Nigam, Rennie and Seymore, 2000; prepared by Jonathan Chang)."""
    return _read_ldac(_folder("cora-abstracts"), "documents.ldac")


def load_ap() -> Corpus:
    """2,246 Associated Press articles, without links (Harman, 1992; prepared by David Blei)."""
    return read(_folder("ap") / "ap.dat.gz")


def load_wikispeedia() -> Corpus:
    """4,604 articles of the 2007 Schools Wikipedia (West and Leskovec, 2012)."""
    folder = _folder("wikispeedia")
    articles = read_documents([folder / "plaintext_articles.tar.gz"], Layout())
    index = IdIndex(articles.ids)
    pairs = read_references(articles, folder / "links.tsv.gz", "utf-8", index)[0].pairs
    # scikit-learn's words, as a user of the peers would count them.
    counter = CountVectorizer(stop_words="english", min_df=5, max_df=0.5, max_features=20_000)
    counts, (links, _) = counter.fit_transform(articles.contents), match_links(pairs, index)
    return Corpus(counts, links, vocabulary=counter.get_feature_names_out(), ids=articles.ids)


def _folder(name: str) -> Path:
    folder = Path(os.environ.get("JAXNRT_DATA", "")) / name
    if not folder.is_dir():
        sys.exit(f"{name} is not in JAXNRT_DATA; see docs/benchmarks.md, or choose another corpus")
    return folder


def _read_ldac(folder: Path, name: str) -> Corpus:
    return read(folder / name, folder / "links.tsv")


CORPORA = {
    "ap": load_ap,
    "citeseer": datasets.load_citeseer,
    "cora": datasets.load_cora,
    "cora-abstracts": load_cora_abstracts,
    "pubmed": load_pubmed,
    "vispub": datasets.load_vispub,
    "wikispeedia": load_wikispeedia,
}
