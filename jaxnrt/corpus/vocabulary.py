"""Choose which words of some texts to keep."""

import math
from collections.abc import Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.duplicates import find_originals
from jaxnrt.corpus.notices import Notice
from jaxnrt.corpus.text.phrases import Phrases, find_phrases
from jaxnrt.corpus.text.segmentation import find_clauses
from jaxnrt.corpus.text.stop_words import ENGLISH, other_language
from jaxnrt.corpus.text.terms import JOINER
from jaxnrt.corpus.tokenizer import Tokenizer, Words, content_forms, find_words, word_forms
from jaxnrt.utils.wording import counted, examples, spelled

# By default, a word is common if it is in over half of the texts, and in more than so many.
FEWEST_COMMON = 50


class WordCounts(NamedTuple):
    counts: sparse.csr_array
    vocabulary: list[str]  # in alphabetical order
    phrases: Phrases
    forms: dict[str, str] | None  # None in English, whose plurals are found by rule
    originals: np.ndarray  # for each text, the first of its near-duplicates, or itself
    notices: list[str]


def count_words(texts: Iterable[Any], tokenizer: Tokenizer) -> WordCounts:
    words = find_words(texts, tokenizer)
    size = len(words.tokens.starts) - 1
    is_content, forms = content_forms(words, tokenizer.language)
    phrases = Phrases.none(size)
    # The user's own tokens may be in no order.
    if words.is_own or tokenizer.phrases:
        fewest = max(2, _document_limits(tokenizer, size)[0])
        spellings = find_phrases(words.tokens, is_content, forms, fewest)
        phrases = Phrases.counting([" ".join(own[0]) for own in spellings], words.tokens, forms)
        if tokenizer.phrases:
            whole = {runs: JOINER.join(runs) for own in spellings for runs in own}
            words = words._replace(tokens=words.tokens.replaced(whole))
    counts, vocabulary, originals, notices = _choose_words(words, tokenizer)
    shown_forms = {word: forms[word] for word in vocabulary if word in forms}
    kept_forms = None if tokenizer.language == ENGLISH else shown_forms
    return WordCounts(counts, vocabulary, phrases, kept_forms, originals, notices)


def count_phrases(texts: Iterable[Any], tokenizer: Tokenizer, names: Iterable[str]) -> Phrases:
    """The uses of a corpus's phrases in other texts."""
    names = list(names)
    known = {word for name in names for word in name.split(" ")}
    words = find_words(texts, tokenizer, known)
    forms = word_forms(sorted(known.union(words.tokens.runs) - {""}), tokenizer.language)
    return Phrases.counting(names, words.tokens, forms)


def _choose_words(
    words: Words, tokenizer: Tokenizer
) -> tuple[sparse.csr_array, list[str], np.ndarray, list[str]]:
    counts, runs, is_word = words.tokens.counts(), words.tokens.runs, words.is_word()
    frequencies = counts.sum(axis=0)
    kept, notices = frequencies > 0, list[str]()
    if tokenizer._splits_at_spaces:
        clauses, notices = find_clauses(runs, frequencies)
        kept &= ~clauses
    if not (kept & is_word).any():
        raise ValueError(
            "the texts hold no words (numbers and single letters are not words); "
            "give other texts, or choose them with text_columns= (--text-column)"
        )
    if words.is_own and tokenizer.stop_words == tokenizer.language == ENGLISH:
        used = dict(compress(zip(runs, frequencies.tolist(), strict=True), is_word))
        if language := other_language(used, tokenizer.rules):
            notices.append(
                f"the text looks {language.title()}, and the stop list is English; if it is, set "
                f"language={language!r} (--language {language})"
            )
    by_frequency = np.argsort(-frequencies, kind="stable")

    def drop(unwanted: np.ndarray, reason: str, option: str) -> None:
        dropped = by_frequency[(kept & unwanted)[by_frequency]]
        kept[dropped] = False
        if not kept.any():
            raise ValueError(
                f"no word is left after dropping those {reason}; change {spelled(option)}"
            )
        if len(dropped):
            shown = examples(runs[column] for column in dropped)
            notices.append(Notice.of(f"{counted(len(dropped), 'word')} {reason} dropped", shown))

    fewest, most = _document_limits(tokenizer, counts.shape[0])
    documents = np.bincount(counts.indices, minlength=len(runs))
    drop(~is_word, "of only digits or one letter", "split")
    drop(words.is_stop_word(), "on the stop list", "stop_words")
    originals, is_common = find_originals(words.tokens, kept, counts), documents > most
    if tokenizer.max_df == "auto" and tokenizer.rules > 2:
        # Many copies of one text do not make its words common.
        distinct = counts[np.unique(originals)]
        in_distinct = np.bincount(distinct.indices, minlength=len(runs))
        is_common &= (in_distinct > distinct.shape[0] / 2) & (in_distinct > FEWEST_COMMON)
    drop(is_common, f"in more than {counted(most, 'document')}", "max_df")
    drop(documents < fewest, f"in fewer than {counted(fewest, 'document')}", "min_df")
    if tokenizer.max_words is not None:
        surplus = np.zeros_like(kept)
        surplus[by_frequency[kept[by_frequency]][tokenizer.max_words :]] = True
        drop(surplus, f"beyond the {tokenizer.max_words:,} most frequent", "max_words")
    return counts[:, np.flatnonzero(kept)], list(compress(runs, kept)), originals, notices


def _document_limits(tokenizer: Tokenizer, size: int) -> tuple[int, int]:
    """The fewest and the most documents that a kept word is in."""
    low = min(5, 1 + size // 250) if tokenizer.min_df == "auto" else tokenizer.min_df
    high = (
        (0.5 if size >= 2 * FEWEST_COMMON else 1)
        if tokenizer.max_df == "auto"
        else tokenizer.max_df
    )
    # Rounded first because 0.07 * 100 is a little over 7.
    return (
        math.ceil(round(low * size if low < 1 else low, 6)),
        math.floor(round(high * size if high <= 1 else high, 6)),
    )
