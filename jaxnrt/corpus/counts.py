"""Check a document-by-word matrix, its size included, and bring it to one form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy import sparse

MAX_DOCUMENTS = 50_000_000
MAX_WORDS = 20_000_000
MAX_TOKENS = 2**31 - 1
# Every row and column gets a name, so a few entries must not pass for a vast, empty matrix.
_ALWAYS_PLAUSIBLE = 2**21
_MOST_EMPTY_PER_ENTRY = 10


@dataclass(frozen=True)
class OpenCounts:
    """Counts from a format that does not say how many words follow the last one used."""

    matrix: sparse.csr_array

    @classmethod
    def from_pairs(cls, source: object, pairs: np.ndarray, lengths: Sequence[int]) -> Self:
        """From all the (word number, count) pairs, and how many each document has."""
        words, values = pairs.reshape(-1, 2).T
        if (wrong := ~np.isfinite(words) | (words < 0) | (words != np.floor(words))).any():
            raise ValueError(f"{source} names word {words[wrong][0]}; number the words from 0")
        shape = len(lengths), int(words.max()) + 1 if len(words) else 0
        check_shape(source, *shape, len(words))
        entries = values, words.astype(np.int64), np.cumsum([0, *lengths])
        return cls(sparse.csr_array(entries, shape))

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def widened(self, num_words: int) -> sparse.csr_array:
        entries = self.matrix.data, self.matrix.indices, self.matrix.indptr
        return sparse.csr_array(entries, (self.shape[0], max(self.shape[1], num_words)))


def as_numbers(values: Any, requirement: str) -> Any:
    """A sparse or NumPy array of real numbers, or an error that states the requirement."""
    if hasattr(values, "sparse"):  # a sparse DataFrame, which NumPy would make dense
        values = values.sparse.to_coo()
    try:
        array = values if sparse.issparse(values) else np.asarray(values)
        if array.dtype == object and not any(isinstance(value, str) for value in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError):
        raise ValueError(requirement) from None
    if array.dtype.kind not in "biuf":
        raise ValueError(requirement)
    return array


def nonzero_entries(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and values, in arrays that share no memory with the matrix."""
    if sparse.issparse(matrix):
        entries = matrix.tocoo(copy=False)
        stored = entries.data != 0
        return entries.row[stored], entries.col[stored], entries.data[stored]
    rows, columns = np.nonzero(matrix)
    return rows, columns, matrix[rows, columns]


def canonical_counts(counts: Any) -> sparse.csr_array:
    """A new int32 CSR array with sorted indices, no repeats and no stored zeros."""
    matrix = as_numbers(
        counts,
        "counts must be a documents-by-words matrix of numbers; for texts use Corpus.from_texts",
    )
    if matrix.ndim != 2:
        raise ValueError(f"counts must be 2-D (documents by words), but has shape {matrix.shape}")
    if 0 in matrix.shape:
        raise ValueError(
            f"counts needs at least one document and one word, but has shape {matrix.shape}"
        )
    if sparse.issparse(matrix) and matrix.format == "csr":
        # The usual case, in little more memory than the copy itself.
        starts, columns, values = matrix.indptr, matrix.indices, matrix.data
        _check_values(values, lambda at: (np.searchsorted(starts, at, "right") - 1, columns[at]))
        entries = tuple(part.astype(np.int32) for part in (values, columns, starts))
    else:
        rows, columns, values = nonzero_entries(matrix)
        _check_values(values, lambda at: (rows[at], columns[at]))
        coordinates = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
        entries = values.astype(np.int32), coordinates
    result = sparse.csr_array(entries, shape=matrix.shape)
    result.check_format()
    result.sum_duplicates()
    result.eliminate_zeros()
    return result


def _check_values(values: np.ndarray, place: Callable[[int], tuple[Any, Any]]) -> None:
    def refuse(wrong: np.ndarray, reason: str) -> None:
        if wrong.any():
            row, column = place(first := int(wrong.argmax()))
            raise ValueError(f"counts[{row}, {column}] is {values[first]}{reason}")

    refuse(~np.isfinite(values), ": counts must be finite, not NaN or inf; use 0 for absent words")
    refuse(values < 0, ": counts cannot be negative; give the number of times each word occurs")
    if values.dtype.kind == "f":
        refuse(
            values != np.floor(values),
            ": whole counts are needed, and fractional values look like weights such as TF-IDF; "
            "give the raw counts",
        )
    total = values.sum(dtype=np.float64)
    if total > MAX_TOKENS:
        raise ValueError(
            f"counts holds {total:.4g} tokens and the limit is {MAX_TOKENS:,}; "
            "use fewer documents or drop the most frequent words"
        )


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


def check_shape(source: object, num_documents: int, num_words: int, num_entries: int) -> None:
    """A header is checked before memory is set aside for what it claims."""
    _check_limit(source, num_documents, "documents", MAX_DOCUMENTS)
    _check_limit(source, num_words, "words", MAX_WORDS)
    _check_limit(source, num_entries, "entries", MAX_TOKENS)
    if max(num_documents, num_words) > max(_ALWAYS_PLAUSIBLE, _MOST_EMPTY_PER_ENTRY * num_entries):
        raise ValueError(
            f"{source} claims {num_documents:,} x {num_words:,} cells with only {num_entries:,} "
            "in use; mend its header, or number the documents and words without gaps"
        )


def _check_limit(source: object, number: int, things: str, limit: int) -> None:
    if number > limit:
        raise ValueError(
            f"{source} claims {number:,} {things} and the limit is {limit:,}; "
            "if it is not damaged, use a part of it"
        )


def by_names(
    counts: sparse.csr_array, names: Sequence[str], wanted: Sequence[str]
) -> sparse.csr_array:
    """The `wanted` columns of `counts`, with zeros for those that it lacks."""
    columns = {name: column for column, name in enumerate(wanted)}
    shared = [(own, columns[name]) for own, name in enumerate(names) if name in columns]
    entries = np.ones(len(shared), np.int32), np.array(shared, int).reshape(-1, 2).T
    return sparse.csr_array(counts @ sparse.csr_array(entries, (len(names), len(wanted))))
