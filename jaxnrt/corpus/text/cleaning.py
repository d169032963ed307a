"""Remove what a text holds beside its author's words."""

import re

from jaxnrt.corpus.text.markup import without_markup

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
    r"""(?:\b(?:https?|ftp)://|\bwww\.|\b(?:doi:)?10\.\d{4,9}/|\bdoi:$)\S*
      | (?<![\w.-])[\w.-]+\.(?:com|org|net|edu|gov|io|co|ly|be)/\S*
      | (?<![\w.+-])(?:mailto:)?[\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | (?<!\w)@\w[\w.@-]* | (?<![\w/])/?u/[\w-]{3,}""",
    re.IGNORECASE | re.VERBOSE,
)


def clean(text: str) -> str:
    """Less markup, placeholders and copyright lines."""
    text = without_markup(text)
    if "@" in text:
        text = _RETWEET.sub("", text)
    return "\n\n".join(map(_own_words, PARAGRAPH_BREAK.split(text)))


def without_licence(text: str) -> str:
    """Less EBSCO's notice, and R's word for a missing value where it is a whole paragraph."""
    if "is the property of" not in text and "NA" not in text:
        return text
    paragraphs = (one for one in PARAGRAPH_BREAK.split(text) if one.strip() != "NA")
    return "\n\n".join(_LICENCE.sub("", one) for one in paragraphs)


def without_addresses(piece: str) -> str:
    """Less web and mail addresses, DOIs and handles. `piece` holds no space."""
    return piece if piece.isalpha() else _ADDRESS.sub(".", piece)


def _own_words(paragraph: str) -> str:
    if len(paragraph) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(paragraph):
        return ""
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
