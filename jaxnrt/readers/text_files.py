"""Running text as a table: a text a line, a folder of texts or Markdown notes, or a mailbox."""

import email
import email.policy
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from jaxnrt.corpus.names import first_repeat
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.corpus.text.cleaning import without_html
from jaxnrt.readers.delimited import Record
from jaxnrt.readers.exports import MAIL
from jaxnrt.readers.files import (
    decode,
    list_files,
    parsing,
    read_bytes,
    read_files,
    read_text,
    split_lines,
)
from jaxnrt.readers.tables import Sheet, made_up_id, sheet_of_fields
from jaxnrt.utils.wording import counted, examples, quoted

MARKDOWN_SUFFIXES = ".md", ".markdown"
TEXT_SUFFIXES = ".txt", ".text", ".rst", *MARKDOWN_SUFFIXES
# The second kind counts only without the first, beside which it is a licence or a report.
_KINDS_OF_TEXT = TEXT_SUFFIXES, (".html", ".htm", "")


def lines_sheet(path: Path, encoding: str, skip_rows: int) -> Sheet:
    """A blank line is an empty document, so that the later ones keep their numbers."""
    lines = split_lines(read_text(path, encoding))[skip_rows:]
    rows = [Record(skip_rows + row + 1, [str(row), text]) for row, text in enumerate(lines)]
    return Sheet(str(path), [Record(0, ["id", "text"]), *rows], has_header=True)


def folder_sheet(
    path: Path, encoding: str, reads_markdown: bool
) -> tuple[Sheet, list[tuple[str, str]]]:
    """The columns id, text and folder, in the order of the ids; and the links among notes."""
    names, notices = _text_files(path)
    files = list(map(PurePosixPath, names))
    ids = [file.stem for file in files]
    if repeat := first_repeat(ids):
        ids = _relative_stems(files)
        if clash := first_repeat(ids):
            both = " and ".join(quoted(names[position]) for position in clash)
            raise ValueError(f"{path}: {both} would have the same id; rename or remove one")
        example = quoted(ids[repeat[0]])
        notices.append(f"file names repeat, so ids include the folder, as in {example}")
    texts = {
        name: decode(data, encoding, f"{path}/{name}") for name, data in read_files(path, names)
    }
    pairs = []
    if reads_markdown:
        texts, links, link_notices = _read_notes({name: texts[name] for name in names})
        pairs = [(ids[source], ids[target]) for source, target in links]
        notices += link_notices
    cells = zip(ids, map(texts.get, names), (file.parent.name for file in files), strict=True)
    rows = [Record(number, list(row)) for number, row in enumerate(sorted(cells), 1)]
    header = Record(0, ["id", "text", "folder"])
    return Sheet(str(path), [header, *rows], "file", has_header=True, notices=tuple(notices)), pairs


def skipped_files(names: list[str]) -> list[str]:
    notice = f"{counted(len(names), 'file')} of other kinds skipped: {examples(names)}"
    return [warn_dropped(notice)] if names else []


def _text_files(path: Path) -> tuple[list[str], list[str]]:
    """Their names, and a notice of the other files."""
    names = sorted(list_files(path))
    suffixes = {name: PurePosixPath(name).suffix.lower() for name in names}
    for kind in _KINDS_OF_TEXT:
        if texts := [name for name in names if suffixes[name] in kind]:
            others = [name for name in names if suffixes[name] not in kind]
            return texts, skipped_files(others)
    raise ValueError(
        f"{path} holds no .txt files{', only ' + examples(names) if names else ''}; give a folder "
        "with a text file for each document, or the path of one table"
    )


def _relative_stems(files: list[PurePosixPath]) -> list[str]:
    """Without the folder that an archive wraps around them all."""
    stems = [(*file.parent.parts, file.stem) for file in files]
    while len({parts[0] for parts in stems}) == 1 and min(map(len, stems)) > 1:
        stems = [parts[1:] for parts in stems]
    return ["/".join(parts) for parts in stems]


_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL
)
_WIKI_LINK = re.compile(r"(!?)\[\[([^][|#^\n]*)(?:[#^][^][|\n]*)?(?:\|([^][\n]*))?\]\]")
_OUTSIDE = re.compile(r"[a-z][a-z\d+.-]*:|//", re.IGNORECASE)
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|csv|canvas)$", re.IGNORECASE)


def _read_notes(
    files: Mapping[str, str],
) -> tuple[dict[str, str], list[tuple[int, int]], list[str]]:
    """The texts by file name, the links by position, and notices. Other files stay as they are."""
    texts, index = dict(files), _NoteIndex(list(files))
    links, absent, ambiguous = [], list[str](), list[str]()
    for source, name in enumerate(files):
        if name.lower().endswith(MARKDOWN_SUFFIXES):
            texts[name], targets = _parse_note(files[name])
            for target in dict.fromkeys(targets):
                found = index.find(target, name)
                if len(found) == 1:
                    links.append((source, found[0]))
                else:
                    (ambiguous if found else absent).append(target)
    reasons = {"that does not exist": absent, "whose name is in several folders": ambiguous}
    notices = [
        f"{counted(len(targets), 'link')} left out for naming a note {reason}: {examples(targets)}"
        for reason, targets in reasons.items()
        if targets
    ]
    return texts, list(dict.fromkeys(links)), notices


