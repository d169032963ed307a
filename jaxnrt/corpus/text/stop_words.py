"""The stop lists of languages, and which language a text seems to be in."""

from collections.abc import Mapping
from functools import cache

from jaxnrt.corpus.text.words import normalize

ENGLISH = "english"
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


def languages() -> Mapping[str, str]:
    """The ISO 639-1 code of each language that has a stop list, by its English name."""
    from stop_words import LANGUAGE_MAPPING

    return {name: code for code, name in LANGUAGE_MAPPING.items()}


@cache
def stop_list(language: str, rules: int) -> frozenset[str]:
    things = set(_CONTENT_WORDS.get(language, "").split())
    if language != ENGLISH:
        from stop_words import get_stop_words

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

    likeliest = max(languages(), key=uses)
    enough = max(_SHARE_IN_PROSE * sum(frequencies.values()), 1.5 * uses(ENGLISH))
    return likeliest if uses(likeliest) > enough else None
