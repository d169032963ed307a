"""Check links given as a matrix, pairs, a graph or a table, and bring them to one form."""

import re
from collections.abc import Iterable, Iterator, Set
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.corpus.counts import as_numbers, nonzero_entries
from jaxnrt.corpus.names import column_key
from jaxnrt.corpus.notices import Notice
from jaxnrt.utils.wording import counted

_END_NAMES = (("source", "target"), ("from", "to"), ("citing", "cited"), ("src", "dst"))
_NAME_PART = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # of cited_paper_id or CitedPaperID


class RowPairs(NamedTuple):
    """Links known to be pairs, even when two of them have the shape of an adjacency matrix."""

    rows: np.ndarray

    @classmethod
    def of(cls, edges: list[Any]) -> Self:
        return cls(as_numbers(edges, "the graph's nodes are not row numbers; name them with ids="))


class Links(NamedTuple):
    adjacency: sparse.csr_array
    directed: np.ndarray
    notices: list[str]


def canonical_links(links: Any, num_documents: int) -> Links:
    """Links from nothing, an adjacency matrix or (source, target) row numbers."""
    array = _as_array(links)
    is_adjacency = not isinstance(links, RowPairs) and _is_adjacency(array, num_documents)
    pairs = adjacency_pairs(array) if is_adjacency else _row_pairs(array, num_documents)
    directed = _distinct(pairs, num_documents)
    adjacency = _symmetric(directed, num_documents)

    notices = []
    if is_adjacency and (nonzero_entries(array)[2] != 1).any():
        notices.append("link weights ignored: every nonzero entry is one link")
    to_self = np.count_nonzero(pairs[:, 0] == pairs[:, 1])
    if repeated := len(pairs) - to_self - len(directed):
        notices.append(f"{counted(int(repeated), 'repeated link')} counted once")
    # In a matrix both directions are the usual way to write one link.
    if not is_adjacency and (reversed_links := len(directed) - adjacency.nnz // 2):
        notices.append(
            f"{counted(reversed_links, 'reversed link')} merged with the other direction"
        )
    if to_self:
        notices.append(f"{counted(int(to_self), 'self link')} dropped")
    return Links(adjacency, directed, list(map(Notice.of, notices)))


def _as_array(links: Any) -> Any:
    if isinstance(links, RowPairs):
        return links.rows
    if links is None or isinstance(links, Iterator | Set):
        links = list(links or ())
    return as_numbers(
        links,
        "links must be an adjacency matrix or pairs of row numbers; "
        "for pairs of ids use Corpus.from_texts with ids=, and for a file use read",
    )


def _is_adjacency(array: Any, size: int) -> bool:
    if array.shape == (size, size):
        if size == 2 and not sparse.issparse(array) and array.dtype != bool:
            _check_both_readings_agree(array)
        return True
    is_pairs = array.shape == (0,) or (array.ndim == 2 and array.shape[1] == 2)
    if sparse.issparse(array) or array.dtype == bool or not is_pairs:
        raise ValueError(
            f"links has shape {array.shape}, but {counted(size, 'document')} need a "
            f"{size} x {size} adjacency matrix or pairs of row numbers of shape (links, 2)"
        )
    return False


def _check_both_readings_agree(array: np.ndarray) -> None:
    as_matrix = {(source, target) for source, target in np.argwhere(array) if source != target}
    as_pairs = {(source, target) for source, target in array if source != target}
    if as_matrix != as_pairs or not np.isin(array, (0, 1)).all():
        raise ValueError(
            f"with 2 documents, links={array.tolist()} is ambiguous: an adjacency matrix or two "
            "pairs; give a scipy.sparse matrix, or the single pair [(0, 1)]"
        )


def adjacency_pairs(matrix: Any) -> np.ndarray:
    sources, targets, values = nonzero_entries(matrix)
    wrong = ~np.isfinite(values) | (values < 0)
    if wrong.any():
        first = wrong.argmax()
        raise ValueError(
            f"links[{sources[first]}, {targets[first]}] is {values[first]}: "
            "an adjacency matrix holds 1 for a link and 0 for none"
        )
    return np.column_stack([sources, targets]).astype(np.int64)


def _row_pairs(array: np.ndarray, size: int) -> np.ndarray:
    pairs = array.reshape(-1, 2)
    if pairs.dtype.kind == "f" and (fractional := pairs != np.floor(pairs)).any():
        raise ValueError(f"links holds {pairs[fractional][0]}: row numbers must be whole numbers")
    if (outside := (pairs < 0) | (pairs >= size)).any():
        looks_one_based = pairs.min() >= 1 and pairs.max() == size
        raise ValueError(
            f"links holds {pairs[outside][0]}, out of range: documents are rows 0 to {size - 1}"
            + ("; the links look 1-based, so subtract 1" if looks_one_based else "")
        )
    return pairs.astype(np.int64)


def _distinct(pairs: np.ndarray, size: int) -> np.ndarray:
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    _, first_seen = np.unique(pairs[:, 0] * size + pairs[:, 1], return_index=True)
    return pairs[np.sort(first_seen)].astype(np.int32)


def _symmetric(directed: np.ndarray, size: int) -> sparse.csr_array:
    rows, columns = np.concatenate([directed, directed[:, ::-1]]).T
    ones = np.ones(len(rows), np.int32)
    adjacency = sparse.csr_array((ones, (rows, columns)), shape=(size, size))
    adjacency.sum_duplicates()
    adjacency.data[:] = 1
    return adjacency


def is_graph(links: Any) -> bool:
    """A networkx graph is known by how it behaves, so that networkx need not be imported."""
    return callable(getattr(links, "edges", None)) and hasattr(links, "is_directed")


def plain_links(links: Any) -> Any:
    """A graph's edges, or a DataFrame's source and target columns. Anything else stays."""
    if is_graph(links):
        return list(links.edges())
    if hasattr(links, "iloc") and (ends := end_columns(getattr(links, "columns", ()))):
        return links.iloc[:, list(ends)]
    return links


def end_columns(header: Iterable[Any]) -> tuple[int, int] | None:
    """Where a header of links names the source and the target."""
    cells = list(map(str, header))
    whole_names = [{column_key(cell).removesuffix("id").strip()} for cell in cells]
    words = [set(map(str.casefold, _NAME_PART.findall(cell))) for cell in cells]
    for names, ends in product((whole_names, words), _END_NAMES):
        sources, targets = ([at for at, own in enumerate(names) if end in own] for end in ends)
        if len(sources) == len(targets) == 1 and sources != targets:
            return sources[0], targets[0]
    return None
