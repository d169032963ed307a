"""Split text into words, in any script."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import regex

from jaxnrt.corpus.text.cleaning import clean, without_addresses, without_licence
from jaxnrt.corpus.text.first_rules import without_tags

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

UNSPACED = regex.compile(rf"(?V1)[{_IDEOGRAPHIC}{_UNSPACED_ALPHABETS}]")
# Longer than nearly any word of these scripts.
CLAUSE = regex.compile(rf"(?:[^{_SYLLABIC}]*+[{_SYLLABIC}]){{5}}|[{_UNSPACED_ALPHABETS}]{{16}}")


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
