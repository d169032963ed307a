"""Count the words of texts, and choose which words to keep."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from jaxnrt.corpus.counts import canonical_counts
from jaxnrt.corpus.names import as_ordered_list, distinct_names
from jaxnrt.corpus.notices import counted, examples, quoted
from jaxnrt.corpus.segmentation import find_clauses
from jaxnrt.corpus.words import is_word, normalize, split_runs

# What an apostrophe leaves of "doesn't" or "we'll".
_CONTRACTIONS = "aren couldn didn doesn don hadn hasn isn ll shouldn ve wasn weren wouldn"
_ENGLISH = ENGLISH_STOP_WORDS | frozenset(_CONTRACTIONS.split())


@dataclass(frozen=True)
class Tokenizer:
    """The rules that turn texts into counts. They are saved with a model.

    Parameters
    ----------
    stop_words
        "english", None, or a list of words to drop.
    min_df
        Drop words in fewer documents than this; below 1 it is a share of the documents.
        "auto" is 1, plus 1 for every 250 documents, up to 5.
    max_df
        Drop words in more than this share of the documents; above 1 it is a number of them.
        "auto" is 0.5 from 100 documents on, and no limit for fewer.
    max_words
        Keep at most this many words, the most frequent. None keeps all.
    """

    stop_words: Literal["english"] | Sequence[str] | None = "english"
    min_df: float | Literal["auto"] = "auto"
    max_df: float | Literal["auto"] = "auto"
    max_words: int | None = 20_000

    def __post_init__(self) -> None:
        # Plain, hashable values, so that a copy made through JSON is equal.
        object.__setattr__(self, "stop_words", _checked_stop_words(self.stop_words))
        object.__setattr__(self, "min_df", _checked_limit(self.min_df, "min_df"))
        object.__setattr__(self, "max_df", _checked_limit(self.max_df, "max_df"))
        object.__setattr__(self, "max_words", _checked_max_words(self.max_words))

    def count(self, texts: Iterable[str], vocabulary: Sequence[str]) -> sparse.csr_array:
        """Count new texts against a fixed vocabulary, ignoring all other words."""
        return self._count_known(texts, vocabulary)[0]

    def _count_known(
        self, texts: Iterable[str], vocabulary: Sequence[str]
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """The counts, and each text's number of other words that are not stop words."""
        vocabulary = as_ordered_list(vocabulary, "vocabulary")
        vocabulary = distinct_names(vocabulary, len(vocabulary), "vocabulary", "word")
        columns = {normalize(word): column for column, word in enumerate(vocabulary)}
        columns.update((word, column) for column, word in enumerate(vocabulary))
        counts, runs = _count_runs(texts)
        targets = np.array([columns.get(run, -1) for run in runs], np.int64)
        known = np.flatnonzero(targets >= 0)
        # Unsegmented text would otherwise pass for text without a known word.
        find_clauses(runs, counts.sum(axis=0), known=columns)
        placement = sparse.csr_array(
            (np.ones(len(known), np.int32), (known, targets[known])),
            shape=(len(runs), len(vocabulary)),
        )
        stop_words = _stop_set(self.stop_words)
        is_wanted = np.array([is_word(run) and run not in stop_words for run in runs], bool)
        return canonical_counts(counts @ placement), counts @ (is_wanted & (targets < 0))


