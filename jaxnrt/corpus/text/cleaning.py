"""Remove what a text holds beside its author's words: markup, copyright lines and addresses.

Saved models count new texts with these functions, so a change needs a new `Tokenizer.rules`.
"""

import logging
import re
from collections.abc import Iterable
from copy import copy
from functools import cache
from itertools import chain, islice
from typing import Any

from jaxnrt.corpus.bibliography import DOI_PREFIX
from jaxnrt.utils.text import unescaped

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[a-zA-Z]")

_ANGLE = re.compile(r"<(?:(!--|!doctype\b|\?xml\b)|/?([a-z][\w:-]*+)([^<>]*+)>)?", re.IGNORECASE)
_END_TAG = re.compile(r"</([\w:-]+)")
_ATTRIBUTES = re.compile(r"\s*+/?$|\s.*?\w=\S", re.DOTALL)
# These may sit inside a word, as in CO<sub>2</sub>. Scopus writes inf for sub.
_INLINE_TAGS = ["b", "em", "i", "inf", "scp", "strong", "sub", "sup", "u"]

# Dollars hug their formula, which tells it from prices.
_FORMULA = re.compile(
    r"\$\$[^$]{1,2000}\$\$|\$(?<!\\\$)(?=\S)[^$]{1,500}(?<=\S)\$(?!\d)"
    r"|\\\(.{1,500}?\\\)|\\\[(?=[^\]]*[\\^_=]\S).{1,2000}?\\\]",
    re.DOTALL,
)
_ONE_SYMBOL = re.compile(r"\$(\\[a-zA-Z]+|\w+)\$")
_COMMAND = re.compile(r"""\\(?:[a-zA-Z]|["'^`~=.]\{?[a-zA-Z\\])""")
_KEYS = re.compile(
    r"\\(?:[a-zA-Z]*cite[a-z]*|[a-zA-Z]*ref|label|url|include[a-z]*|input|usepackage|documentclass"
    r"|bibliography[a-z]*)\*?(?:\[[^][]*\])*\{[^{}]*\}"
)
_PRINTED_LINE_BREAK = re.compile(r"\\[nrt](?![a-z])")
_COMMENT_SIGN = re.compile(r"(?<!\\)%")
_ANY_COMMAND = re.compile(r"\\[a-zA-Z]+|[{}]")
# The parser is slow, so prose is kept from it. A command's arguments may be the next few letters.
_PROSE = re.compile(r"(?<=[^\W\d_]{3} )[^][\\{}$%&~]{40,}(?=\s)")
_PLACE_OF_PROSE = re.compile(r"\0(\d+)\0")


def _without_escapes(text: str) -> str:
    """Less a terminal's colour codes, and with HTML entities decoded."""
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    return unescaped(text)


def without_html(text: str) -> str:
    text = _without_escapes(text)
    return _html_text(text) if "<" in text else text


def _without_markup(text: str) -> str:
    text = without_html(text)
    if "$" in text or "\\" in text:
        text = _FORMULA.sub(_formula_text, text)
        text = latex_text(text) if _COMMAND.search(text) else text
    return text


def _html_text(text: str) -> str:
    """A parser would take all that follows "x<y" for a tag, so it is shown only the real ones."""
    from selectolax.lexbor import LexborHTMLParser

    closed = set(_END_TAG.findall(text))

    def keep_if_tag(angle: re.Match[str]) -> str:
        declaration, name, rest = angle.groups()
        is_tag = declaration or (name and (name in closed or _ATTRIBUTES.match(rest)))
        return angle[0] if is_tag else f"&lt;{angle[0][1:]}"

    source = _ANGLE.sub(keep_if_tag, text.replace("&", "&amp;"))
    if "<" not in source:
        return text
    page = LexborHTMLParser(source)
    page.strip_tags(["script", "style"])
    page.unwrap_tags(_INLINE_TAGS)
    page.merge_text_nodes()
    return page.root.text(separator=" ") if page.root else ""


def _formula_text(formula: re.Match[str]) -> str:
    """A lone symbol may be part of a word. Words between two dollar signs are no formula."""
    if symbol := _ONE_SYMBOL.fullmatch(formula[0]):
        return f"{{{symbol[1]}}}" if "\\" in symbol[1] else symbol[1]
    return " . " if set(formula[0]) & set("\\^_=") else formula[0]


