"""Split texts into tokens, in any script, and know the stop words of their language."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache
from itertools import compress, count
from typing import Any, NamedTuple, Self

import numpy as np
import regex
from scipy import sparse
from stop_words import LANGUAGE_MAPPING, get_stop_words

from jaxnrt.corpus.names import as_ordered_list, is_missing, is_token_list
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.corpus.text.cleaning import (
    PARAGRAPH_BREAK,
    clean,
    without_addresses,
    without_licence,
    without_tags,
)
from jaxnrt.utils.wording import counted, quoted

# Soft hyphens and direction marks sit inside words; a zero-width space divides them.
_INVISIBLE = regex.compile(r"(?V1)[\p{Cf}\p{Variation_Selector}--\u200b\u200c\u200d]")
# NFKC would spell out a trade mark sign and glue it to its word.
_SYMBOL = regex.compile(r"\p{So}")
_HYPHENS = str.maketrans("\u2010\u2013\u2212", "---")

_SYLLABIC = r"\p{Han}\p{Hiragana}"
_UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_IDEOGRAPHIC = rf"[{_SYLLABIC}\p{{Katakana}}\u30fc]"
_LETTER_OR_DIGIT = rf"[\p{{L}}\p{{N}}--{_IDEOGRAPHIC}]"
_PART = rf"(?>{_LETTER_OR_DIGIT}(?:[\u200c\u200d]?[{_LETTER_OR_DIGIT}\p{{M}}]+)*)"
_RUN = rf"{_IDEOGRAPHIC}+|{_PART}"
_INITIAL = r"[a-z\p{Greek}]"
# A hyphen stays where a part would be lost without it. "real-time" is two words.
_NAME = "|".join(
    [
        rf"(?!(?:anti|non|post|pre|pro)-\p{{L}})(?:{_PART}-){{1,3}}(?=[a-z]*\d){_PART}",  # il-6
        rf"[a-z]+-(?=\p{{Greek}}[a-z]){_PART}",  # nf-kappa-b, with the Greek letter
        rf"(?<!\d[.,]|['\u2019])(?:{_INITIAL}|\d)-{_PART}",  # x-ray, 5-ht
        rf"{_PART}-{_INITIAL}(?![\w-])",  # tnf-alpha, with the Greek letter
        r"[a-z]+\+\+(?![a-z])|[cf]#(?!\w)",
    ]
)
_PUNCTUATION = r"[^\w\s-]+|--|^-$"
_WORD = regex.compile(r"[\p{Han}\p{Hangul}]|(?=.*\p{L})..")
_FIRST_TOKEN = regex.compile(rf"(?V1)({_RUN})|{_PUNCTUATION}")
_TOKEN = regex.compile(rf"(?V1)({_NAME}|{_RUN})|{_PUNCTUATION}")

_UNSPACED = regex.compile(rf"(?V1)[{_IDEOGRAPHIC}{_UNSPACED_ALPHABETS}]")
# Longer than nearly any word of these scripts.
_CLAUSE = regex.compile(rf"(?:[^{_SYLLABIC}]*+[{_SYLLABIC}]){{5}}|[{_UNSPACED_ALPHABETS}]{{16}}")


def normalize(text: str) -> str:
    """Lower case, with one spelling for each accent, ligature and full-width letter."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", _SYMBOL.sub(" ", _INVISIBLE.sub("", text)))
    # Python lowers the Turkish dotted capital I to an i with a second dot.
    return text.lower().replace("i\u0307", "i")


def is_word(run: str) -> bool:
    """Numbers are not words, nor are single characters outside Chinese and Korean."""
    return _WORD.match(run) is not None


class Rules(NamedTuple):
    clean: Callable[[str], str]
    split: Callable[[str], list[str]]  # a piece between spaces; "" stands for punctuation

    def runs(self, text: str) -> list[str]:
        """Of a few words, such as an entry of a stop list."""
        runs = [run for piece in text.split() for run in self.split(piece)]
        filled = [at for at, run in enumerate(runs) if run]
        return runs[filled[0] : filled[-1] + 1] if filled else []


def _split(piece: str) -> list[str]:
    return list(_TOKEN.findall(normalize(without_addresses(piece)).translate(_HYPHENS)))


RULES = {
    1: Rules(without_tags, lambda piece: list(_FIRST_TOKEN.findall(normalize(piece)))),
    2: Rules(clean, _split),
    3: Rules(lambda text: clean(without_licence(text)), _split),
}


# Below this share of all characters, unsegmented text is a few quotations or stray documents.
_TOLERATED_SHARE = 0.1


