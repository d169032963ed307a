"""What a word is, in any script, and the stop words of each language."""

import unicodedata
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex
from stop_words import LANGUAGE_MAPPING, get_stop_words

from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.corpus.text.cleaning import (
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
# Most pieces are plain: all rules split them at each hyphen and mark, and do no more. These are
# for RE2, and for pieces whose ASCII letters are in lower case.
MARKS = r"""[][(){}.,;:!?"'%*/$&=<>\x{2014}\x{2018}\x{2019}\x{201c}\x{201d}]+"""
_PLAIN_WORD = "([a-z0-9à-öø-ÿ]+|[a-z]{2,}(-[a-z]{2,})+)"
PLAIN = f"^({MARKS})?{_PLAIN_WORD}({MARKS}{_PLAIN_WORD})*({MARKS})?$"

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
    return (len(run) > 1 and run.isalpha()) or _WORD.match(run) is not None


class Rules(NamedTuple):
    clean: Callable[[Sequence[str]], list[str]]
    split: Callable[[str], list[str]]  # a piece between spaces; "" stands for punctuation

    def runs(self, text: str) -> list[str]:
        """Of a few words, such as an entry of a stop list."""
        runs = [run for piece in text.split() for run in self.split(piece)]
        filled = [at for at, run in enumerate(runs) if run]
        return runs[filled[0] : filled[-1] + 1] if filled else []


def _split(piece: str) -> list[str]:
    return list(_TOKEN.findall(normalize(without_addresses(piece)).translate(_HYPHENS)))


RULES = {
    1: Rules(
        lambda texts: list(map(without_tags, texts)),
        lambda piece: list(_FIRST_TOKEN.findall(normalize(piece))),
    ),
    2: Rules(clean, _split),
    3: Rules(lambda texts: clean(map(without_licence, texts)), _split),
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
    characters = frequencies * np.fromiter(map(len, words), np.int64)
    unspaced = np.array(
        [not word.isascii() and bool(_UNSPACED.match(word)) for word in words], bool
    )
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