def latex_text(text: str) -> str:
    """With accents as letters, and without commands, braces and citation keys."""
    text = _PRINTED_LINE_BREAK.sub(" ", _KEYS.sub(" ", text)).replace("\0", " ")
    prose: list[str] = []

    def set_aside(words: re.Match[str]) -> str:
        first, space, rest = words[0].partition(" ")
        prose.append(rest)
        return f"{first}{space}\0{len(prose) - 1}\0"

    source = _COMMENT_SIGN.sub(r"\\%", _PROSE.sub(set_aside, text))
    try:
        # A copy, since it changes its own settings within a formula, and threads share it.
        converted = copy(_latex_converter()).latex_to_text(source)
        return _PLACE_OF_PROSE.sub(lambda place: prose[int(place[1])], converted)
    except Exception:  # it raises errors of many types for a command that lacks an argument
        return _ANY_COMMAND.sub(" ", text)


@cache
def _latex_converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    return LatexNodes2Text(strict_latex_spaces="based-on-source")


_HIDDEN_HTML = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(script|style)\b[^<>]*>(?:(?!<\1).)*?</\1\s*>|<!doctype[^<>]*>",
    re.IGNORECASE | re.DOTALL,
)
# Attributes need a value, so that "a <b and c> d" is not taken for a tag.
_TAG = re.compile(
    r"""</?[a-zA-Z][\w:-]*+
        (?:\s++(?:[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)
                 |allowfullscreen|checked|controls|disabled|hidden|nowrap|selected))*+
        \s*+/?>""",
    re.VERBOSE,
)


def without_tags(text: str) -> str:
    """All that `Tokenizer(rules=1)` removes."""
    text = _without_escapes(text)
    return _TAG.sub(" ", _HIDDEN_HTML.sub(" ", text)) if "<" in text else text


PARAGRAPH_BREAK = re.compile(r"\n\s*\n")

_PLACEHOLDER = re.compile(
    r"\W*(?:no abstract(?: is)?(?: available| provided| found)?|abstract (?:not |un)available"
    r"|n/a)\W*|\s*\[(?:deleted|removed)(?: by \w+)?\]\s*",
    re.IGNORECASE,
)
_BRACKETED_REMARK = re.compile(
    r"\[(?:no (?:abstract|title) available|abstract from author|\w+ omitted"
    r"|(?:figure|formula|image)[^][]{0,30}see (?:full ?)?text\.?)\]"
    r"|\(abstract truncated[^()]{0,20}\)",
    re.IGNORECASE,
)
_LONGEST_PLACEHOLDER = 40

_YEAR = r"(?:19|20)\d\d\b"
# A sign that is glued to a name, and a sentence about copyright, are no copyright line.
# Â© is the sign after a spreadsheet has taken UTF-8 for Latin-1.
_SENTENCE_START = r"(?:^|(?<=[.!?]\s))"
_OWNER = r"(?-i:[A-Z][\w&.,'-]*\ (?:(?:of|for|and|the|&)\ )*){1,8}"
_COPYRIGHT = re.compile(
    rf"""(?:\(?(?:crown\s+)?copyright\W{{0,3}})?
            (?:(?<![\w)])Â?[©Ⓒ]|(?<=copyright)©|(?:Â?©|&\ copy;|\ufffd)\s*{_YEAR}
               |\(c\.?\)\s*(?:{_YEAR}|the\ author|copyright))
       | {_SENTENCE_START}(?:
            (?:crown\s+)?copyright:?\s+
                (?:{_YEAR}|the\ author|(?:is\ )?held\ by|(?-i:(?:by|of)\ (?:the\ )?[A-Z][A-Za-z]))
            | (?:copyright|\(c\))\s+{_OWNER}{_YEAR}(?=\W*$|\.)
            | {_YEAR},?\ {_OWNER}(?=all\ rights\ reserved)
            | published\ by\ (?:elsevier|oxford|wiley|springer) | author\(s\)\ retains?\ copyright
            | this\ is\ an\ open.access\ article | this\ article\ is\ protected\ by\ copyright)
       | \ball\ rights\ reserved\b(?=\s*(?:[.,)]|\W*$))
       | \(psycinfo\ database\ record""",
    re.IGNORECASE | re.VERBOSE,
)
# Each with the most characters by which the line may begin before it.
_COPYRIGHT_HINTS = {
    **dict.fromkeys(("©", "ⓒ", "(c)", "(c.)", "& copy;", "\ufffd", "published by", "(psycinfo"), 8),
    **dict.fromkeys(("copyright", "access article"), 40),
    "rights reserved": 80,
}
_ANY_HINT = "(?i)" + "|".join(map(re.escape, [*_COPYRIGHT_HINTS, "[", "truncated"]))
# EBSCO's, which is several sentences long and may be all that a record has.
_LICENCE = re.compile(
    r"Copyright of .{1,300}? is the property of (?:[A-Z]|.{1,200}? and its content).{0,800}\s*\Z",
    re.DOTALL,
)
_SENTENCE_END = re.compile(r"(?<=\w\w)\.(?=\s+[A-Z]|\s*$)|(?<=\.[A-Z])\.(?=\s+[A-Z])|\n")
# A licence may follow the line. More than this is the text going on.
_LONGEST_LICENCE = 600