def find_clauses(
    words: Sequence[str], frequencies: np.ndarray, known: Container[str] = ()
) -> tuple[np.ndarray, list[str]]:
    """Mark the words that are whole clauses, or raise if much of the text is made of them.

    Segmented text has some long words too, so they count as clauses only when they are not
    `known` and hold most of the characters in their scripts.
    """
    characters = frequencies * np.array([len(word) for word in words], np.int64)
    unspaced = np.array([bool(_UNSPACED.match(word)) for word in words], bool)
    clauses = unspaced.copy()
    clauses[unspaced] = [
        word not in known and bool(_CLAUSE.match(word)) for word in compress(words, unspaced)
    ]
    in_clauses = characters[clauses].sum()
    if 2 * in_clauses <= characters[unspaced].sum():
        return np.zeros_like(clauses), []
    example = quoted(next(compress(words, clauses)))
    advice = (
        f"needs word segmentation, as in {example}; put spaces between the words first, "
        "with a segmenter such as jieba (Chinese) or fugashi (Japanese)"
    )
    if in_clauses > _TOLERATED_SHARE * characters.sum():
        raise ValueError(f"the text {advice}")
    dropped = counted(int(frequencies[clauses].sum()), "clause")
    return clauses, [warn_dropped(f"{dropped} dropped: some text {advice}")]


ENGLISH = "english"
# The ISO 639-1 code of each language that has a stop list, by its English name.
LANGUAGES = {name: code for code, name in LANGUAGE_MAPPING.items()}
# What an apostrophe leaves of "doesn't" or "we'll".
_CONTRACTIONS = "aren couldn didn doesn don hadn hasn isn ll shouldn ve wasn weren wouldn"
# The libraries' lists have these, though they name things.
_CONTENT_WORDS = {
    ENGLISH: """amount bill bottom call cry detail empty fill fire front full interest mill
        mine move name part serious side sincere system thick thin top""",
    "spanish": """cuenta empleo estado estados fuerza lugar pasado sentido sentidos tiempo
        trabaja trabajan trabajar trabajo uso valor verdad vía""",
    "portuguese": """caminho cara corrente direita estado horas maioria nome povo tempo trabalhar
        trabalho valor verdade""",
    "french": "droite essai état force mine mot nom parole personnes pièce point sujet valeur voie",
    "italian": "comprare gente lavoro nome persone stati stato",
    "russian": "времени время год года году день жизнь имя лет люди мира человек",
    "ukrainian": "день життя люди людина мати миру рік років року році час часу",
    "bulgarian": "време глас година години ден дни екип живот месец новина син смях юмрук",
    "czech": "článek článku články den design email strana téma večer",
    "swedish": "beslut dag dagar dagarna dagen höger nummer vänster",
    "hungarian": "cikk cikkek cikkeket",
    "arabic": "الوقت زيارة قوة لقاء",
}
# scikit-learn's lacks these.
_FUNCTION_WORDS = "did does doing et having just ones shall theirs"
# Prose is a third or more stop words.
_SHARE_IN_PROSE, _FEWEST_DISTINCT = 0.2, 3


@cache
def stop_list(language: str, rules: int) -> frozenset[str]:
    things = set(_CONTENT_WORDS.get(language, "").split())
    if language != ENGLISH:
        listed = [normalize(word).strip() for word in get_stop_words(language)]
        if rules < 3:
            return frozenset(listed)
        # The Hebrew list has quotation marks, and the Turkish one was decoded as Latin-1.
        letters = str.maketrans("ýþð", "\u0131şğ") if language == "turkish" else {}
        return frozenset(word.translate(letters).strip('", ') for word in listed) - things
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # it takes a second

    words = frozenset(ENGLISH_STOP_WORDS) | set(_CONTRACTIONS.split())
    return words if rules == 1 else words - things | {*_FUNCTION_WORDS.split()}


def other_language(frequencies: Mapping[str, int], rules: int) -> str | None:
    """The language whose stop words fill the text, if that is plainly not English."""

    def uses(language: str) -> int:
        found = stop_list(language, rules) & frequencies.keys()
        return sum(map(frequencies.__getitem__, found)) if len(found) >= _FEWEST_DISTINCT else 0

    likeliest = max(LANGUAGES, key=uses)
    enough = max(_SHARE_IN_PROSE * sum(frequencies.values()), 1.5 * uses(ENGLISH))
    return likeliest if uses(likeliest) > enough else None


Split = str | Callable[[str], Iterable[str]]
BREAK = 0  # the number of the run "": punctuation, or the end of a text


