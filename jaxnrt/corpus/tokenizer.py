"""The rules that turn texts into counts, and the choice of the vocabulary."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from itertools import compress, groupby
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.counts import by_names, canonical_counts
from jaxnrt.corpus.names import as_ordered_list, distinct_names
from jaxnrt.corpus.notices import Notice
from jaxnrt.corpus.text.ngrams import MOST_PHRASES, Phrases, find_originals, find_phrases
from jaxnrt.corpus.text.terms import JOINER, has_lemmas, lemmas, singulars
from jaxnrt.corpus.text.tokens import BREAK, Tokens
from jaxnrt.corpus.text.words import (
    ENGLISH,
    LANGUAGES,
    RULES,
    find_clauses,
    is_word,
    normalize,
    other_language,
    stop_list,
)
from jaxnrt.utils.arrays import occurrences
from jaxnrt.utils.checks import check_flag, is_whole
from jaxnrt.utils.wording import counted, examples, quoted, spelled

# By default, a word is common if it is in over half of the texts, and in more than so many.
FEWEST_COMMON = 50
_AT_SPACES = "words", "spaces"  # the values of `split` that need spaces between words


@dataclass(frozen=True)
class Tokenizer:
    """The rules that turn texts into counts. They are saved with a model.

    Parameters
    ----------
    stop_words : "english", sequence of str or None
        A list of words to drop, or None. The default, "english", takes the list of `language`.
    min_df : float or "auto"
        Drop words in fewer documents than this; below 1 it is a share of the documents.
        "auto" is 1, plus 1 for every 250 documents, up to 5.
    max_df : float or "auto"
        Drop words in more than this share of the documents; above 1 it is a number of them.
        "auto" is 0.5 from 100 documents on, and no limit for fewer.
    max_words : int or None
        Keep at most this many words, the most frequent. None keeps all.
    split : {"words", "spaces", "lists"} or callable
        "words" normalises a text and finds its words. The others keep tokens as they are:
        "spaces" splits at white space, a function takes a text and gives its tokens, and
        "lists" needs each document as a list of tokens. A function is saved as "lists".
    extra_stop_words : sequence of str
        Words and phrases to drop as well. The words of a phrase stay where they stand apart.
    language : str
        The texts' language, by its English name or two-letter code, for stop words and word forms.
    lemmatize : bool
        Count a plural as its singular; outside English, any word as its dictionary form. Without
        it they are counted apart, and shown as one in the names of topics and themes.
    phrases : bool
        Count a frequent phrase as one word, such as `volume_rendering`.
    rules : {1, 2, 3}
        Earlier rules, for saved models and checkpoints. 2 keeps licence notices, takes other
        languages' stop lists as they come, and counts every near-duplicate for `max_df`. With 1,
        only HTML is removed, every hyphen splits, and the English list is scikit-learn's as it is.
    """

    stop_words: Literal["english"] | Sequence[str] | None = "english"
    min_df: float | Literal["auto"] = "auto"
    max_df: float | Literal["auto"] = "auto"
    max_words: int | None = 20_000
    split: Literal["words", "spaces", "lists"] | Callable[[str], Iterable[str]] = "words"
    _: KW_ONLY
    extra_stop_words: Sequence[str] = ()
    language: str = ENGLISH
    lemmatize: bool = False
    phrases: bool = False
    rules: int = 3

    def __post_init__(self) -> None:
        # Plain, hashable values, so that a copy made through JSON is equal.
        store = partial(object.__setattr__, self)
        if not (isinstance(self.stop_words, str | None) and self.stop_words in (ENGLISH, None)):
            wanted = "'english', None or a list of words"
            store("stop_words", _checked_words(self.stop_words, "stop_words", wanted))
        store("min_df", _checked_limit(self.min_df, "min_df"))
        store("max_df", _checked_limit(self.max_df, "max_df"))
        if not (self.max_words is None or is_whole(self.max_words, 1)):
            raise ValueError(
                f"{spelled('max_words')} must be a whole number of at least 1, or None, "
                f"not {quoted(self.max_words)}"
            )
        store("max_words", self.max_words and int(self.max_words))
        if not callable(self.split) and self.split not in ("words", "spaces", "lists"):
            raise ValueError(
                f"{spelled('split')} must be 'words', 'spaces', 'lists' or a function, "
                f"not {quoted(self.split)}"
            )
        extra = _checked_words(self.extra_stop_words, "extra_stop_words", "a list of words")
        store("extra_stop_words", extra)
        store("language", _checked_language(self.language))
        for name in ("lemmatize", "phrases"):
            check_flag(name, getattr(self, name))
            store(name, bool(getattr(self, name)))
        if self.rules not in tuple(RULES):
            raise ValueError(f"{spelled('rules')} must be 1, 2 or 3, not {quoted(self.rules)}")
        store("rules", int(self.rules))
        if self.lemmatize and not has_lemmas(LANGUAGES[self.language]):
            raise ValueError(
                f"there is no dictionary of {self.language.title()} word forms; "
                f"leave out {spelled('lemmatize')}"
            )

    def count(self, texts: Iterable[Any], vocabulary: Sequence[str]) -> sparse.csr_array:
        """Count new texts against a fixed vocabulary, ignoring all other words."""
        return count_known(texts, self, vocabulary)[0]

    @cached_property
    def language_stop_words(self) -> frozenset[str]:
        """The stop list of `language`; empty if `stop_words` is None or replaces it."""
        return stop_list(self.language, self.rules) if self.stop_words == ENGLISH else frozenset()


def _checked_words(value: Any, option: str, wanted: str) -> tuple[str, ...]:
    if isinstance(value, Iterable | None) and not isinstance(value, str):
        words = [] if value is None else list(value)
        if all(isinstance(word, str) for word in words):
            return tuple(sorted(set(map(str, words))))
    is_language = isinstance(value, str) and value.lower() in LANGUAGES
    hint = f"; for that language's list, set {spelled('language')}" if is_language else ""
    raise ValueError(f"{spelled(option)} must be {wanted}, not {quoted(value)}{hint}")


def _checked_language(value: Any) -> str:
    for name, code in LANGUAGES.items():
        if isinstance(value, str) and value.lower() in (name, code):
            return name
    raise ValueError(
        f"{spelled('language')} must be one of {', '.join(sorted(LANGUAGES))}, not "
        f"{quoted(value)}; for another, give its words as {spelled('stop_words')}"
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
        f"{spelled(option)} must be 'auto', a share between 0 and 1 or a whole number of "
        f"documents, not {quoted(value)}"
    )


@dataclass(frozen=True)
class Words:
    """Tokens in the forms that are counted, less the phrases of the stop list."""

    tokens: Tokens
    stops: frozenset[str]
    is_own: bool  # split by our rules

    @cached_property
    def is_word(self) -> np.ndarray:
        return np.fromiter(map(is_word if self.is_own else bool, self.tokens.runs), bool)

    @cached_property
    def is_stop_word(self) -> np.ndarray:
        keys = self.tokens.runs if self.is_own else map(_stop_key, self.tokens.runs)
        return np.fromiter(map(self.stops.__contains__, keys), bool)

    def is_content(self) -> np.ndarray:
        return self.is_word & ~self.is_stop_word


def find_words(texts: Iterable[Any], tokenizer: Tokenizer, known: Collection[str] = ()) -> Words:
    """`known` words keep their form."""
    from jaxnrt.corpus.text.splitting import split_texts  # with Arrow, which counts do not need

    is_own = tokenizer.split == "words"
    tokens = split_texts(texts, tokenizer.split, RULES[tokenizer.rules])
    common, entries = tokenizer.language_stop_words, _own_entries(tokenizer)
    if tokenizer.lemmatize:
        words = {*filter(is_word, tokens.runs), *known, *(run for runs in entries for run in runs)}
        forms = lemmas(words - common, LANGUAGES[tokenizer.language])
        # "wells" must not become the stop word "well".
        forms = {w: head for w, head in forms.items() if head not in common and w not in known}
        tokens = tokens.renamed(forms)
        entries = [[forms.get(run, run) for run in runs] for runs in entries]
    phrases = {tuple(runs): " ".join(runs) for runs in entries if len(runs) > 1}
    return Words(tokens.replaced(phrases), common.union(map(" ".join, entries)), is_own)


def _word_forms(words: Sequence[str], language: str) -> dict[str, str]:
    """The words that are shown as one with another, and that other."""
    if language == ENGLISH:
        return singulars(words, set(words))
    code = LANGUAGES[language]
    return lemmas(words, code) if has_lemmas(code) else {}


def _own_entries(tokenizer: Tokenizer) -> list[list[str]]:
    """The runs of each word or phrase that the user has listed."""
    listed = () if tokenizer.stop_words in (ENGLISH, None) else tokenizer.stop_words or ()
    if tokenizer.split != "words":
        whole = [[_stop_key(entry)] for entry in (*listed, *tokenizer.extra_stop_words)]
        return whole + [entry.split() for entry in tokenizer.extra_stop_words]
    rules = RULES[tokenizer.rules]
    # Each word of an entry of `stop_words` goes, wherever it stands.
    singles = [[run] for entry in listed and rules.clean(listed) for run in rules.runs(entry)]
    return singles + [rules.runs(entry) for entry in tokenizer.extra_stop_words]


def _stop_key(token: str) -> str:
    """Tokens that are all symbols, such as emoji, must stay distinct."""
    return normalize(token).strip() or token


class WordCounts(NamedTuple):
    counts: sparse.csr_array
    vocabulary: list[str]  # in alphabetical order
    phrases: Phrases
    forms: dict[str, str] | None  # None in English, whose plurals are found by rule
    originals: np.ndarray  # for each text, the first of its near-duplicates, or itself
    notices: list[str]


def count_words(
    texts: Iterable[Any], tokenizer: Tokenizer, keywords: Sequence[str] = ()
) -> WordCounts:
    """Those of the texts' `keywords` that several share are looked for as phrases too."""
    words = find_words(texts, tokenizer)
    size = len(words.tokens.starts) - 1
    is_content = words.is_content()
    forms = _word_forms(list(compress(words.tokens.runs, is_content)), tokenizer.language)
    phrases = Phrases.none(size)
    # The user's own tokens may be in no order.
    if words.is_own or tokenizer.phrases:
        fewest = max(2, _document_limits(tokenizer, size)[0])
        spellings = find_phrases(words.tokens, is_content, forms, fewest)
        names = [" ".join(own[0]) for own in spellings]
        if words.is_own and any(keywords):
            names += _keyword_phrases(keywords, tokenizer, names, forms, fewest)
        phrases = Phrases.counting(names, words.tokens, forms)
        if tokenizer.phrases:
            whole = {runs: JOINER.join(runs) for own in spellings for runs in own}
            words = replace(words, tokens=words.tokens.replaced(whole))
    counts, vocabulary, originals, notices = _choose_words(words, tokenizer)
    shown_forms = {word: forms[word] for word in vocabulary if word in forms}
    kept_forms = None if tokenizer.language == ENGLISH else shown_forms
    return WordCounts(counts, vocabulary, phrases, kept_forms, originals, notices)