_RETWEET = re.compile(r"\bRT:? (?=@)")
_ADDRESS = re.compile(
    rf"""(?:\b(?:https?|ftp)://|\bwww\.|\b(?:doi:)?{DOI_PREFIX}|\bdoi:$)\S*
      | (?<![\w.-])[\w.-]+\.(?:com|org|net|edu|gov|io|co|ly|be)/\S*
      | (?<![\w.+-])(?:mailto:)?[\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | (?<!\w)@\w[\w.@-]* | (?<![\w/])/?u/[\w-]{{3,}}""",
    re.IGNORECASE | re.VERBOSE,
)
ADDRESS_HINT = r"(?i)@|www\.|doi:|://|\.\w+/|u/"  # every address has one
_ADDRESS_HINT = re.compile(ADDRESS_HINT)


def clean(texts: Iterable[str]) -> list[str]:
    """Less markup, placeholders and copyright lines."""
    from jaxnrt.corpus.text.strings import matches, to_arrow

    texts = (_RETWEET.sub("", one) if "@" in one else one for one in map(_without_markup, texts))
    by_text = list(map(PARAGRAPH_BREAK.split, texts))
    paragraphs = list(chain.from_iterable(by_text))
    has_hint = matches(to_arrow(paragraphs), _ANY_HINT).tolist()
    cleaned = map(_own_words, paragraphs, has_hint)
    return ["\n\n".join(islice(cleaned, len(own))) for own in by_text]


def without_licence(text: str) -> str:
    """Less EBSCO's notice, and R's word for a missing value where it is a whole paragraph."""
    if "is the property of" not in text and "NA" not in text:
        return text
    paragraphs = (one for one in PARAGRAPH_BREAK.split(text) if one.strip() != "NA")
    return "\n\n".join(_LICENCE.sub("", one) for one in paragraphs)


def without_addresses(piece: str) -> str:
    """Less web and mail addresses, DOIs and handles. `piece` holds no space."""
    return _ADDRESS.sub(".", piece) if _ADDRESS_HINT.search(piece) else piece


def _own_words(paragraph: str, has_hint: bool) -> str:
    if len(paragraph) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(paragraph):
        return ""
    if not has_hint:
        return paragraph
    lower = paragraph.lower()
    if "[" in lower or "truncated" in lower:
        paragraph = _BRACKETED_REMARK.sub(" ", paragraph)
        lower = paragraph.lower()
    # The pattern is slow, so it starts just before the first hint.
    starts = [at - lead for hint, lead in _COPYRIGHT_HINTS.items() if (at := lower.find(hint)) >= 0]
    return _without_copyright(paragraph, max(0, min(starts))) if starts else paragraph


def _without_copyright(paragraph: str, earliest: int) -> str:
    """At the end, all that follows the line goes with it. Elsewhere, only its sentence does."""
    kept, start = list[str](), 0
    while line := _COPYRIGHT.search(paragraph, max(start, earliest)):
        if before := paragraph[start : line.start()].strip():
            kept.append(before)
        rest = paragraph[line.start() : line.start() + _LONGEST_LICENCE + 1]
        if kept and len(rest) <= _LONGEST_LICENCE and "\n" not in rest.rstrip():
            return " . ".join(kept)
        end = _SENTENCE_END.search(paragraph, line.end())
        start = end.end() if end else len(paragraph)
    return " . ".join([*kept, paragraph[start:]])
