"""The LINQS format of citation networks: a .content file and a .cites file."""

import numpy as np
from scipy import sparse

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.links import RowPairs
from jaxnrt.corpus.matching import IdIndex, match_links


def parse_linqs(content: str, cites: str) -> Corpus:
    """Lines of `content` are id, counts and class; lines of `cites` are cited id, citing id."""
    try:
        ids, counts, labels = _parse_content(content)
        pairs = [(citing, cited) for cited, citing in map(str.split, _lines(cites))]
    except ValueError as error:
        raise ValueError(f"not in the LINQS format ({error}); get the files again") from None
    rows, notices = match_links(pairs, IdIndex(ids))
    corpus = Corpus(counts, RowPairs(rows), ids=ids)
    corpus.labels = tuple(labels)
    corpus.notices += tuple(notices)
    return corpus


def _parse_content(content: str) -> tuple[list[str], sparse.csr_array, list[str]]:
    ids, labels, columns, values, widths = [], [], [], [], set()
    for line in _lines(content):
        name, rest = line.split(maxsplit=1)
        numbers, label = rest.rsplit(maxsplit=1)
        row = np.fromstring(numbers, np.int64, sep=" ")
        ids.append(name)
        labels.append(label)
        columns.append(np.flatnonzero(row))
        values.append(row[columns[-1]])
        widths.add(len(row))
    if len(widths) != 1:
        raise ValueError("every document needs the same number of counts")
    starts = np.cumsum([0, *map(len, columns)])
    entries = np.concatenate(values), np.concatenate(columns), starts
    return ids, sparse.csr_array(entries, shape=(len(ids), widths.pop())), labels


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]