def _keyword_phrases(
    keywords: Sequence[str],
    tokenizer: Tokenizer,
    known: Sequence[str],
    forms: Mapping[str, str],
    fewest: int,
) -> list[str]:
    """Frequent pairs miss long ones, and those with a stop word, as "internet of things"."""
    words = find_words(keywords, tokenizer)
    numbers, runs, is_content = words.tokens.numbers, words.tokens.runs, words.is_content()
    spellings = Counter(
        tuple(own) for is_run, own in groupby(numbers.tolist(), BREAK.__ne__) if is_run
    )

    def key(name: str) -> tuple[str, ...]:
        return tuple(forms.get(word, word) for word in name.split(" "))

    names: dict[tuple[str, ...], str] = {}
    uses: Counter[tuple[str, ...]] = Counter()
    for own, count in spellings.most_common():
        if len(own) > 1 and is_content[own[0]] and is_content[own[-1]]:
            name = " ".join(runs[number] for number in own)
            names.setdefault(key(name), name)
            uses[key(name)] += count
    taken = set(map(key, known))
    common = (own for own, count in uses.most_common(MOST_PHRASES) if count >= fewest)
    return [names[own] for own in common if own not in taken]


def count_known(
    texts: Iterable[Any], tokenizer: Tokenizer, vocabulary: Sequence[str]
) -> tuple[sparse.csr_array, np.ndarray]:
    """The counts of `vocabulary`, and each text's number of other words that are no stop words."""
    vocabulary = as_ordered_list(vocabulary, "vocabulary")
    vocabulary = distinct_names(vocabulary, len(vocabulary), "vocabulary", "word")
    spellings = map(normalize, vocabulary) if tokenizer.split == "words" else ()
    names = dict(zip(spellings, vocabulary, strict=False))
    names.update(zip(vocabulary, vocabulary, strict=True))
    parts = {word: tuple(word.split(JOINER)) for word in names} if tokenizer.phrases else {}
    words = find_words(texts, tokenizer, known=set().union(*parts.values()) or names)
    phrases = {own: word for word, own in parts.items() if len(own) > 1 and all(own)}
    words = replace(words, tokens=words.tokens.replaced(phrases))
    counts, runs = words.tokens.counts(), words.tokens.runs
    if tokenizer.split in _AT_SPACES:  # or unsegmented text would pass for text with no known word
        find_clauses(runs, counts.sum(axis=0), known=names)
    is_unknown = words.is_content() & [run not in names for run in runs]
    known = by_names(counts, [names.get(run, "") for run in runs], vocabulary)
    return canonical_counts(known), counts @ is_unknown.astype(np.int64)


