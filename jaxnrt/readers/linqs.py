"""The LINQS format of citation networks: a .content file and a .cites file."""

from pathlib import Path

import numpy as np
from scipy import sparse

from jaxnrt.corpus.names import first_repeat
from jaxnrt.corpus.notices import warn_dropped
from jaxnrt.readers.archives import list_files, read_files
from jaxnrt.readers.documents import Documents
from jaxnrt.readers.files import decode, parsing, read_text, split_lines, unpacked_name
from jaxnrt.readers.formats import is_container
from jaxnrt.utils.wording import examples, quoted


def read_linqs(path: Path, encoding: str, *, with_cites: bool) -> Documents:
    """A .content file with the .cites file beside it, or a folder or archive of the two."""
    name = _content_name(path) if is_container(path) else path.name
    content, cites = _texts(path, name, encoding, with_cites)
    with parsing(path, "LINQS"):
        ids, counts, labels = _parse_content(content)
    if repeat := first_repeat(ids):
        raise ValueError(f"{path}: duplicate id {quoted(ids[repeat[0]])}; rename or remove one")
    notices = []
    if all(map(str.isdigit, labels)):
        notices.append(warn_dropped(f"the last column of {path} taken as classes, not as counts"))
    if with_cites and cites is None:
        notices.append(f"no links read: there is no .cites file beside {quoted(name)}")
    pairs = [] if cites is None else parse_cites(cites, f"the .cites file of {path}")
    return Documents(ids, counts, labels=tuple(labels), pairs=pairs, notices=notices)


def parse_cites(text: str, source: object) -> list[tuple[str, str]]:
    """(citing, cited) pairs. The file has them the other way round."""
    rows = [line.split() for line in split_lines(text)]
    if not rows:
        raise ValueError(f"{source} holds no links; copy it again, or remove it")
    for number, row in enumerate(rows, 1):
        if len(row) not in (0, 2):
            raise ValueError(
                f"{source}, line {number} is {examples(row)}; make it a cited and a citing id"
            )
    return [(citing, cited) for cited, citing in filter(None, rows)]


def _content_name(path: Path) -> str:
    names = [name for name in list_files(path) if unpacked_name(Path(name)).suffix == ".content"]
    if len(names) != 1:
        raise ValueError(
            f"{path} holds {len(names)} .content files ({examples(names)}); give the path of one"
        )
    return names[0]


def _texts(path: Path, name: str, encoding: str, with_cites: bool) -> tuple[str, str | None]:
    partner = unpacked_name(Path(name)).with_suffix(".cites").as_posix()
    if is_container(path) and not path.is_dir():
        members = read_files(path, [name, partner] if with_cites else [name])
        texts = {member: decode(data, encoding, f"{path}/{member}") for member, data in members}
        return texts[name], texts.get(partner)
    folder = path if path.is_dir() else path.parent
    beside = (folder / (partner + suffix) for suffix in ("", ".gz", ".bz2", ".xz"))
    cites = next(filter(Path.is_file, beside), None) if with_cites else None
    return read_text(folder / name, encoding), None if cites is None else read_text(cites, encoding)


def _parse_content(content: str) -> tuple[list[str], sparse.csr_array, list[str]]:
    ids, labels, columns, values, widths = [], [], [], [], set()
    for line in filter(None, split_lines(content)):
        try:
            name, rest = line.split(maxsplit=1)
            numbers, label = rest.rsplit(maxsplit=1)
            row = np.loadtxt([numbers], ndmin=1, comments=None)
        except ValueError:
            raise ValueError(f"{quoted(line)} is not an id, counts and a class") from None
        ids.append(name)
        labels.append(label)
        columns.append(np.flatnonzero(row))
        values.append(row[columns[-1]])
        widths.add(len(row))
    if len(widths) != 1:
        raise ValueError("it needs documents, each with the same number of counts")
    starts = np.cumsum([0, *map(len, columns)])
    entries = np.concatenate(values), np.concatenate(columns), starts
    return ids, sparse.csr_array(entries, shape=(len(ids), widths.pop())), labels
