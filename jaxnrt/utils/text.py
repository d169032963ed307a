"""Users' text, made safe to show in a terminal and to put in a spreadsheet."""

import html
import re

# Controls, and the code points that UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Only complete ones, so that "R&D" and "?a=1&copy=2" stay. Some files escape them twice. Saved
# models count new texts with it, so a change needs a new `Tokenizer.rules`.
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,32};)")
# The tags with which databases format a title. Scopus writes inf for sub.
_FORMATTING = re.compile(
    r"""<(/?)((?:jats:)?(?:i|b|u|em|strong|italic|bold|underline|sub|inf|sup|scp?|small|tt|span
        |font|p|math|(?:inline-)?formula|tex(?:-math)?|roman|monospace)|mml:\w+)
        (?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>/]++))*+\s*+(/?)>""",
    re.IGNORECASE | re.VERBOSE,
)
# Without its tags, 10<sup>3</sup> would read as 103.
_SCRIPT = re.compile(r"<((?:jats:)?(?:sub|inf|sup))>([0-9+\u2212-]+)</\1>", re.IGNORECASE)
_RAISED = str.maketrans("0123456789+-\u2212", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789+-\u2212", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
LONGEST_WORD, LONGEST_NAME, LONGEST_TITLE, LONGEST_AUTHORS = 60, 120, 1000, 2000
# A spreadsheet that splits at semicolons or tabs starts cells within ours, and heeds no quotes.
_FORMULA = r"""(?!-\d+(?:\.\d+)?(?:\Z|[;\t\r\n]))(?=['"\s]*[=+@-])"""
_BEFORE_FORMULA = re.compile(rf"(?:^|(?<=[;\t\r\n])){_FORMULA}")
_APOSTROPHE = re.compile(rf"(?:^|(?<=[;\t\r\n]))'{_FORMULA}")
# Stands in the page's tables for a name that it must not show, and leaves that name as it is.
WITHHELD = "(hidden)"


def printable(word: str) -> str:
    return _UNPRINTABLE.sub(lambda control: repr(control[0])[1:-1], word)


def unescaped(text: str) -> str:
    """With HTML entities decoded."""
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text) if "&" in text else text


def plain_title(title: str) -> str:
    """Without entities, and without formatting tags that are closed. Any other `<` is text."""
    if "<" not in (title := unescaped(title)):
        return title
    title = _SCRIPT.sub(
        lambda tag: tag[2].translate(_RAISED if tag[1].lower().endswith("sup") else _LOWERED), title
    )
    closed = {name.lower() for end, name, empty in _FORMATTING.findall(title) if end or empty}
    return _FORMATTING.sub(lambda tag: "" if tag[2].lower() in closed else tag[0], title)


def as_text_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula.

    Apostrophes already in that place get one more, so that distinct texts stay distinct.
    """
    return _BEFORE_FORMULA.sub("'", text)


def from_text_cell(cell: str) -> str:
    return _APOSTROPHE.sub("", cell) if "'" in cell else cell


def one_line(text: str, longest: int = 200) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= longest else line[: longest - 1] + "…"
