"""The corpora of the benchmarks."""

import os
import sys
import tarfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from jaxnrt import Corpus, datasets
from jaxnrt.corpus.files import read_text


def load_pubmed() -> Corpus:
    """19,717 papers on diabetes (Namata, London, Getoor and Huang, 2012)."""
    return _read_ldac(_folder("pubmed"), "documents.ldac.gz")


def load_cora_abstracts() -> Corpus:
    """2,410 abstracts (McCallum, Nigam, Rennie and Seymore, 2000; prepared by Jonathan Chang)."""
    return _read_ldac(_folder("cora-abstracts"), "documents.ldac")


def load_ap() -> Corpus:
    """2,246 Associated Press articles, without links (Harman, 1992; prepared by David Blei)."""
    return Corpus(_read_counts(_folder("ap") / "ap.dat.gz"))


def load_wikispeedia() -> Corpus:
    """4,604 articles of the 2007 Schools Wikipedia (West and Leskovec, 2012)."""
    folder = _folder("wikispeedia")
    with tarfile.open(folder / "plaintext_articles.tar.gz") as archive:
        files = ((member.name, archive.extractfile(member)) for member in archive)
        texts = {Path(name).stem: file.read().decode() for name, file in files if file}
    ids = sorted(texts)
    counter = CountVectorizer(stop_words="english", min_df=5, max_df=0.5, max_features=20_000)
    counts = counter.fit_transform(texts[name] for name in ids)
    lines = read_text(folder / "links.tsv.gz").splitlines()
    pairs = [line.split("\t") for line in lines if line and not line.startswith("#")]
    rows = {name: row for row, name in enumerate(ids)}
    links = [(rows[source], rows[target]) for source, target in pairs]
    return Corpus(counts, links, vocabulary=counter.get_feature_names_out(), ids=ids)


def _folder(name: str) -> Path:
    folder = Path(os.environ.get("JAXNRT_DATA", "")) / name
    if not folder.is_dir():
        sys.exit(f"{name} is not in JAXNRT_DATA; see docs/benchmarks.md, or choose another corpus")
    return folder


def _read_ldac(folder: Path, name: str) -> Corpus:
    return Corpus(_read_counts(folder / name), np.loadtxt(folder / "links.tsv", int))


def _read_counts(path: Path) -> sparse.coo_array:
    entries = [
        (doc, *map(int, entry.split(":")))
        for doc, line in enumerate(read_text(path).splitlines())
        for entry in line.split()[1:]
    ]
    docs, words, counts = np.transpose(entries)
    return sparse.coo_array((counts, (docs, words)))


CORPORA = {
    "ap": load_ap,
    "citeseer": datasets.load_citeseer,
    "cora": datasets.load_cora,
    "cora-abstracts": load_cora_abstracts,
    "pubmed": load_pubmed,
    "vispub": datasets.load_vispub,
    "wikispeedia": load_wikispeedia,
}