def count_phrases(texts: Iterable[Any], tokenizer: Tokenizer, names: Iterable[str]) -> Phrases:
    """The uses of a corpus's phrases in other texts."""
    names = list(names)
    known = {word for name in names for word in name.split(" ")}
    words = find_words(texts, tokenizer, known)
    forms = _word_forms(sorted(known.union(words.tokens.runs) - {""}), tokenizer.language)
    return Phrases.counting(names, words.tokens, forms)


def _choose_words(
    words: Words, tokenizer: Tokenizer
) -> tuple[sparse.csr_array, list[str], np.ndarray, list[str]]:
    counts, runs, is_word = words.tokens.counts(), words.tokens.runs, words.is_word
    frequencies = counts.sum(axis=0)
    kept, notices = frequencies > 0, list[str]()
    if tokenizer.split in _AT_SPACES:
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
    documents = occurrences(counts.indices, len(runs))
    drop(~is_word, "of only digits or one letter", "split")
    drop(words.is_stop_word, "on the stop list", "stop_words")
    originals, is_common = find_originals(words.tokens, kept, counts), documents > most
    if tokenizer.max_df == "auto" and tokenizer.rules > 2:
        # Many copies of one text do not make its words common.
        copies = np.flatnonzero(originals != np.arange(len(originals)))
        in_distinct = documents - occurrences(counts[copies].indices, len(runs))
        is_common &= in_distinct > max((len(originals) - len(copies)) / 2, FEWEST_COMMON)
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