class Tokens(NamedTuple):
    numbers: np.ndarray  # each token's place in `runs`
    starts: np.ndarray  # of each text in `numbers`, and the end of the last
    runs: list[str]  # distinct, in alphabetical order

    @classmethod
    def sorting(cls, numbers: np.ndarray, starts: np.ndarray, runs: Sequence[str]) -> Self:
        """From runs in any order, which may repeat."""
        distinct = sorted(set(map(str, runs)))
        places = {run: place for place, run in enumerate(distinct)}
        return cls(np.array([places[run] for run in runs], np.int32)[numbers], starts, distinct)

    def renamed(self, names: Mapping[str, str]) -> Self:
        return self.sorting(self.numbers, self.starts, [names.get(run, run) for run in self.runs])

    def counts(self) -> sparse.csr_array:
        """Texts by runs. Breaks are not counted."""
        entries = (self.numbers != BREAK).astype(np.int32), self.numbers.copy(), self.starts.copy()
        counts = sparse.csr_array(entries, (len(self.starts) - 1, len(self.runs)))
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return counts

    def texts_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.starts, positions, "right") - 1

    def find(self, phrases: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        """Where the phrases start, in order, and which one starts at each of those places."""
        places = {run: place for place, run in enumerate(self.runs)}
        size = len(self.runs)
        # All phrases are followed at once, a word at a time, through a tree of their beginnings.
        branches: dict[int, int] = defaultdict(count(1).__next__)
        endings = {}
        for number, phrase in enumerate(phrases):
            if all(run in places for run in phrase):
                node = 0
                for run in phrase:
                    node = branches[node * size + places[run]]
                endings[node] = number
        if not endings:
            return np.zeros(0, int), np.zeros(0, int)
        keys, children = np.array(sorted(branches.items())).T
        phrase_of = np.full(len(keys) + 1, -1)
        phrase_of[list(endings)] = list(endings.values())
        root = np.zeros(size, np.int32)
        root[keys[keys < size]] = children[keys < size]
        positions = np.flatnonzero((root > 0)[self.numbers])
        nodes, found = root[self.numbers[positions]].astype(np.int64), []
        for offset in count(1):
            found.append(np.stack([positions, phrase_of[nodes]])[:, phrase_of[nodes] >= 0])
            if not len(positions):
                break
            wanted = nodes * size + self.numbers.take(positions + offset, mode="clip")
            at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            positions, nodes = positions[keys[at] == wanted], children[at[keys[at] == wanted]]
        starts, which = np.concatenate(found, axis=1)
        order = np.argsort(starts, kind="stable")
        return starts[order], which[order]

    def replaced(self, phrases: Mapping[tuple[str, ...], str]) -> Self:
        """With one run for each use of a phrase. The longest go first, then the leftmost."""
        tokens = self
        for length in sorted(set(map(len, phrases)), reverse=True):
            alike = [phrase for phrase in phrases if len(phrase) == length]
            positions, which = tokens.find(alike)
            chosen, free = [], 0
            for at, position in enumerate(positions.tolist()):
                if position >= free:
                    chosen.append(at)
                    free = position + length
            numbers = tokens.numbers.copy()
            numbers[positions[chosen, None] + np.arange(length)] = BREAK
            numbers[positions[chosen]] = len(tokens.runs) + which[chosen]
            runs = tokens.runs + [phrases[phrase] for phrase in alike]
            tokens = self.sorting(numbers, self.starts, runs)
        return tokens


def split_texts(texts: Iterable[Any], split: Split, rules: Rules) -> Tokens:
    texts = [() if is_missing(text) else text for text in as_ordered_list(texts, "texts")]
    if not texts:
        raise ValueError("there are no texts; give at least one document")
    pieces = _Pieces(rules.split if split == "words" else lambda token: [token])
    numbers, starts, end = array("i"), [0], array("i", [BREAK]).tobytes()
    for text in texts:
        numbers.frombytes(b"".join(map(pieces.__getitem__, _pieces(text, split, rules))) + end)
        starts.append(len(numbers))
    index_type = sparse.get_index_dtype(maxval=len(numbers))
    return Tokens.sorting(np.asarray(numbers), np.array(starts, index_type), list(pieces.numbers))


class _Pieces(dict[str, bytes]):
    """The numbers of the runs in each piece of text between spaces, worked out once."""

    def __init__(self, split: Callable[[str], list[str]]) -> None:
        self.split = split
        self.numbers: dict[str, int] = defaultdict(count(1).__next__, {"": BREAK})

    def __missing__(self, piece: str) -> bytes:
        self[piece] = array("i", map(self.numbers.__getitem__, self.split(piece))).tobytes()
        return self[piece]


def _pieces(text: Any, split: Split, rules: Rules) -> list[str]:
    if isinstance(text, str):
        if callable(split):
            return _checked_tokens(split(text), "split must return")
        if split == "lists":
            raise ValueError(
                "these words were split by your own code, which a model does not keep; give a "
                "list of words for each text, split in the same way, or give counts"
            )
        return (PARAGRAPH_BREAK.sub(" . ", rules.clean(text)) if split == "words" else text).split()
    if is_token_list(text) and (split != "words" or len(text) == 0):
        return _checked_tokens(text, "each document must be")
    raise ValueError(
        f"texts must be strings, but one has type {type(text).__name__}: {quoted(text)}; "
        "decode bytes, and join lists of words with spaces"
    )


def _checked_tokens(tokens: Any, requirement: str) -> list[str]:
    """Less the blank ones, which segmenters give for spaces."""
    if isinstance(tokens, Iterable) and not isinstance(tokens, str):
        tokens = list(tokens)
        if all(isinstance(token, str) for token in tokens):
            return list(compress(tokens, map(str.strip, tokens)))
    raise ValueError(f"{requirement} a list of strings, not {quoted(tokens)}")
