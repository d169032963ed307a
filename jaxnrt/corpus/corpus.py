"""The corpus: word counts and the links between their documents."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import KEYWORDS, KeptReferences, References, Works
from jaxnrt.corpus.cited_works import OutsideWorks
from jaxnrt.corpus.counts import OpenCounts, canonical_counts, plain_counts, plain_vocabulary
from jaxnrt.corpus.links import RowPairs, canonical_links, is_graph, plain_links
from jaxnrt.corpus.matching import IdIndex, as_id_pairs, match_links, unmatched
from jaxnrt.corpus.names import as_name, as_ordered_list, as_title, distinct_names, is_token_list
from jaxnrt.corpus.notices import Notice, as_notices
from jaxnrt.corpus.text.ngrams import Phrases
from jaxnrt.corpus.text.terms import Terms
from jaxnrt.corpus.tokenizer import Tokenizer, count_words
from jaxnrt.utils.wording import counted, examples

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Details:
    """What a corpus keeps for showing words, matching new references and reading more files."""

    phrases: Phrases
    originals: np.ndarray  # for each document, the first of its near-duplicates, or itself
    references: KeptReferences | None = None
    forms: Mapping[str, str] | None = None
    works: Works | None = None
    columns: Mapping[str, Any] | None = None
    outside: OutsideWorks | None = None

    def only(self, is_kept: np.ndarray) -> "Details":
        _, first, groups = np.unique(self.originals[is_kept], True, True)
        return replace(
            self,
            phrases=self.phrases._replace(counts=self.phrases.counts[is_kept]),
            originals=first[groups].astype(np.int32),
            references=None,
            works=self.works and self.works.only(is_kept),
            outside=self.outside and self.outside.only(is_kept),
        )


class Corpus:
    """Documents as word counts, with the links between them.

    Parameters
    ----------
    counts : array-like or sparse matrix of shape (documents, words)
        Whole, non-negative counts, or a gensim corpus. They are copied.
    links : array-like, sparse matrix, DataFrame or networkx graph, optional
        An adjacency matrix, dense or sparse, or (source, target) pairs of row numbers.
        The nodes of a networkx graph are `ids` if those are given, and else row numbers.
    vocabulary, ids : sequence of str, optional
        Distinct names for the columns and the rows; their numbers by default. The column names
        of a DataFrame are its vocabulary, and a gensim Dictionary is one.

    Attributes
    ----------
    counts : scipy.sparse.csr_array
        int32, with sorted indices and no stored zeros.
    links : scipy.sparse.csr_array
        Symmetric, of 0 and 1, with no self links.
    directed_links : numpy.ndarray
        The distinct (source, target) rows in the order given, with no self links.
    vocabulary, ids : tuple of str
        The name of each column, and of each row.
    labels : tuple of str, or None
        Each document's class, if it was read or the data set has one.
    titles : tuple of str, or None
        Each document's title, or else its file's name or the start of its text.
    metadata : pandas.DataFrame
        Columns of text that were read beside the documents, a row for each. No model sees them.
    tokenizer : Tokenizer or None
        The rules that made the counts, if they were made from texts.
    notices : tuple of str
        One line for each kind of thing that was dropped or is worth knowing.
    """

    def __init__(
        self,
        counts: Any,
        links: Any = None,
        *,
        vocabulary: Iterable[object] | None = None,
        ids: Iterable[object] | None = None,
    ) -> None:
        if vocabulary is None:
            vocabulary = getattr(counts, "columns", None)
        words = plain_vocabulary(vocabulary)
        words = None if words is None else as_ordered_list(words, "vocabulary")
        counts = plain_counts(counts)
        if isinstance(counts, OpenCounts):
            counts = counts.widened(len(words or ()))
        self.counts = canonical_counts(counts)
        self.vocabulary = distinct_names(words, self.num_words, "vocabulary", "word")
        self.ids = distinct_names(ids, self.num_documents, "ids", "document")
        names = self.ids if ids is not None and is_graph(links) else None
        links, references, unknown = _as_rows(links, names)
        rows = np.arange(self.num_documents, dtype=np.int32)
        self.details = Details(Phrases.none(len(rows)), rows, references)
        self.links, self.directed_links, link_notices = canonical_links(links, self.num_documents)
        self.labels: tuple[str, ...] | None = None
        self.titles: tuple[str, ...] | None = None
        self.tokenizer: Tokenizer | None = None
        self.notices: tuple[str, ...] = as_notices(*self._empty_notices(), *link_notices, *unknown)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | list[str]],
        links: Any = None,
        *,
        ids: Iterable[object] | None = None,
        tokenizer: Tokenizer | None = None,
        keywords: Iterable[str] | None = None,
    ) -> Self:
        """Make a corpus by counting the words of texts.

        Parameters
        ----------
        texts : iterable of str, or of lists of str
            Lists of tokens are kept as they are spelled. None or NaN is an empty document.
        links : pairs, DataFrame, networkx graph or sparse adjacency matrix, optional
            Pairs are (source, target) ids, or row numbers when there are no `ids`. Links to
            unknown ids are dropped with a warning.
        ids : sequence of str, optional
            A distinct name for each text; its row number by default.
        tokenizer : Tokenizer, optional
            The rules for counting words; `Tokenizer()` by default.
        keywords : iterable of str, optional
            Each text's keywords, separated by semicolons. They help to name the themes.
        """
        tokenizer = Tokenizer() if tokenizer is None else tokenizer
        if not isinstance(tokenizer, Tokenizer):
            raise ValueError(
                f"tokenizer must be a jaxnrt.Tokenizer, not a {type(tokenizer).__name__}; "
                "to use your own function, give Tokenizer(split=function)"
            )
        texts = as_ordered_list(texts, "texts")
        names = distinct_names(ids, len(texts), "ids", "document")
        if not callable(tokenizer.split) and any(map(is_token_list, texts)):
            if any(isinstance(text, str) for text in texts):
                raise ValueError("texts mixes strings with lists of tokens; give one kind")
            tokenizer = replace(tokenizer, split="lists")
        links, references, link_notices = _as_rows(links, None if ids is None else names)
        given = [] if keywords is None else [*map(as_name, as_ordered_list(keywords, "keywords"))]
        if keywords is not None and len(given) != len(texts):
            raise ValueError(
                f"keywords has length {len(given):,} for {counted(len(texts), 'text')}; "
                "give one string for each"
            )
        words = count_words(texts, tokenizer, given)
        corpus = cls(words.counts, links, vocabulary=words.vocabulary, ids=names)
        corpus.details.phrases, corpus.details.forms = words.phrases, words.forms
        corpus.details.originals, corpus.details.references = words.originals, references
        corpus.titles = tuple(map(as_title, texts))
        corpus.tokenizer = tokenizer
        if given:
            corpus.metadata[KEYWORDS] = given
        copies = corpus.duplicate_notices()
        corpus.notices = as_notices(*words.notices, *copies, *corpus.notices, *link_notices)
        return corpus

    @cached_property
    def metadata(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(index=pd.RangeIndex(self.num_documents))

    def terms(self) -> Terms:
        """The words as people read them."""
        own = self.details
        return Terms(self.vocabulary, self.counts.sum(axis=0), own.phrases.names, own.forms)

    def take_details(self, other: "Corpus", is_kept: np.ndarray | None = None) -> None:
        """What a model keeps of `other` beside its counts and links, for the kept documents."""
        self.tokenizer = other.tokenizer
        self.details = replace(other.details) if is_kept is None else other.details.only(is_kept)

    @property
    def num_documents(self) -> int:
        """The number of documents, empty ones included; also `len(corpus)`."""
        return int(self.counts.shape[0])

    @property
    def num_words(self) -> int:
        """The size of the vocabulary."""
        return int(self.counts.shape[1])

    @property
    def num_tokens(self) -> int:
        """The sum of the counts."""
        return int(self.counts.data.sum(dtype=np.int64))

    @property
    def num_links(self) -> int:
        """The number of linked pairs, whatever their direction."""
        return int(self.links.nnz) // 2

    def __len__(self) -> int:
        return self.num_documents

    def __repr__(self) -> str:
        return f"Corpus({self})"

    def __str__(self) -> str:
        return (
            f"{counted(self.num_documents, 'document')}, {counted(self.num_words, 'word')}, "
            f"{counted(self.num_tokens, 'token')}, {counted(self.num_links, 'link')}"
        )

    def _empty_notices(self) -> list[str]:
        empty = np.flatnonzero(np.diff(self.counts.indptr) == 0)
        if len(empty) == 0:
            return []
        shown = examples(self.ids[row] for row in empty)
        return [Notice.of(f"{counted(len(empty), 'empty document')} kept", shown)]

    def duplicate_notices(self) -> list[str]:
        sizes = np.bincount(self.details.originals)
        if not (copies := int((sizes[sizes > 0] - 1).sum())):
            return []
        largest = np.flatnonzero(self.details.originals == sizes.argmax())
        summary = f"{counted(copies, 'near-duplicate')} kept, each in the theme of its original"
        shown = examples((self.ids[row] for row in largest), 3)
        return [Notice.of(summary, f"the largest group has {len(largest):,} texts, {shown}")]


def _as_rows(
    links: Any, ids: tuple[str, ...] | None
) -> tuple[Any, KeptReferences | None, list[str]]:
    """Links by row number, those to unknown ids, and notices. With `ids`, pairs name those."""
    if isinstance(links, RowPairs):
        return links, None, []
    is_pairs, links = is_graph(links), plain_links(links)
    if ids is None or links is None or sparse.issparse(links):
        return RowPairs.of(links) if is_pairs else links, None, []
    pairs, index = as_id_pairs(links), IdIndex(ids)
    rows, notices = match_links(pairs, index)
    waiting = References(unmatched(pairs, index) if notices else ())
    kept = KeptReferences(waiting.packed(), np.zeros((0, 2), np.int32)) if any(waiting) else None
    return RowPairs(rows), kept, notices
