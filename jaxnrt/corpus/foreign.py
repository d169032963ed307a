"""Objects of gensim, networkx and pandas, known by how they behave and never imported."""

import sys
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeGuard

from scipy import sparse

from jaxnrt.corpus.counts import OpenCounts, as_numbers
from jaxnrt.readers.tables import end_columns

if TYPE_CHECKING:
    import pandas as pd


def is_frame(value: Any) -> TypeGuard["pd.DataFrame"]:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_graph(links: Any) -> bool:
    return callable(getattr(links, "edges", None)) and hasattr(links, "is_directed")


def plain_links(links: Any) -> Any:
    """A graph's edges, or a DataFrame's source and target columns. Anything else stays."""
    if is_graph(links):
        return list(links.edges())
    if hasattr(links, "iloc") and (ends := end_columns(getattr(links, "columns", ()))):
        return links.iloc[:, list(ends)]
    return links


def plain_vocabulary(vocabulary: Any) -> Any:
    """The words of a gensim Dictionary, or of any mapping from column numbers, in order."""
    if isinstance(vocabulary, Mapping) and set(vocabulary) == set(range(len(vocabulary))):
        return [vocabulary[column] for column in range(len(vocabulary))]
    return vocabulary


def plain_counts(counts: Any) -> Any:
    """`OpenCounts` from a gensim corpus: for each document, (word number, count) pairs."""
    is_array = sparse.issparse(counts) or getattr(counts, "ndim", 1) != 1
    is_stream = isinstance(counts, Iterable) and not isinstance(counts, str | Mapping | set)
    if is_array or not is_stream:
        return counts
    bags = list(counts)
    if not all(isinstance(bag, list | tuple) for bag in bags):
        return bags
    entries = list(chain.from_iterable(bags))
    if not bags or not all(isinstance(pair, list | tuple) for pair in entries):
        return bags
    requirement = "counts must be a 2-D matrix, or (word number, count) pairs for each document"
    pairs = as_numbers(entries, requirement)
    if entries and pairs.shape[1:] != (2,):
        raise ValueError(requirement)
    return OpenCounts.from_pairs("counts", pairs, list(map(len, bags)))