def count_words(
    texts: Iterable[str], tokenizer: Tokenizer
) -> tuple[sparse.csr_array, list[str], list[str]]:
    """Counts, their vocabulary in alphabetical order, and notices of the words dropped."""
    counts, runs = _count_runs(texts)
    frequencies = counts.sum(axis=0)
    clauses, notices = find_clauses(runs, frequencies)
    kept = np.array([is_word(run) for run in runs], bool) & ~clauses
    if not kept.any():
        raise ValueError(
            "the texts hold no words (numbers and single letters are not words); "
            "give other texts, or choose them with text_columns= (--text-column)"
        )
    by_frequency = np.argsort(-frequencies, kind="stable")

    def drop(unwanted: np.ndarray, reason: str, option: str) -> None:
        dropped = by_frequency[(kept & unwanted)[by_frequency]]
        kept[dropped] = False
        if not kept.any():
            raise ValueError(
                f"no word is left after dropping those {reason}; change {_spell(option)}"
            )
        if len(dropped):
            shown = examples(runs[column] for column in dropped)
            notices.append(f"{counted(len(dropped), 'word')} {reason} dropped: {shown}")

    stop_words = _stop_set(tokenizer.stop_words)
    fewest, most = _document_limits(tokenizer, counts.shape[0])
    documents = np.bincount(counts.indices, minlength=len(runs))
    drop(np.array([run in stop_words for run in runs]), "on the stop list", "stop_words")
    drop(documents > most, f"in more than {counted(most, 'document')}", "max_df")
    drop(documents < fewest, f"in fewer than {counted(fewest, 'document')}", "min_df")
    if tokenizer.max_words is not None:
        surplus = np.zeros_like(kept)
        surplus[by_frequency[kept[by_frequency]][tokenizer.max_words :]] = True
        drop(surplus, f"beyond the {tokenizer.max_words:,} most frequent", "max_words")
    return counts[:, np.flatnonzero(kept)], list(compress(runs, kept)), notices


def _count_runs(texts: Iterable[str]) -> tuple[sparse.csr_array, list[str]]:
    strings = [_checked_text(text) for text in as_ordered_list(texts, "texts")]
    if not strings:
        raise ValueError("there are no texts; give at least one document")
    if not any(map(split_runs, strings)):  # CountVectorizer refuses an empty vocabulary
        return sparse.csr_array((len(strings), 0), dtype=np.int64), []
    vectorizer = CountVectorizer(analyzer=split_runs)
    counts = sparse.csr_array(vectorizer.fit_transform(strings))
    return counts, vectorizer.get_feature_names_out().tolist()


def _checked_text(text: Any) -> str:
    if isinstance(text, str):
        return text
    if pd.isna(text) is True:
        return ""
    raise ValueError(
        f"texts must be strings, but one has type {type(text).__name__}: {quoted(text)}; "
        "decode bytes, and join lists of words with spaces"
    )


def _stop_set(stop_words: str | Sequence[str] | None) -> frozenset[str]:
    if stop_words == "english":
        return _ENGLISH
    return frozenset(run for word in stop_words or () for run in split_runs(word))


def _document_limits(tokenizer: Tokenizer, size: int) -> tuple[int, int]:
    """The fewest and the most documents that a kept word is in."""
    low = min(5, 1 + size // 250) if tokenizer.min_df == "auto" else tokenizer.min_df
    high = (0.5 if size >= 100 else 1) if tokenizer.max_df == "auto" else tokenizer.max_df
    # Rounded first because 0.07 * 100 is a little over 7.
    return (
        math.ceil(round(low * size if low < 1 else low, 6)),
        math.floor(round(high * size if high <= 1 else high, 6)),
    )


def _spell(option: str) -> str:
    return f"{option}= (--{option.replace('_', '-')})"


def _checked_stop_words(value: Any) -> str | tuple[str, ...] | None:
    if value is None or (isinstance(value, str) and value == "english"):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        words = list(value)
        if all(isinstance(word, str) for word in words):
            return tuple(sorted(set(map(str, words))))
    raise ValueError(
        f"{_spell('stop_words')} must be 'english', None or a list of words, not {quoted(value)}"
    )


def _checked_limit(value: Any, option: str) -> float | str:
    if isinstance(value, str) and value == "auto":
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < 1:
            return number
        if number.is_integer() and number >= (0 if option == "min_df" else 1):
            return int(number)
    raise ValueError(
        f"{_spell(option)} must be 'auto', a share between 0 and 1 or a whole number of "
        f"documents, not {quoted(value)}"
    )


def _checked_max_words(value: Any) -> int | None:
    if value is None:
        return None
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    raise ValueError(
        f"{_spell('max_words')} must be a whole number of at least 1, or None, not {quoted(value)}"
    )
