"""Markdown notes: their text, and their wiki and Markdown links."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any
from urllib.parse import unquote

from jaxnrt.utils.wording import counted, examples

MARKDOWN_SUFFIXES = ".md", ".markdown"
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL
)
_WIKI_LINK = re.compile(r"(!?)\[\[([^][|#^\n]*)(?:[#^][^][|\n]*)?(?:\|([^][\n]*))?\]\]")
_OUTSIDE = re.compile(r"[a-z][a-z\d+.-]*:|//", re.IGNORECASE)
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|csv|canvas)$", re.IGNORECASE)


def read_notes(files: Mapping[str, str]) -> tuple[dict[str, str], list[tuple[int, int]], list[str]]:
    """The texts by file name, the links by position, and notices. Other files stay as they are."""
    texts, index = dict(files), _NoteIndex(list(files))
    links, absent, ambiguous = [], list[str](), list[str]()
    for source, name in enumerate(files):
        if name.lower().endswith(MARKDOWN_SUFFIXES):
            texts[name], targets = _parse(files[name])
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
        paths = [_key(name) for name in names]
        self._root = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        self._by_path = {path: note for note, path in enumerate(paths)}
        self._by_ending = defaultdict(list)
        for note, parts in enumerate(path.split("/") for path in paths):
            for start in range(len(parts)):
                self._by_ending["/".join(parts[start:])].append(note)

    def find(self, target: str, source: str) -> list[int]:
        """Beside the source, from the top folder, or else anywhere."""
        key = _key(target)
        for folder in (posixpath.dirname(_key(source)), self._root):
            if (path := posixpath.normpath(posixpath.join(folder, key))) in self._by_path:
                return [self._by_path[path]]
        return self._by_ending.get(key.lstrip("/"), [])


def _key(path: str) -> str:
    path = unicodedata.normalize("NFC", path).casefold()
    return re.sub(r"\.(?:md|markdown|txt)$", "", path)


def _parse(note: str) -> tuple[str, list[str]]:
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
        for block in _parser().parse(note)
    ]
    notes = [target for target in targets if target and not _ATTACHMENT.search(target)]
    return "\n\n".join(filter(None, blocks)), notes


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