class _NoteIndex:
    def __init__(self, names: list[str]) -> None:
        paths = [_note_key(name) for name in names]
        self._root = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        self._by_path = {path: note for note, path in enumerate(paths)}
        self._by_ending = defaultdict(list)
        for note, parts in enumerate(path.split("/") for path in paths):
            for start in range(len(parts)):
                self._by_ending["/".join(parts[start:])].append(note)

    def find(self, target: str, source: str) -> list[int]:
        """Beside the source, from the top folder, or else anywhere."""
        key = _note_key(target)
        for folder in (posixpath.dirname(_note_key(source)), self._root):
            if (path := posixpath.normpath(posixpath.join(folder, key))) in self._by_path:
                return [self._by_path[path]]
        return self._by_ending.get(key.lstrip("/"), [])


def _note_key(path: str) -> str:
    path = unicodedata.normalize("NFC", path).casefold()
    return re.sub(r"\.(?:md|markdown|txt)$", "", path)


def _parse_note(note: str) -> tuple[str, list[str]]:
    """The text as it is shown, and the targets of the links."""
    note, targets = re.sub(r"\r\n?", "\n", note), list[str]()

    def shown(link: re.Match[str]) -> str:
        is_embedded, target, label = link[1], link[2].strip().rstrip("\\"), link[3]
        targets.append(target)
        return " " if is_embedded else label or posixpath.basename(target)

    def inline(tokens: list[Any]) -> Iterator[str]:
        for token in tokens:
            if token.type == "link_open" and not _OUTSIDE.match(token.attrs["href"]):
                targets.append(unquote(token.attrs["href"].partition("#")[0]))
            if token.type == "text":
                yield _WIKI_LINK.sub(shown, token.content)
            else:
                yield " " if token.type.endswith("break") else token.content

    if front := _FRONT_MATTER.match(note):
        targets += [link[2].strip() for link in _WIKI_LINK.finditer(front[0])]
        note = note[front.end() :]
    blocks = [
        "".join(inline(block.children)) if block.children else block.content
        for block in _markdown_parser().parse(note)
    ]
    notes = [target for target in targets if target and not _ATTACHMENT.search(target)]
    return "\n\n".join(filter(None, blocks)), notes


@cache
def _markdown_parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")


# Archives of lists do not escape a "From " in a text, at which `mailbox` would split.
MESSAGE_START = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?From (?:.*\d:\d\d.* \d{4}.*|\r?)\n(?=[\w-]+:)")
_MESSAGE_ID = re.compile(r"<\s*([^<>\s]+)\s*>")
_PREFIXES = re.compile(r"(?i)^(?:\W*(?:re|fwd?|aw|wg|sv)\s*:|\s*\[[^][]*\])+")
# From here on it is the earlier message, a signature, a list's footer or an attachment.
_END_OF_MESSAGE = re.compile(
    r"(?mi)^(?:-- $|--\n(?=(?:.*\n){0,8}\s*\Z)|_{20,} *$"
    r"|-{2,} ?(?:original message|next part) ?--|(?:#+\s+)?To unsubscribe\b"
    r"|You received this message because|\*?From:.*\n(?:.+\n)?\*?(?:Sent|Date):)"
)
_QUOTED = re.compile(r"(?m)^[ \t]*>.*|^(?:On .*\n)?.*(?:wrote|writes|schrieb.*|a écrit ?):[ \t]*$")


def mbox_sheet(path: Path, encoding: str) -> Sheet:
    """No column has the senders or the recipients, so that they reach no model or report."""
    before, *messages = MESSAGE_START.split(read_bytes(path))
    if before.strip():
        raise ValueError(
            f"{path} does not begin as an mbox does, with 'From ', a sender and a time; export "
            "the mailbox again, or give another format= (--format)"
        )
    rows = []
    for number, data in enumerate(messages, 1):
        with parsing(f"{path}, message {number}", "mail", "mend or remove it"):
            message = email.message_from_bytes(data, policy=email.policy.default)
            rows.append((number, _message_fields(message, encoding)))
    return sheet_of_fields(str(path), rows, unit="message", export=MAIL)


def _message_fields(message: EmailMessage, encoding: str) -> dict[str, str]:
    # Unparsed, since the parser stops at the first flaw in an id.
    headers = {name.lower(): str(value) for name, value in message.raw_items()}
    subject, date = str(message.get("subject", "")).strip(), headers.get("date", "")
    with suppress(OverflowError, ValueError):
        date = parsedate_to_datetime(date).date().isoformat()
    text = f"{_PREFIXES.sub('', subject)}\n\n{_own_text(message, encoding)}".strip()
    written = headers.get("message-id", "").strip()
    name = next(iter(_MESSAGE_ID.findall(written)), written) or made_up_id(text, date)
    # Older programs put the sender's address before the id.
    parents = _MESSAGE_ID.findall(headers.get("in-reply-to", "")) or _MESSAGE_ID.findall(
        headers.get("references", "")
    )
    return {
        "Message-ID": name,
        "URI": f"mid:{name}",
        "In-Reply-To": "".join(parents[-1:]),
        "Date": date,
        "Subject": subject,
        "text": text,
    }


def _own_text(message: EmailMessage, encoding: str) -> str:
    """Less what it quotes, which would make every thread a topic."""
    body = message.get_body(("plain", "html"))
    if body is None or not isinstance(data := body.get_payload(decode=True), bytes):
        return ""
    try:
        text = data.decode(body.get_content_charset(encoding), "replace")
    except LookupError:  # such as "unknown-8bit"
        text = data.decode(encoding, "replace")
    if body.get_content_subtype() == "html":
        text = without_html(re.sub(r"(?is)<blockquote.*</blockquote>", " ", text))
    return _QUOTED.sub("", _END_OF_MESSAGE.split(text.replace("\r\n", "\n"), maxsplit=1)[0])
