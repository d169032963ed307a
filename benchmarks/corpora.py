"""The corpora of the benchmarks."""

import os
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

from jaxnrt import Corpus, datasets
from jaxnrt.corpus.files import read_text


def load_pubmed() -> Corpus:
    """19,717 papers on diabetes (Namata, London, Getoor and Huang, 2012)."""
    folder = Path(os.environ.get("JAXNRT_DATA", "")) / "pubmed"
    if not folder.is_dir():
        sys.exit("pubmed is not in JAXNRT_DATA; see docs/benchmarks.md, or use --corpus vispub")
    lines = read_text(folder / "documents.ldac.gz").splitlines()
    entries = [
        (doc, *map(int, entry.split(":")))
        for doc, line in enumerate(lines)
        for entry in line.split()[1:]
    ]
    docs, words, counts = np.transpose(entries)
    return Corpus(sparse.coo_array((counts, (docs, words))), np.loadtxt(folder / "links.tsv", int))


CORPORA = {
    "citeseer": datasets.load_citeseer,
    "cora": datasets.load_cora,
    "pubmed": load_pubmed,
    "vispub": datasets.load_vispub,
}
